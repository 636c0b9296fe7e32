#include "workers.h"

#include "../gallery/card.h"
#include "../json.h"
#include "../signals.h"
#include "../work.h"
#include "pool.h"
#include "replace.h"
#include "step_figures.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

/* Each entry gives a result of the steps, and the column that collects it. */
static const char *const bound_names[][2] = {
    {"threshold", "thresholds"}, {"lower", "lower_bounds"}, {"upper", "upper_bounds"}};

typedef struct work_queue {
    const previous_run *previous;
    context_pool pool;
    _Atomic exit_status status;

    pthread_mutex_t lock; /* guards the rest, and the console */
    batch_report *report;
    cohort_table *table;
    gallery *gallery;
    progress *progress;
    size_t next_item, items_left;
} work_queue;

typedef struct job {
    work_queue *queue;
    size_t index, items_left; /* `items_left` includes this one. */
    item item;
    vh_forecast forecast;
    replacement files;
    measurements rows;
    card card;
    double thread_ms;
    char notes[2 * PATH_MAX];
} job;

typedef struct figures {
    json_t *bounds; /* and the figures of steps; each member is an array */
    double voxels;  /* of the current image, or NaN if no step has counted them */
    double nan_voxels, read_ms, compute_ms, write_ms;
    bool used_gpu;
} figures;

static bool must_stop(const work_queue *queue) {
    return interrupted() || queue->status != STATUS_DONE;
}

static bool on_progress(void *user, const char *task, double done) {
    work_queue *queue = user;
    if (wants_progress() && pthread_mutex_trylock(&queue->lock) == 0) {
        progress_show(queue->progress);
        pthread_mutex_unlock(&queue->lock);
    }
    return !must_stop(queue);
}

static void add_note(void *user, const char *text) {
    job *work = user;
    if (strstr(work->notes, text))
        return;
    const size_t used = strlen(work->notes);
    snprintf(work->notes + used, sizeof work->notes - used, "%s%s", used ? NOTE_SEPARATOR : "",
             text);
    pthread_mutex_lock(&work->queue->lock);
    note_about(work->item.input, text);
    pthread_mutex_unlock(&work->queue->lock);
}

static void add_figures(figures *found, vh_step_kind kind, const vh_report *step) {
    const double ms = step->compute_ms + step->upload_ms + step->download_ms;
    if (kind == VH_STEP_WRITE)
        found->write_ms += ms;
    if (kind == VH_STEP_WRITE || kind == VH_STEP_NAME)
        return;
    *(kind == VH_STEP_RECALL ? &found->read_ms : &found->compute_ms) += ms;
    found->used_gpu |= step->device == VH_DEVICE_CUDA;
    if (kind != VH_STEP_TABLE && kind != VH_STEP_CHECK)
        found->voxels = reported_voxels(step);
}

static void add_bounds(figures *found, const vh_report *step) {
    for (size_t index = 0; index < step->result_count; index++) {
        const vh_result *result = &step->results[index];
        for (size_t bound = 0; bound < VH_COUNT(bound_names); bound++) {
            const char *const *names = bound_names[bound];
            if (strcmp(result->name, names[0]) == 0 || strcmp(result->name, names[1]) == 0)
                for (size_t at = 0; at < result->count; at++)
                    json_array_append_new(json_object_get(found->bounds, names[1]),
                                          number_json(result->values[at]));
        }
    }
}

