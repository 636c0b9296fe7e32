#include "console.h"

#include "cells.h"
#include "json.h"
#include "signals.h"
#include "util/text.h"

#include <ctype.h>
#include <errno.h>
#include <float.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MESSAGE_SIZE = 8192, PROGRESS_INTERVAL_MS = 100, MAX_NAME_WIDTH = 40 };

static struct {
    bool json;
    bool quiet;
    bool text_is_diverted;
    bool wants_progress;
    bool progress_is_showing;
    double progress_due_ms;
    atomic_bool json_out_of_memory;
    json_t *output;
    char last_note[MESSAGE_SIZE];
    char error[MESSAGE_SIZE];
} console;

/* Jansson accepts NULL values silently, so this one check replaces a check after each call. */
static void *allocate_json(size_t bytes) {
    void *memory = malloc(bytes);
    if (!memory)
        console.json_out_of_memory = true;
    return memory;
}

void console_open(bool json, bool quiet) {
    json_set_alloc_funcs(allocate_json, free);
    console.json = json;
    console.quiet = quiet;
    console.wants_progress = !quiet && isatty(STDERR_FILENO);
    console.progress_due_ms = vh_now_ms() + PROGRESS_INTERVAL_MS;
    console.output = json_object();
}

static void clear_progress(void) {
    if (console.progress_is_showing)
        fputs("\r\033[K", stderr);
    console.progress_is_showing = false;
}

bool wants_progress(void) {
    return console.wants_progress;
}

void show_status(const char *format, ...) {
    if (!console.wants_progress || vh_now_ms() < console.progress_due_ms)
        return;
    char text[MESSAGE_SIZE];
    va_list values;
    va_start(values, format);
    vsnprintf(text, sizeof text, format, values);
    va_end(values);
    fprintf(stderr, "\r%s\033[K", text);
    console.progress_is_showing = true;
    console.progress_due_ms = vh_now_ms() + PROGRESS_INTERVAL_MS;
}

bool show_progress(void *user, const char *task, double done) {
    show_status("%s %.0f%%", task, 100 * done);
    return !interrupted();
}

/* A file name may hold line breaks or escape sequences, and a message must stay one plain line. */
static const char *plain_line(const char *text, char line[MESSAGE_SIZE]) {
    snprintf(line, MESSAGE_SIZE, "%s", text);
    for (char *letter = line; *letter; letter++)
        if (iscntrl((unsigned char)*letter))
            *letter = '?';
    return line;
}

static void show_message(const char *kind, const char *text) {
    char line[MESSAGE_SIZE];
    clear_progress();
    fprintf(stderr, "voxhalo: %s: %s\n", kind, plain_line(text, line));
}

static void show_about(const char *kind, const char *input, const char *text) {
    char named[MESSAGE_SIZE];
    const bool is_named = vh_starts_with(text, input) && strchr(": ", text[strlen(input)]);
    snprintf(named, sizeof named, "%s: %s", input, text);
    show_message(kind, is_named || !input[0] ? text : named);
}

void note_about(const char *input, const char *text) {
    if (!console.quiet)
        show_about("note", input, text);
}

void show_failure(const char *input, const char *text) {
    show_about("error", input, text);
}

void show_note(void *user, const char *text) {
    /* Several steps of a chain may give the same note about their image. */
    if (!console.quiet && strcmp(text, console.last_note) != 0)
        show_message("note", text);
    snprintf(console.last_note, sizeof console.last_note, "%s", text);
}

void note(const char *format, ...) {
    char text[MESSAGE_SIZE];
    va_list values;
    va_start(values, format);
    vsnprintf(text, sizeof text, format, values);
    va_end(values);
    show_note(NULL, text);
}

void show_error(const char *format, ...) {
    if (console.error[0] || interrupted())
        return;
    va_list values;
    va_start(values, format);
    vsnprintf(console.error, sizeof console.error, format, values);
    va_end(values);
    show_message("error", console.error);
}

exit_status exit_status_of(vh_status status) {
    if (status == VH_ERROR_ARGUMENT)
        return STATUS_USAGE;
    return status == VH_ERROR_DEVICE || status == VH_ERROR_MEMORY ? STATUS_DEVICE : STATUS_DATA;
}

exit_status checked(const vh_context *context, vh_status status) {
    return status == VH_OK ? STATUS_DONE
                           : FAIL(exit_status_of(status), "%s", vh_context_error(context));
}

