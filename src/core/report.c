/* What a context tells its caller: errors, notes, progress and results. */
#include "core/table.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Formats through a copy, because an argument may be the message that is being replaced. */
static void format_message(char *message, const char *format, va_list arguments) {
    char text[VH_MESSAGE_SIZE];
    vsnprintf(text, sizeof text, format, arguments);
    memcpy(message, text, strlen(text) + 1);
}

void vh_set_error(vh_context *context, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    format_message(context->error, format, arguments);
    va_end(arguments);
}

void vh_prefix_error(vh_context *context, const char *format, ...) {
    char prefix[VH_MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    format_message(prefix, format, arguments);
    va_end(arguments);
    vh_set_error(context, "%s: %s", prefix, context->error);
}

const char *vh_context_error(const vh_context *context) {
    return context->error;
}

void vh_note(vh_context *context, const char *format, ...) {
    if (!context->note)
        return;
    char note[VH_MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    format_message(note, format, arguments);
    va_end(arguments);
    context->note(context->note_user, note);
}

void vh_note_step(vh_context *context, const char *format, ...) {
    char note[VH_MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    format_message(note, format, arguments);
    va_end(arguments);
    vh_note(context, "%s%s%s: %s", context->origin ? context->origin : "",
            context->origin ? ": " : "", context->report.step, note);
}

void vh_progress_part(vh_context *context, int64_t part, int64_t parts) {
    context->progress_skipped[0] = (double)part / (double)parts;
    context->progress_skipped[1] = 1 - (double)(part + 1) / (double)parts;
}

void vh_progress_hold(vh_context *context) {
    context->progress_skipped[0] = 1 - context->progress_skipped[1];
}

vh_status vh_progress(vh_context *context, double done) {
    const double *skipped = context->progress_skipped;
    done = skipped[0] + done * (1 - skipped[1] - skipped[0]);
    if (context->progress && !context->progress(context->progress_user, context->task, done))
        return vh_fail(context, VH_ERROR_CANCELLED, "cancelled");
    return VH_OK;
}

vh_status vh_report_begin(vh_context *context, const char *step, int64_t volumes) {
    context->task = step;
    vh_table_free(vh_report_take_table(context));
    context->report =
        (vh_report){.step = step, .device = VH_DEVICE_CPU, .results = context->results};
    if ((size_t)volumes <= context->result_capacity)
        return VH_OK;
    double *values = reallocarray(context->result_values, volumes,
                                  (VH_MAX_RESULTS + VH_MAX_LIST) * sizeof *values);
    if (!values)
        return vh_fail_memory(context);
    context->result_values = values;
    context->result_capacity = volumes;
    return VH_OK;
}

static size_t result_index(const vh_context *context, const char *name) {
    size_t index = 0;
    while (index < context->report.result_count && strcmp(context->results[index].name, name) != 0)
        index++;
    return index;
}

static void append(vh_context *context, const char *name, size_t row, const double *values,
                   size_t count) {
    const size_t index = result_index(context, name);
    double *stored = context->result_values + row * context->result_capacity;
    if (index == context->report.result_count)
        context->results[context->report.result_count++] = (vh_result){name, stored, 0, count};
    memcpy(stored + context->results[index].count, values, count * sizeof *values);
    context->results[index].count += count;
}

void vh_report_add(vh_context *context, const char *name, double value) {
    append(context, name, result_index(context, name), &value, 1);
}

void vh_report_add_list(vh_context *context, const char *name, const double *values, size_t count) {
    append(context, name, VH_MAX_RESULTS, values, count);
}

const vh_report *vh_context_report(const vh_context *context) {
    return &context->report;
}

double vh_context_result(const vh_context *context, const char *name) {
    const size_t index = result_index(context, name);
    return index < context->report.result_count ? context->results[index].values[0] : NAN;
}
