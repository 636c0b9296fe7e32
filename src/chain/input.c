#include "chain/input.h"

#include "chain/label_names.h"
#include "chain/preview.h"
#include "io/voxel_file.h"

static bool takes_values(const vh_stage *stage) {
    return stage->step->takes_values && stage->step->takes_values(&stage->options);
}

bool vh_stage_takes_labels(const vh_stage *stage) {
    const vh_step *step = stage->step;
    return step->takes_labels ? step->takes_labels(&stage->options)
                              : step->takes_mask && !takes_values(stage);
}

bool vh_is_taken_as_mask(const vh_chain *chain, size_t slot) {
    bool taken = false;
    for (size_t index = slot; index < chain->length; index++) {
        const vh_stage *stage = &chain->stages[index];
        if (!vh_step_computes(stage->step) || vh_made_at(chain, index) != slot)
            continue;
        if (vh_stage_takes_labels(stage))
            taken = true;
        else if (stage->step->changes_grid) /* It leaves the question to the steps after it. */
            slot = index + 1;
        else
            return false;
    }
    return taken;
}

vh_status vh_chain_reading(vh_context *context, const vh_chain *chain, const char *path,
                           const vh_read_options *options, vh_read_options *reading) {
    if (!chain)
        return vh_fail(context, VH_ERROR_ARGUMENT, "the chain must not be NULL");
    *reading = (vh_read_options)VH_READ_OPTIONS;
    VH_TRY(vh_merge_options(context, options, reading, sizeof *reading));
    reading->labels |= vh_is_taken_as_mask(chain, 0);
    return vh_check_previews(context, chain, path);
}

vh_image_role vh_source_role(const vh_chain *chain, size_t stage, size_t option) {
    const vh_step *step = chain->stages[stage].step;
    if (step->info.kind == VH_STEP_RECALL)
        return vh_is_taken_as_mask(chain, stage + 1) ? VH_ROLE_LABELS : VH_ROLE_VALUES;
    return takes_values(&chain->stages[stage]) ? VH_ROLE_VALUES : step->options[option].info.role;
}

/* Adds the series to the options if the path needs one. */
static vh_status has_volumes(vh_context *context, const char *path, int32_t series,
                             vh_read_options *options, bool *several) {
    vh_image *grid;
    vh_status status = vh_read_grid(context, path, options, &grid);
    if (status == VH_ERROR_DATA && series > 0) {
        options->series = series;
        status = vh_read_grid(context, path, options, &grid);
    }
    VH_TRY(status);
    *several = grid->size[3] > 1;
    vh_image_free(grid);
    return VH_OK;
}

vh_status vh_read_source(vh_context *context, const vh_chain *chain, size_t stage, size_t option,
                         vh_file_part part, bool wants_voxels, vh_image **out) {
    const char *path = chain->stages[stage].sources[option].path;
    const vh_image_role role = vh_source_role(chain, stage, option);
    vh_read_options options = VH_READ_OPTIONS;
    options.labels = role == VH_ROLE_LABELS;
    options.even_slices = part.even_slices;
    if (part.volume != VH_ALL_VOLUMES || part.series > 0) {
        bool several;
        VH_TRY(has_volumes(context, path, part.series, &options, &several));
        options.volume = several && role != VH_ROLE_GRID_ONLY ? part.volume : VH_ALL_VOLUMES;
    }
    return wants_voxels && role != VH_ROLE_GRID_ONLY ? vh_read(context, path, &options, out)
                                                     : vh_read_grid(context, path, &options, out);
}

static vh_status file_has_volumes(vh_context *context, const char *path,
                                  const vh_read_options *reading, bool *several) {
    vh_read_options options = VH_READ_OPTIONS;
    options.even_slices = reading->even_slices;
    return has_volumes(context, path, reading->series, &options, several);
}

static vh_status only_an_argument_has_volumes(vh_context *context, const vh_chain *chain,
                                              const char *path, const vh_read_options *reading,
                                              bool *found) {
    bool input_has;
    VH_TRY(file_has_volumes(context, path, reading, &input_has));
    for (size_t index = 0; index < chain->length && !input_has; index++) {
        for (size_t option = 0; option < VH_MAX_OPTIONS && !*found; option++) {
            const vh_stage *stage = &chain->stages[index];
            if (stage->sources[option].path)
                VH_TRY(vh_locate_error(
                    context, stage,
                    file_has_volumes(context, stage->sources[option].path, reading, found)));
        }
    }
    return VH_OK;
}

static vh_status name_or_free(vh_context *context, const vh_chain *chain, vh_image **input) {
    const vh_status status = vh_name_input(context, chain, *input);
    if (status != VH_OK) {
        vh_image_free(*input);
        *input = NULL;
    }
    return status;
}

vh_status vh_chain_read_header(vh_context *context, const vh_chain *chain, const char *path,
                               vh_read_options *reading, vh_image **grid, vh_voxel_file **voxels) {
    const int64_t volume = reading->volume;
    bool used_whole = false;
    if (volume > 0)
        VH_TRY(only_an_argument_has_volumes(context, chain, path, reading, &used_whole));
    if (used_whole)
        reading->volume = VH_ALL_VOLUMES;
    VH_TRY(vh_read_header(context, path, reading, grid, voxels));
    (*grid)->part.volume = volume;
    const vh_status status = name_or_free(context, chain, grid);
    if (status != VH_OK && voxels) {
        vh_voxel_file_close(*voxels);
        *voxels = NULL;
    }
    return status;
}

vh_status vh_chain_read(vh_context *context, const vh_chain *chain, const char *path,
                        const vh_read_options *options, vh_image **out) {
    vh_read_options reading;
    VH_TRY(vh_chain_reading(context, chain, path, options, &reading));
    const int64_t volume = reading.volume;
    const vh_note_fn note = context->note;
    context->note = NULL;
    vh_image *grid;
    vh_status status = vh_chain_read_header(context, chain, path, &reading, &grid, NULL);
    context->note = note;
    VH_TRY(status);
    vh_chain_plan *plan = NULL;
    status = vh_plan_chain(context, chain, grid, &plan);
    vh_chain_plan_free(plan);
    vh_image_free(grid);
    VH_TRY(status);
    VH_TRY(vh_read(context, path, &reading, out));
    (*out)->part.volume = volume;
    return name_or_free(context, chain, out);
}
