#include "progress.h"

#include "../json.h"
#include "report.h"

#include <stdlib.h>
#include <sys/stat.h>

static double weight_of(const cohort *batch, size_t index) {
    item one;
    struct stat facts;
    item_fill(batch, item_row(batch, index), &one);
    item_free(&one);
    return 1 + (stat(one.input, &facts) == 0 ? (double)facts.st_size : 0);
}

/* Sets the item's entry for --json. Its notes are followed by any note on a changed file. */
static void set_entry(progress *done, size_t index, const char *status, const char *notes,
                      const char *changed, json_t *outcome) {
    if (!done->items)
        return;
    char text[4 * PATH_MAX];
    snprintf(text, sizeof text, "%s%s%s", notes, notes[0] && changed[0] ? NOTE_SEPARATOR : "",
             changed);
    const char *input = input_cell(done->batch, item_row(done->batch, index));
    json_t *entry = json_pack("{so so}", INPUT_COLUMN, text_json(input), "notes", text_json(text));
    json_object_update(entry, outcome);
    json_object_del(entry, SAME_INPUT_KEY);
    json_object_set_new(entry, "status", json_string(status));
    json_array_set_new(done->items, index, entry);
}

exit_status progress_start(const previous_run *previous, int threads, progress *out) {
    const cohort *batch = previous->batch;
    *out = (progress){.batch = batch,
                      .skipped = previous->finished,
                      .items = wants_json() ? json_array() : NULL,
                      .threads = threads,
                      .weights = calloc(batch->items + 1, sizeof *out->weights)};
    if (!out->weights)
        return FAIL_MEMORY();
    for (size_t index = 0; index < batch->items; index++) {
        const item_history *past = &previous->items[index];
        json_array_append_new(out->items, json_null());
        if (past->is_finished)
            set_entry(out, index, "skipped", previous_cell(previous, past->row, "notes"),
                      past->message ? past->message : "", NULL);
        else if (wants_progress())
            out->weights[index] = weight_of(batch, index);
        out->total_weight += out->weights[index];
    }
    out->start_ms = vh_now_ms();
    return STATUS_DONE;
}

static void print_success(const char *input, const json_t *outcome) {
    const json_t *voxels = json_object_get(outcome, "voxels");
    const json_t *volume = json_object_get(outcome, "volume_ml");
    print_name(input);
    if (json_is_integer(voxels))
        print_text(": voxels %" JSON_INTEGER_FORMAT, json_integer_value(voxels));
    else
        print_text(": ok");
    if (json_is_number(volume))
        print_text(", volume_ml %.6g", json_number_value(volume));
    print_text("\n");
}

exit_status progress_add(progress *done, size_t index, json_t *outcome, double thread_ms) {
    const char *input = input_cell(done->batch, item_row(done->batch, index));
    const char *changed = json_string_value(json_object_get(outcome, SKIPPED_KEY));
    const char *error = json_string_value(json_object_get(outcome, "error"));
    const char *notes = json_string_value(json_object_get(outcome, "notes"));
    if (changed || error) /* Their times say nothing about those of the other items. */
        done->total_weight -= done->weights[index];
    if (changed) {
        done->skipped++;
        set_entry(done, index, "skipped", notes ? notes : "", changed, NULL);
        if (changed[0])
            note("%s", changed);
    } else if (error) {
        done->failed++;
        set_entry(done, index, "failed", "", "", outcome);
        show_failure(input, error);
    } else {
        done->ok++;
        done->timed_weight += done->weights[index];
        done->timed_thread_ms += thread_ms;
        set_entry(done, index, "ok", "", "", outcome);
        print_success(input, outcome);
    }
    return flush_results();
}

/* The first items end together, so the estimate uses their times and not their number. */
static double seconds_left(const progress *done) {
    const double timed_ms = done->timed_thread_ms / done->threads;
    const double unfinished_ms = (done->total_weight / done->timed_weight - 1) * timed_ms;
    /* This is the time already spent on running items. The limit allows for idle threads. */
    const double spent_ms =
        fmin(vh_now_ms() - done->start_ms - timed_ms, done->timed_thread_ms / (double)done->ok);
    return ceil(fmax(1, unfinished_ms - spent_ms) / 1000);
}

void progress_show(const progress *done) {
    if (!wants_progress())
        return;
    char failed[48] = "", left[64] = "";
    if (done->failed > 0)
        snprintf(failed, sizeof failed, ", %zu failed", done->failed);
    if (done->ok > 0) {
        const long seconds = lround(seconds_left(done));
        snprintf(left, sizeof left, ", %ld:%02ld:%02ld left", seconds / 3600, seconds / 60 % 60,
                 seconds % 60);
    }
    show_status("%zu of %zu%s%s", done->ok + done->failed + done->skipped, done->batch->items,
                failed, left);
}

void progress_print_totals(const progress *done) {
    const cohort *batch = done->batch;
    const double total_ms = vh_now_ms() - done->start_ms;
    const size_t pending = batch->items - done->ok - done->failed - done->skipped;
    print_text("%zu ok, %zu failed, %zu skipped", done->ok, done->failed, done->skipped);
    if (pending > 0)
        print_text(", %zu left for --resume", pending);
    print_text(" in %.1f s\n", total_ms / 1000);
    add_json(json_pack("{sI sI sI so so sf sO?}", "ok", (json_int_t)done->ok, "failed",
                       (json_int_t)done->failed, "skipped", (json_int_t)done->skipped, "report",
                       text_json(batch->report[0] ? batch->report : NULL), "table_file",
                       text_json(batch->table[0] ? batch->table : NULL), "total_ms", total_ms,
                       "items", done->items));
}

void progress_free(progress *done) {
    json_decref(done->items);
    free(done->weights);
}