/* The result is counted before the last step, which commits the files. */
static vh_status run_steps(job *work, vh_context *context, vh_run *run, figures *found) {
    const vh_chain *chain = work->item.chain;
    found->read_ms = vh_context_report(context)->compute_ms;
    found->nan_voxels = vh_context_result(context, "nan_voxels");
    size_t result_at = vh_chain_length(chain);
    while (result_at > 0 && (vh_chain_step(chain, result_at - 1)->kind == VH_STEP_WRITE ||
                             vh_chain_step(chain, result_at - 1)->kind == VH_STEP_NAME))
        result_at--;
    for (size_t index = 0;; index++) {
        const vh_image *image = vh_run_image(run);
        vh_status status = VH_OK;
        if (index == result_at && isnan(found->voxels) && image &&
            vh_image_content(image) != VH_CONTENT_VALUES &&
            (status = count_voxels(context, image)) == VH_OK)
            add_figures(found, VH_STEP_IMAGE, vh_context_report(context));
        if (status != VH_OK || index == vh_chain_length(chain))
            return status;
        status = interrupted() ? VH_ERROR_CANCELLED : vh_run_step(run);
        const vh_report *step = vh_context_report(context);
        if (status == VH_OK || work->files.is_rejected) /* The last step has then done its work. */
            add_step_figures(found->bounds, step);
        if (status != VH_OK)
            return status;
        add_figures(found, vh_chain_step(chain, index)->kind, step);
        /* Those inside a built-in recipe need not be values of the scan. */
        if (!vh_chain_recipe(chain, index))
            add_bounds(found, step);
        if (step->table && !measurements_add(&work->rows, step->step, step->table)) {
            ITEM_FAILS_MEMORY(&work->item);
            return VH_ERROR_MEMORY;
        }
        if ((status = card_after_step(&work->card, context, run, index)) != VH_OK)
            return status;
    }
}

static void note_figures(job *work, const figures *found) {
    char text[64];
    snprintf(text, sizeof text, "%.0f NaN voxel%s", found->nan_voxels,
             found->nan_voxels > 1 ? "s" : "");
    if (found->nan_voxels > 0)
        add_note(work, text);
    if (found->voxels == 0)
        add_note(work, "the result is empty");
    for (size_t index = 0; index < work->rows.step_count; index++) {
        snprintf(text, sizeof text, "%s found no label, so it gave no row",
                 work->rows.steps[index].step);
        if (work->rows.steps[index].rows == 0)
            add_note(work, text);
    }
    if (!isnan(found->voxels) && isnan(work->forecast.voxel_mm3))
        add_note(work, "its header gives two spacings or none, so it has no volume_ml; give the "
                       "true one with --spacing");
}

static bool approve(void *user, const char *const *paths, const char *const *temporaries,
                    size_t count) {
    job *work = user;
    return card_approve(&work->card, approve_replacement, &work->files, paths, temporaries, count);
}

/* Returns the figures as an outcome, even if the files are rejected, or NULL after a failure. */
static json_t *run_chain(job *work, vh_context *context) {
    item *one = &work->item;
    const double start_ms = vh_now_ms();
    figures found = {.bounds = json_object(), .voxels = NAN};
    for (size_t bound = 0; bound < VH_COUNT(bound_names); bound++)
        json_object_set_new(found.bounds, bound_names[bound][1], json_array());
    vh_context_set_progress(context, on_progress, work->queue);
    vh_context_set_notes(context, add_note, work);
    measurements_free(&work->rows); /* An earlier try may have left some. */
    vh_run *run = NULL;
    vh_status status = vh_run_open(context, one->chain, one->input, &one->read,
                                   VH_RUN_KEEP_MASK | VH_RUN_OMIT_IMAGES, &run);
    if (status == VH_OK) {
        vh_run_set_approval(run, approve, work);
        status = run_steps(work, context, run, &found);
    }
    vh_run_free(run);
    json_t *outcome = NULL;
    if ((work->files.is_rejected || item_checked(one, context, status)) &&
        card_finish(&work->card)) {
        note_figures(work, &found);
        outcome = json_pack("{ss so so so sf sf sf sf}", "device",
                            device_name(found.used_gpu ? VH_DEVICE_CUDA : VH_DEVICE_CPU), "voxels",
                            number_json(found.voxels), "volume_ml",
                            number_json(found.voxels * work->forecast.voxel_mm3 / 1000),
                            "nan_voxels", number_json(found.nan_voxels), "read_ms", found.read_ms,
                            "compute_ms", found.compute_ms, "write_ms", found.write_ms, "total_ms",
                            vh_now_ms() - start_ms);
        if (!outcome)
            ITEM_FAILS_MEMORY(one);
    }
    json_object_update_new(outcome, found.bounds);
    return outcome;
}

