#include "scoreboard.h"

#include "../json.h"
#include "item.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static double weigh(const cohort *of, size_t index) {
    item one;
    struct stat facts;
    item_fill(of, item_row(of, index), &one);
    const double bytes = stat(one.input, &facts) == 0 ? (double)facts.st_size : 0;
    item_free(&one);
    return 1 + bytes;
}

static json_t *named(const cohort *of, size_t index) {
    return json_pack("{so ss}", INPUT_COLUMN, text_json(input_cell(of, item_row(of, index))),
                     "notes", "");
}

/* It has its notes, and then that on a changed file, if there is one. */
static json_t *skipped(const scoreboard *of, size_t index, const char *notes, const char *changed) {
    char text[4 * PATH_MAX];
    snprintf(text, sizeof text, "%s%s%s", notes, notes[0] && changed ? NOTE_SEPARATOR : "",
             changed ? changed : "");
    json_t *entry = named(of->cohort, index);
    json_object_update_new(entry,
                           json_pack("{ss so}", "status", "skipped", "notes", text_json(text)));
    return entry;
}

exit_status scoreboard_open(const cohort *of, const earlier_run *earlier, int threads,
                            scoreboard *out) {
    *out = (scoreboard){.cohort = of,
                        .earlier = earlier,
                        .skipped = earlier->finished,
                        .items = wants_json() ? json_array() : NULL,
                        .threads = threads,
                        .weights = calloc(item_count(of) + 1, sizeof *out->weights)};
    if (!out->weights)
        return FAIL_MEMORY();
    for (size_t index = 0; index < item_count(of); index++) {
        const past_item *past = &earlier->items[index];
        const bool is_finished = past->is_finished;
        const char *notes = earlier_cell(&earlier->report, past->row, "notes");
        if (out->items)
            json_array_append_new(
                out->items, is_finished ? skipped(out, index, notes, past->message) : json_null());
        out->weights[index] = wants_progress() && !is_finished ? weigh(of, index) : 0;
        out->all_weight += out->weights[index];
    }
    out->start_ms = vh_now_ms();
    return STATUS_DONE;
}

static void print_outcome(const char *input, const json_t *outcome) {
    const char *error = json_string_value(json_object_get(outcome, "error"));
    const json_t *voxels = json_object_get(outcome, "voxels");
    const json_t *volume = json_object_get(outcome, "volume_ml");
    if (error) {
        show_failure(input, error);
        return;
    }
    print_name(input);
    if (json_is_integer(voxels))
        print_text(": voxels %" JSON_INTEGER_FORMAT, json_integer_value(voxels));
    else
        print_text(": ok");
    if (json_is_number(volume))
        print_text(", volume_ml %.6g", json_number_value(volume));
    print_text("\n");
}

exit_status scoreboard_add(scoreboard *to, size_t index, json_t *outcome, double thread_ms) {
    const char *kept = json_string_value(json_object_get(outcome, SKIPPED_KEY));
    if (kept) {
        to->skipped++;
        to->all_weight -= to->weights[index];
        const char *notes = json_string_value(json_object_get(outcome, "notes"));
        if (to->items)
            json_array_set_new(to->items, index,
                               skipped(to, index, notes ? notes : "", kept[0] ? kept : NULL));
        if (kept[0])
            note("%s", kept);
        return STATUS_DONE;
    }
    const bool has_failed = json_object_get(outcome, "error") != NULL;
    if (has_failed) {
        to->failed++;
        to->all_weight -=
            to->weights[index]; /* Most failures are quick, and say nothing of the rest. */
    } else {
        to->ok++;
        to->timed_weight += to->weights[index];
        to->timed_thread_ms += thread_ms;
    }
    const char *input = input_cell(to->cohort, item_row(to->cohort, index));
    if (to->items) {
        json_t *entry = named(to->cohort, index);
        json_object_update(entry, outcome);
        json_object_del(entry, SAME_INPUT_KEY);
        json_object_set_new(entry, "status", json_string(has_failed ? "failed" : "ok"));
        json_array_set_new(to->items, index, entry);
    }
    print_outcome(input, outcome);
    return flush_results();
}

/* Until the first items end together, their number says little, but the time of each does. */
static double seconds_left(const scoreboard *of) {
    const double ms_per_weight = of->timed_thread_ms / of->timed_weight / of->threads;
    const double elapsed_ms = vh_now_ms() - of->start_ms;
    const double unfinished_ms = (of->all_weight - of->timed_weight) * ms_per_weight;
    /* What the items in progress have had so far; threads that sat idle look like that too. */
    const double begun_ms =
        fmin(elapsed_ms - of->timed_thread_ms / of->threads, of->timed_thread_ms / (double)of->ok);
    return ceil(fmax(1, unfinished_ms - begun_ms) / 1000);
}

void scoreboard_show_progress(const scoreboard *of) {
    if (!wants_progress())
        return;
    char failed[48] = "", left[64] = "";
    if (of->failed > 0)
        snprintf(failed, sizeof failed, ", %zu failed", of->failed);
    if (of->ok > 0) {
        const long seconds = lround(seconds_left(of));
        snprintf(left, sizeof left, ", %ld:%02ld:%02ld left", seconds / 3600, seconds / 60 % 60,
                 seconds % 60);
    }
    show_status("%zu of %zu%s%s", of->ok + of->failed + of->skipped, item_count(of->cohort), failed,
                left);
}

void scoreboard_say_totals(const scoreboard *of, const char *report) {
    const double total_ms = vh_now_ms() - of->start_ms;
    const size_t pending = item_count(of->cohort) - of->ok - of->failed - of->skipped;
    print_text("%zu ok, %zu failed, %zu skipped", of->ok, of->failed, of->skipped);
    if (pending > 0)
        print_text(", %zu left for --resume", pending);
    print_text(" in %.1f s\n", total_ms / 1000);
    add_json(json_pack("{sI sI sI so sf sO?}", "ok", (json_int_t)of->ok, "failed",
                       (json_int_t)of->failed, "skipped", (json_int_t)of->skipped, "report",
                       text_json(report), "total_ms", total_ms, "items", of->items));
}

void scoreboard_free(scoreboard *of) {
    json_decref(of->items);
    free(of->weights);
}