bool wants_json(void) {
    return console.json;
}

void divert_text(bool on) {
    console.text_is_diverted = on;
}

void print_text(const char *format, ...) {
    if (console.json || (console.text_is_diverted && console.quiet))
        return;
    clear_progress();
    va_list values;
    va_start(values, format);
    vfprintf(console.text_is_diverted ? stderr : stdout, format, values);
    va_end(values);
}

void format_number(double value, char text[NUMBER_SIZE]) {
    for (int digits = DBL_DIG; digits <= DBL_DECIMAL_DIG; digits++) {
        snprintf(text, NUMBER_SIZE, isnan(value) ? "NaN" : "%.*g", digits, value);
        if (strtod(text, NULL) == value)
            break;
    }
}

void print_number(double value) {
    char text[NUMBER_SIZE];
    format_number(value, text);
    print_text("%s", text);
}

void print_name(const char *name) {
    char line[MESSAGE_SIZE];
    print_text("%s", plain_line(name, line));
}

static int count_characters(const char *text) {
    int count = 0;
    for (; *text && count < MESSAGE_SIZE; text++)
        count += (*text & 0xC0) != 0x80;
    return count;
}

/* One very long name moves only its own line. */
int widen(int width, const char *name) {
    const int wanted = name[0] ? (int)fmax(count_characters(name), (double)strlen("name")) : 0;
    return (int)fmin(fmax(width, wanted), MAX_NAME_WIDTH);
}

void print_padded(const char *name, int width) {
    print_name(name);
    print_text("%*s", (int)fmax(0, width - count_characters(name)), "");
}

/* An undefined value is an empty field, which spreadsheets, R and pandas all read as missing. */
const char *format_cell(const vh_table *table, size_t row, size_t column,
                        char digits[NUMBER_SIZE]) {
    const double value = vh_table_value(table, row, column);
    if (isnan(value))
        return vh_table_text(table, row, column);
    if (vh_table_column_at(table, column)->exact)
        format_number(value, digits);
    else
        snprintf(digits, NUMBER_SIZE, "%.*g", MEASURED_DIGITS, value + 0);
    return digits;
}

void print_table(const vh_table *table) {
    for (size_t line = 0; line <= vh_table_row_count(table) && !interrupted(); line++) {
        const char *separator = "";
        const vh_column_info *info;
        for (size_t column = 0; (info = vh_table_column_at(table, column)); column++) {
            if (info->secondary)
                continue;
            print_text("%s%s", separator, line == 0 ? info->name : "");
            char digits[NUMBER_SIZE];
            if (line > 0 && info->text && !console.json)
                put_text(stdout, vh_table_text(table, line - 1, column));
            else if (line > 0)
                print_text("%s", format_cell(table, line - 1, column, digits));
            separator = ",";
        }
        print_text("\n");
    }
}

void add_json(json_t *members) {
    json_object_update_new(console.output, members);
}

static exit_status fail_output(void) {
    return FAIL(STATUS_DATA, "cannot write to standard output: %s", strerror(errno));
}

exit_status flush_results(void) {
    return fflush(stdout) != 0 || ferror(stdout) ? fail_output() : STATUS_DONE;
}

exit_status check_json(void) {
    return console.json_out_of_memory ? FAIL_MEMORY() : STATUS_DONE;
}

/* The text is built before anything is printed, so that a failure never leaves half an object. */
static exit_status print_json(exit_status status) {
    if (console.error[0]) {
        json_object_clear(console.output);
        add_json(
            json_pack("{so si}", "error", text_json(console.error), "exit_status", (int)status));
    }
    char *text = json_dumps(console.output, JSON_INDENT(2));
    if (check_json() == STATUS_DONE) {
        puts(text);
    } else {
        status = STATUS_DEVICE;
        printf("{\"error\": \"out of memory\", \"exit_status\": %d}\n", (int)status);
    }
    free(text);
    return status;
}

exit_status console_close(exit_status status) {
    clear_progress();
    if (console.json && !interrupted())
        status = print_json(status);
    json_decref(console.output);
    if (console.error[0])
        return status;
    TRY(flush_results());
    /* NFS may not report a full disk until the file is closed. */
    return close(STDOUT_FILENO) == 0 ? status : fail_output();
}