static json_t *run_in_pool(job *work, bool is_alone) {
    context_pool *pool = &work->queue->pool;
    pooled_context *entry = pool_acquire(pool, is_alone ? SIZE_MAX : work->forecast.memory_bytes);
    if (!entry) {
        ITEM_FAILS_MEMORY(&work->item);
        return NULL;
    }
    const double start_ms = vh_now_ms();
    json_t *outcome = NULL;
    if (!must_stop(work->queue) &&
        item_checked(&work->item, entry->context, pool_configure(pool, entry, is_alone)))
        outcome = run_chain(work, entry->context);
    work->thread_ms = (vh_now_ms() - start_ms) * entry->threads;
    pool_release(pool, entry);
    return outcome;
}

/* `planner` is a context that reads only words and headers, so its memory is not counted. */
static json_t *run_item(job *work, vh_context *planner) {
    const cohort *batch = work->queue->previous->batch;
    context_pool *pool = &work->queue->pool;
    item *one = &work->item;
    char fingerprint[FINGERPRINT_SIZE] = "", text[128];
    if (!item_fill(batch, item_row(batch, work->index), one) || !item_plan(one, planner))
        return NULL;
    if (!path_exists(one->input)) /* A missing input should leave no new folders. */
        item_fails(one, VH_ERROR_FILE, "%s: cannot be opened: %s", one->input, strerror(errno));
    if (work->files.past->message)
        item_fails(one, VH_ERROR_FILE, "%s", work->files.past->message);
    if (one->status != VH_OK || !item_prepare(one, planner) ||
        !card_prepare(&work->card, one, planner))
        return NULL;
    const vh_status status =
        vh_chain_forecast(planner, one->chain, one->input, &one->read, &work->forecast);
    if (!item_checked(one, planner, status) ||
        (batch->takes_checksums && !take_fingerprint(one, fingerprint)))
        return NULL;
    pool_consider_gpu(pool, &work->forecast, work->items_left);
    snprintf(text, sizeof text, "it may take %zu MiB, over the %zu of --memory, so it runs alone",
             work->forecast.memory_bytes >> 20, pool->memory >> 20);
    if (work->forecast.memory_bytes > pool->memory)
        add_note(work, text);
    json_t *outcome = run_in_pool(work, false);
    if (one->status == VH_ERROR_MEMORY && pool->jobs > 1) {
        one->status = VH_OK;
        outcome = run_in_pool(work, true);
    }
    const replacement *files = &work->files;
    json_object_update_new(outcome,
                           json_pack("{ss ss ss sb}", "status", "ok", "fingerprint", fingerprint,
                                     "output_stamp", files->stamps ? files->stamps : "",
                                     SAME_INPUT_KEY, files->is_same_input));
    return outcome && files->is_rejected ? rejected_outcome(files, planner, outcome) : outcome;
}

/* Returns false if the batch must stop. */
static bool record(job *work, json_t *outcome, bool is_final) {
    work_queue *queue = work->queue;
    pthread_mutex_lock(&queue->lock);
    exit_status status = json_object_get(outcome, "status") ? check_json() : FAIL_MEMORY();
    if (status == STATUS_DONE)
        status = report_add(queue->report, work->index, outcome);
    const json_t *fingerprint =
        json_object_get(outcome, "error") ? NULL : json_object_get(outcome, "fingerprint");
    if (status == STATUS_DONE && is_final)
        status = cohort_table_set(queue->table, work->index, json_string_value(fingerprint),
                                  &work->rows);
    if (status == STATUS_DONE && is_final)
        status = gallery_add(queue->gallery, work->index, outcome, work->card.members);
    if (status == STATUS_DONE && is_final)
        status = progress_add(queue->progress, work->index, outcome, work->thread_ms);
    if (status == STATUS_DONE && is_final && !must_stop(queue))
        status = cohort_table_refresh(queue->table);
    if (status != STATUS_DONE)
        queue->status = status;
    progress_show(queue->progress);
    pthread_mutex_unlock(&queue->lock);
    return status == STATUS_DONE;
}

