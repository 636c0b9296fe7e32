#include "console.h"

#include "json_values.h"
#include "signals.h"

#include <ctype.h>
#include <errno.h>
#include <float.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { MESSAGE_SIZE = 8192, PROGRESS_INTERVAL_MS = 100 };

static struct {
    bool json;
    bool quiet;
    bool wants_progress;
    bool progress_is_showing;
    double progress_due_ms;
    bool json_lacks_memory;
    json_t *reply;
    char last_note[MESSAGE_SIZE];
    char error[MESSAGE_SIZE];
} console;

double now_ms(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

/* Jansson passes NULL along quietly, so one check here stands for one after each of its calls. */
static void *allocate_json(size_t bytes) {
    void *memory = malloc(bytes);
    console.json_lacks_memory |= !memory;
    return memory;
}

void console_open(bool json, bool quiet) {
    json_set_alloc_funcs(allocate_json, free);
    console.json = json;
    console.quiet = quiet;
    console.wants_progress = !quiet && isatty(STDERR_FILENO);
    console.progress_due_ms = now_ms() + PROGRESS_INTERVAL_MS;
    console.reply = json_object();
}

static void clear_progress(void) {
    if (console.progress_is_showing)
        fputs("\r\033[K", stderr);
    console.progress_is_showing = false;
}

bool show_progress(void *user, const char *task, double done) {
    if (console.wants_progress && now_ms() >= console.progress_due_ms) {
        fprintf(stderr, "\r%s %.0f%%\033[K", task, 100 * done);
        console.progress_is_showing = true;
        console.progress_due_ms = now_ms() + PROGRESS_INTERVAL_MS;
    }
    return !interrupted();
}

/* A file name may hold line breaks or escape sequences, and a message must stay one plain line. */
static void show_message(const char *kind, const char *text) {
    char line[MESSAGE_SIZE];
    snprintf(line, sizeof line, "%s", text);
    for (char *letter = line; *letter; letter++)
        if (iscntrl((unsigned char)*letter))
            *letter = '?';
    clear_progress();
    fprintf(stderr, "voxhalo: %s: %s\n", kind, line);
}

void show_note(void *user, const char *text) {
    /* Several steps of a chain may have the same thing to say about their image. */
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

exit_status checked(const vh_context *context, vh_status status) {
    if (status == VH_OK)
        return STATUS_DONE;
    show_error("%s", vh_context_error(context));
    if (status == VH_ERROR_ARGUMENT)
        return STATUS_USAGE;
    return status == VH_ERROR_DEVICE || status == VH_ERROR_MEMORY ? STATUS_DEVICE : STATUS_DATA;
}

bool wants_json(void) {
    return console.json;
}

void say(const char *format, ...) {
    if (console.json)
        return;
    clear_progress();
    va_list values;
    va_start(values, format);
    vprintf(format, values);
    va_end(values);
}

void say_number(double value) {
    char text[32];
    for (int digits = DBL_DIG; digits <= DBL_DECIMAL_DIG; digits++) {
        snprintf(text, sizeof text, "%.*g", digits, value);
        if (strtod(text, NULL) == value)
            break;
    }
    say("%s", isnan(value) ? "NaN" : text);
}

void reply(json_t *members) {
    json_object_update_new(console.reply, members);
}

exit_status flush_results(void) {
    if (fflush(stdout) != 0 || ferror(stdout))
        return FAIL(STATUS_DATA, "cannot write to standard output: %s", strerror(errno));
    return STATUS_DONE;
}

exit_status console_close(exit_status status) {
    clear_progress();
    if (console.json && console.json_lacks_memory)
        status = FAIL_MEMORY();
    if (console.error[0]) {
        json_object_clear(console.reply);
        reply(json_pack("{so si}", "error", text_json(console.error), "status", (int)status));
    }
    if (console.json && !interrupted()) {
        json_dumpf(console.reply, stdout, JSON_INDENT(2));
        putchar('\n');
    }
    json_decref(console.reply);
    if (!console.error[0])
        TRY(flush_results());
    return status;
}
