#include "workers.h"

#include "../json.h"
#include "../signals.h"
#include "declined.h"
#include "figures.h"
#include "memory_limit.h"
#include "paths.h"
#include "replacing.h"
#include "seats.h"
#include "shared_gpu.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

typedef struct crew {
    const cohort *cohort;
    const earlier_run *earlier;
    seating seats;
    shared_gpu gpu;
    _Atomic exit_status status;

    pthread_mutex_t lock; /* guards the rest, and the console */
    report *report;
    scoreboard *scoreboard;
    size_t next_item, items_left;
} crew;

typedef struct job {
    crew *crew;
    size_t index, items_left; /* the second counts this one */
    item item;
    vh_forecast forecast;
    double thread_ms;
    replacement files;
    char notes[2 * PATH_MAX];
} job;

static bool must_stop(const crew *all) {
    return interrupted() || all->status != STATUS_DONE;
}

static bool may_go_on(void *user, const char *task, double done) {
    crew *all = user;
    if (wants_progress() && pthread_mutex_trylock(&all->lock) == 0) {
        scoreboard_show_progress(all->scoreboard);
        pthread_mutex_unlock(&all->lock);
    }
    return !must_stop(all);
}

static void relay_note(void *user, const char *text) {
    job *work = user;
    if (strstr(work->notes, text))
        return;
    const size_t used = strlen(work->notes);
    snprintf(work->notes + used, sizeof work->notes - used, "%s%s", used ? NOTE_SEPARATOR : "",
             text);
    pthread_mutex_lock(&work->crew->lock);
    note_about(work->item.input, text);
    pthread_mutex_unlock(&work->crew->lock);
}

static vh_status furnish(job *work, const seat *taken, int sharers) {
    const arguments *typed = work->crew->cohort->typed;
    vh_context_set_progress(taken->context, may_go_on, work->crew);
    vh_context_set_notes(taken->context, relay_note, work);
    vh_context_set_threads(taken->context, taken->threads);
    if (typed->given[OPTION_SIMD])
        vh_context_set_simd(taken->context, typed->simd);
    return offer_gpu(&work->crew->gpu, taken->context, sharers);
}

static json_t *run_seated(job *work, bool alone) {
    seating *seats = &work->crew->seats;
    seat *taken = take_seat(seats, alone ? SIZE_MAX : work->forecast.memory_bytes);
    if (!taken) {
        item_fails(&work->item, VH_ERROR_MEMORY, "out of memory");
        return NULL;
    }
    const double start_ms = vh_now_ms();
    json_t *outcome = NULL;
    if (!must_stop(work->crew) &&
        item_checked(&work->item, taken->context, furnish(work, taken, alone ? 1 : seats->jobs)))
        outcome = run_item(&work->item, taken->context, &work->forecast, &work->files);
    work->thread_ms = (vh_now_ms() - start_ms) * taken->threads;
    leave_seat(seats, taken);
    return outcome;
}

static void note_size(job *work) {
    const size_t bytes = work->forecast.memory_bytes, limit = work->crew->seats.memory;
    char text[128];
    snprintf(text, sizeof text, "it may take %zu MiB, over the %zu of --memory, so it runs alone",
             bytes >> 20, limit >> 20);
    if (bytes > limit)
        relay_note(work, text);
}

static void note_figures(job *work, const json_t *outcome) {
    const json_int_t count = json_integer_value(json_object_get(outcome, "nan_voxels"));
    const json_t *voxels = json_object_get(outcome, "voxels");
    char text[64];
    snprintf(text, sizeof text, "%" JSON_INTEGER_FORMAT " NaN voxel%s", count,
             count > 1 ? "s" : "");
    if (count > 0)
        relay_note(work, text);
    if (json_is_integer(voxels) && json_integer_value(voxels) == 0)
        relay_note(work, "the result is empty");
    if (json_is_integer(voxels) && isnan(work->forecast.voxel_mm3))
        relay_note(work, "its header gives two spacings or none, so it has no volume_ml; give the "
                         "true one with --spacing");
}

/* `scout` reads only words and headers, so it holds no memory worth counting. */
static json_t *attempt(job *work, vh_context *scout) {
    crew *all = work->crew;
    item *one = &work->item;
    char fingerprint[FINGERPRINT_SIZE] = "";
    if (!item_fill(all->cohort, item_row(all->cohort, work->index), one) || !item_plan(one, scout))
        return NULL;
    if (!path_exists(one->input)) /* before its folders are made */
        item_fails(one, VH_ERROR_FILE, "%s: cannot be opened: %s", one->input, strerror(errno));
    if (work->files.past->message)
        item_fails(one, VH_ERROR_FILE, "%s", work->files.past->message);
    if (one->status != VH_OK || !item_prepare(one, scout) ||
        !item_checked(
            one, scout,
            vh_chain_forecast(scout, one->chain, one->input, &one->read, &work->forecast)) ||
        (records_checksums(all->cohort) && !take_fingerprint(one, fingerprint)))
        return NULL;
    consider_gpu(&all->gpu, &work->forecast, work->items_left, all->seats.threads);
    note_size(work);
    json_t *outcome = run_seated(work, false);
    if (one->status == VH_ERROR_MEMORY && all->seats.jobs > 1) {
        one->status = VH_OK;
        outcome = run_seated(work, true);
    }
    note_figures(work, outcome);
    json_object_update_new(outcome,
                           json_pack("{ss ss ss}", "status", "ok", "fingerprint", fingerprint,
                                     "output_stamp", work->files.stamps ? work->files.stamps : ""));
    if (work->files.is_same_input)
        json_object_set_new(outcome, SAME_INPUT_KEY, json_true());
    return outcome && work->files.is_declined ? declined_outcome(&work->files, scout, outcome)
                                              : outcome;
}

