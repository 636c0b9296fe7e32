/* voxhalo batch. Its parts are in tools/batch. */
#include "../batch/preflight.h"
#include "../batch/summary.h"
#include "../batch/summary_text.h"
#include "../batch/workers.h"
#include "../picture.h"
#include "../signals.h"
#include "../work.h"

typedef struct batch_state {
    cohort batch;
    report_file file;
    row_store store;
    previous_run previous;
    batch_report report;
    cohort_table table;
    gallery gallery;
    progress progress;
} batch_state;

static exit_status show_summary(const batch_state *state) {
    json_t *summary = NULL;
    const exit_status status =
        state->batch.table[0] ? summarise(&state->table, &summary) : STATUS_DONE;
    if (status == STATUS_DONE && !interrupted())
        print_summary(summary, state->batch.items);
    add_json(json_pack("{so?}", "summaries", summary));
    return status;
}

/* A signal cuts the checks short, so nothing may be written after one. */
static exit_status run_batch(vh_context *context, const arguments *args, batch_state *state) {
    TRY(cohort_load(args, &state->batch));
    TRY(preflight(context, &state->batch));
    if (args->device == VH_DEVICE_CUDA)
        TRY(checked(context, vh_context_set_device(context, VH_DEVICE_CUDA, args->gpu)));
    if (interrupted())
        return STATUS_DONE;
    if (state->batch.report[0])
        TRY(report_file_open(state->batch.report, &state->file));
    if (args->table)
        TRY(row_store_open(&state->file, &state->store));
    TRY(previous_load(context, &state->batch, args->table ? &state->store : NULL,
                      &state->previous));
    if (interrupted())
        return STATUS_DONE;
    TRY(gallery_open(&state->previous, &state->gallery));
    if (state->batch.report[0])
        TRY(report_build(&state->previous, &state->file, &state->report));
    TRY(cohort_table_open(&state->previous, &state->store, &state->table));
    TRY(report_write(&state->report, false));
    TRY(cohort_table_refresh(&state->table));
    TRY(progress_start(&state->previous, vh_context_threads(context), &state->progress));
    const exit_status status = run_workers(&state->previous, &state->report, &state->table,
                                           &state->gallery, &state->progress);
    TRY(report_write(&state->report, true));
    TRY(cohort_table_finish(&state->table));
    TRY(gallery_finish(&state->gallery));
    TRY(status);
    TRY(show_summary(state));
    progress_print_totals(&state->progress);
    return state->progress.failed > 0 ? STATUS_ITEM_FAILED : STATUS_DONE;
}

static exit_status perform_batch(vh_context *context, const arguments *args) {
    if (!args->preview && !args->gallery)
        TRY(check_picture(context, args, NULL, NULL));
    TRY(configure(context, args));
    vh_context_set_progress(context, NULL, NULL);
    batch_state state = {.file.descriptor = -1, .store.descriptor = -1};
    const exit_status status = run_batch(context, args, &state);
    progress_free(&state.progress);
    gallery_close(&state.gallery);
    cohort_table_free(&state.table);
    report_free(&state.report);
    previous_free(&state.previous);
    row_store_close(&state.store);
    report_file_close(&state.file);
    cohort_free(&state.batch);
    return status;
}

#define BATCH_OPTIONS                                                                    \
    (OPTION_BIT(OPTION_LIST) | OPTION_BIT(OPTION_REPORT) | OPTION_BIT(OPTION_RESUME) |   \
     OPTION_BIT(OPTION_OVERWRITE) | OPTION_BIT(OPTION_SHARD) | OPTION_BIT(OPTION_JOBS) | \
     OPTION_BIT(OPTION_MEMORY) | OPTION_BIT(OPTION_GALLERY))

const command batch_command = {
    .name = "batch",
    .usage = "INPUT... -- STEP... -o TEMPLATE",
    .summary = "Process many images in parallel",
    .details = "Does the same as run for each input. The steps, -o and --preview can contain "
               "fields: {stem} is the input's file name without its extension, {name} is the whole "
               "file name, {folder} is the path of its folder, {parent} is the name of that "
               "folder, and {row} is the number of the input. With --list cohort.csv instead of "
               "the inputs, each column is also a field, as in grow --seed {seed}. Missing folders "
               "are created. The batch does not start if two inputs would write the same file, and "
               "it keeps any file that was corrected by hand. If an input fails, the failure is "
               "recorded, the other inputs continue, and the exit status is 1. The rows of the "
               "steps stats and compare go to the one file of --table, and the batch then ends "
               "with a summary for each label. --gallery writes a page for checking the results by "
               "eye, also of label maps that already exist.",
    .examples = {"chest.nii.gz -- recipe lungs -o out/{stem}_lungs.nii.gz --report lungs.csv",
                 "chest.nii.gz truth.nii.gz -- median -o out/{stem}.nii.gz --report r.csv --resume",
                 "chest.nii.gz -- recipe lungs compare truth.nii.gz --table scores.csv",
                 "chest.nii.gz -- load truth.nii.gz --gallery qc.html"},
    .takes_inputs = true,
    .takes_steps = true,
    .options = OPTION_BIT(OPTION_OUTPUT) | OPTION_BIT(OPTION_TABLE) | OPTION_BIT(OPTION_DEVICE) |
               BATCH_OPTIONS | PREVIEW_OPTIONS | READING_OPTIONS | COMPUTING_OPTIONS,
    .perform = perform_batch,
};