static bool record_pending(void *user, json_t *outcome) {
    return record(user, outcome, false);
}

static void do_job(job *work, vh_context *planner) {
    item *one = &work->item;
    const previous_run *previous = work->queue->previous;
    work->files = (replacement){.item = one,
                                .previous = previous,
                                .past = &previous->items[work->index],
                                .record_pending = record_pending,
                                .note = add_note,
                                .user = work};
    json_t *outcome = run_item(work, planner);
    const bool has_failed = one->status != VH_OK && one->status != VH_ERROR_CANCELLED;
    const bool is_blocked = json_object_get(outcome, "error") != NULL;
    if (has_failed) {
        outcome = unfinished_outcome(&work->files, "failed");
        json_object_set_new(outcome, "error", text_json(one->error));
    }
    if (!is_blocked) /* A row that keeps its figures also keeps its notes. */
        json_object_set_new(outcome, "notes", text_json(work->notes));
    json_object_set_new(outcome, "output", text_json(one->output[0] ? one->output : NULL));
    if (outcome || work->files.is_rejected || has_failed)
        record(work, outcome, true);
    json_decref(outcome);
    free(work->files.stamps);
    measurements_free(&work->rows);
    card_free(&work->card);
    item_free(one);
}

static bool take_job(work_queue *queue, job *work) {
    pthread_mutex_lock(&queue->lock);
    const bool found = queue->items_left > 0 && !must_stop(queue);
    if (found) {
        while (queue->previous->items[queue->next_item].is_finished)
            queue->next_item++;
        *work = (job){.queue = queue,
                      .index = queue->next_item++,
                      .items_left = queue->items_left--,
                      .forecast = VH_FORECAST};
    }
    pthread_mutex_unlock(&queue->lock);
    return found;
}

static void *worker(void *argument) {
    work_queue *queue = argument;
    vh_context *planner = vh_context_create();
    if (planner && queue->pool.args->given[OPTION_SIMD])
        vh_context_set_simd(planner, queue->pool.args->simd);
    for (job work; planner && take_job(queue, &work);)
        do_job(&work, planner);
    vh_context_free(planner);
    pool_shrink(&queue->pool);
    return NULL;
}

exit_status run_workers(const previous_run *previous, batch_report *csv, cohort_table *rows,
                        gallery *page, progress *done) {
    const arguments *args = previous->batch->args;
    work_queue queue = {.previous = previous,
                        .lock = PTHREAD_MUTEX_INITIALIZER,
                        .report = csv,
                        .table = rows,
                        .gallery = page,
                        .progress = done,
                        .items_left = previous->batch->items - previous->finished};
    const int most = args->jobs > 0 && args->jobs < done->threads ? args->jobs : done->threads;
    const int jobs = queue.items_left < (size_t)most ? (int)queue.items_left : most;
    pthread_t *threads = calloc((size_t)jobs + 1, sizeof *threads);
    if (!threads)
        return FAIL_MEMORY();
    pool_open(&queue.pool, args, jobs, done->threads);
    /* If the system grants fewer threads, those that it grants do all the work. */
    int started = 0;
    while (started < jobs - 1 && pthread_create(&threads[started], NULL, worker, &queue) == 0)
        started++;
    worker(&queue);
    while (started > 0)
        pthread_join(threads[--started], NULL);
    free(threads);
    pool_close(&queue.pool);
    return queue.items_left > 0 && !must_stop(&queue) ? FAIL_MEMORY() : queue.status;
}