/* False if the batch must stop. */
static bool record(job *work, json_t *row, bool is_outcome) {
    crew *all = work->crew;
    pthread_mutex_lock(&all->lock);
    exit_status status = json_object_get(row, "status") ? check_json() : FAIL_MEMORY();
    if (status == STATUS_DONE)
        status = report_add(all->report, work->index, row);
    if (status == STATUS_DONE && is_outcome)
        status = scoreboard_add(all->scoreboard, work->index, row, work->thread_ms);
    if (status != STATUS_DONE)
        all->status = status;
    scoreboard_show_progress(all->scoreboard);
    pthread_mutex_unlock(&all->lock);
    return status == STATUS_DONE;
}

static bool announce(void *user, json_t *row) {
    return record(user, row, false);
}

static void do_job(job *work, vh_context *scout) {
    item *one = &work->item;
    work->files = (replacement){.item = one,
                                .report = &work->crew->earlier->report,
                                .past = &work->crew->earlier->items[work->index],
                                .announce = announce,
                                .note = relay_note,
                                .user = work};
    json_t *outcome = attempt(work, scout);
    const bool has_failed = one->status != VH_OK && one->status != VH_ERROR_CANCELLED;
    const bool is_blocked = json_object_get(outcome, "error") != NULL;
    if (has_failed) {
        outcome = unfinished_outcome(&work->files, "failed");
        json_object_set_new(outcome, "error", text_json(one->error));
    }
    if (!is_blocked) /* A row that keeps its figures keeps their notes. */
        json_object_set_new(outcome, "notes", text_json(work->notes));
    json_object_set_new(outcome, "output",
                        text_json(item_output(one)[0] ? item_output(one) : NULL));
    if (outcome || work->files.is_declined || has_failed)
        record(work, outcome, true);
    json_decref(outcome);
    free(work->files.stamps);
    item_free(one);
}

static bool take_job(crew *all, job *work) {
    pthread_mutex_lock(&all->lock);
    const bool found = all->items_left > 0 && !must_stop(all);
    if (found) {
        while (all->earlier->items[all->next_item].is_finished)
            all->next_item++;
        *work = (job){.crew = all,
                      .index = all->next_item++,
                      .items_left = all->items_left--,
                      .forecast = VH_FORECAST};
    }
    pthread_mutex_unlock(&all->lock);
    return found;
}

static void *take_jobs(void *argument) {
    crew *all = argument;
    const arguments *typed = all->cohort->typed;
    vh_context *scout = vh_context_create();
    if (scout && typed->given[OPTION_SIMD])
        vh_context_set_simd(scout, typed->simd);
    for (job work; scout && take_job(all, &work);)
        do_job(&work, scout);
    vh_context_free(scout);
    retire_seat(&all->seats);
    return NULL;
}

static int count_jobs(const arguments *typed, int threads, size_t items) {
    const int jobs = typed->jobs > 0 && typed->jobs < threads ? typed->jobs : threads;
    return items < (size_t)jobs ? (int)items : jobs;
}

exit_status work_through(const cohort *of, const earlier_run *earlier, report *to,
                         scoreboard *counts) {
    const arguments *typed = of->typed;
    crew all = {.cohort = of,
                .earlier = earlier,
                .gpu = {.typed = typed},
                .lock = PTHREAD_MUTEX_INITIALIZER,
                .report = to,
                .scoreboard = counts,
                .items_left = item_count(of) - earlier->finished};
    const int jobs = count_jobs(typed, counts->threads, all.items_left);
    pthread_t *helpers = calloc((size_t)jobs + 1, sizeof *helpers);
    if (!helpers)
        return FAIL_MEMORY();
    seating_open(&all.seats, jobs, counts->threads,
                 typed->memory ? typed->memory : memory_limit() / 2);
    /* If the system grants fewer threads, the others do their share. */
    int hired = 0;
    while (hired < jobs - 1 && pthread_create(&helpers[hired], NULL, take_jobs, &all) == 0)
        hired++;
    take_jobs(&all);
    while (hired > 0)
        pthread_join(helpers[--hired], NULL);
    free(helpers);
    close_gpu(&all.gpu);
    seating_close(&all.seats);
    return all.items_left > 0 && !must_stop(&all) ? FAIL_MEMORY() : all.status;
}
