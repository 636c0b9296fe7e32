#include "work.h"

#include "json.h"
#include "signals.h"

#include <inttypes.h>
#include <string.h>

exit_status configure(vh_context *context, const arguments *args) {
    vh_context_set_progress(context, show_progress, NULL);
    vh_context_set_gpu_memory(context, args->gpu_memory);
    TRY(checked(context, vh_context_set_threads(context, args->threads)));
    if (args->given[OPTION_SIMD])
        TRY(checked(context, vh_context_set_simd(context, args->simd)));
    return checked(context, vh_context_set_device(context, VH_DEVICE_CPU, 0));
}

exit_status with_chain(vh_context *context, const arguments *args, chain_fn *work) {
    vh_chain *chain = vh_chain_create();
    if (!chain)
        return FAIL_MEMORY();
    exit_status status =
        checked(context, vh_chain_append(context, chain, args->step_words, args->step_word_count));
    if (status == STATUS_DONE && args->names)
        status = checked(context, vh_chain_read_label_names(context, chain, args->names));
    if (status == STATUS_DONE)
        status = work(context, args, chain);
    vh_chain_free(chain);
    return status;
}

exit_status append_save(vh_context *context, vh_chain *chain, const char *path) {
    const char *const words[] = {"save", path};
    return checked(context, vh_chain_append(context, chain, words, VH_COUNT(words)));
}

bool has_step_of_kind(const vh_chain *chain, vh_step_kind kind) {
    for (size_t index = 0; index < vh_chain_length(chain); index++)
        if (vh_chain_step(chain, index)->kind == kind)
            return true;
    return false;
}

vh_status separate_commit(vh_context *context, vh_chain *chain) {
    return vh_chain_step(chain, vh_chain_length(chain) - 1)->kind == VH_STEP_WRITE
               ? VH_OK
               : vh_chain_append_text(context, chain, "as 'the end'");
}

void note_nan_count(const char *path, int64_t count) {
    if (count > 0)
        note("%s has %" PRId64 " NaN voxel%s", path, count, count > 1 ? "s" : "");
}

exit_status note_nans(vh_context *context, const char *path, const vh_image *image,
                      int64_t *count) {
    *count = 0;
    if (vh_image_type(image) == VH_FLOAT32)
        TRY(checked(context, vh_image_range(context, image, NULL, NULL, count)));
    note_nan_count(path, *count);
    return STATUS_DONE;
}

exit_status check_at(vh_context *context, const arguments *args, const vh_image *image) {
    if (args->at_count == 2 && vh_image_size(image, 2) > 1)
        return FAIL(STATUS_DATA, "--at needs i,j,k, because %s is 3D", args->operand);
    const int64_t index[4] = {args->at[0], args->at[1], args->at[2], 0};
    double value;
    if (vh_image_value(context, image, index, &value) != VH_OK)
        return FAIL(STATUS_DATA, "--at: %s", vh_context_error(context));
    return STATUS_DONE;
}

void add_input_json(const char *path, int64_t nan_count, double read_ms) {
    add_json(json_pack("{so sI sf}", "input", text_json(path), "nan_voxels", (json_int_t)nan_count,
                       "read_ms", read_ms));
}

exit_status next_step(vh_context *context, vh_run *run) {
    return checked(context, interrupted() ? VH_ERROR_CANCELLED : vh_run_step(run));
}

double reported_voxels(const vh_report *report) {
    for (size_t index = 0; index < report->result_count; index++) {
        const vh_result *result = &report->results[index];
        double sum = 0;
        for (size_t at = 0; at < result->count; at++)
            sum += result->values[at];
        if (strcmp(result->name, "voxels") == 0)
            return sum;
    }
    return NAN;
}

vh_status count_voxels(vh_context *context, const vh_image *image) {
    vh_threshold_options labelled = VH_THRESHOLD_OPTIONS;
    labelled.lower = 1;
    vh_image *mask = NULL;
    const vh_status status = vh_threshold(context, image, &labelled, &mask);
    vh_image_free(mask);
    return status;
}
