#include "voxhalo/forecast.h"

#include "chain/input.h"
#include "chain/preview.h"
#include "engine/device_choice.h"
#include "io/voxel_file.h"

#include <math.h>
#include <string.h>

enum {
    WIDEST_VOXEL = 4,
    SCRATCH_BYTES = 2,       /* for a voxel: bit masks and runs, or a part of a filter's pass */
    BUFFER_BYTES = 16 << 20, /* whatever the size: for inflating, deflating, tiles and pictures */
    POOLED_AND_USED = 2      /* a pool keeps at most as much idle as was ever in use */
};

const char *vh_chain_needed_file(const vh_chain *chain, size_t index) {
    const char *recipe = "";
    for (const vh_stage *stage = chain->stages; stage < chain->stages + chain->length; stage++) {
        if (stage->recipe_file && strcmp(stage->recipe_file, recipe) != 0) {
            recipe = stage->recipe_file;
            if (index-- == 0)
                return recipe;
        }
        for (size_t option = 0; option < VH_MAX_OPTIONS; option++)
            if (stage->sources[option].path && index-- == 0)
                return stage->sources[option].path;
    }
    return NULL;
}

/* The images that a stage reads from files. Their types are unknown until their values are. */
static size_t file_bytes(const vh_stage *stage) {
    size_t bytes = 0;
    for (size_t option = 0; option < VH_MAX_OPTIONS; option++)
        bytes += stage->sources[option].path ? WIDEST_VOXEL : 0;
    return bytes;
}

/* Steps that need whole volumes on a GPU take under half as much on the CPU. */
static size_t scratch_bytes(const vh_plan *plan) {
    return (size_t)vh_max(SCRATCH_BYTES, plan->whole_bytes / 2);
}

static bool is_wanted_later(const vh_chain *chain, size_t slot) {
    for (const vh_stage *stage = chain->stages + slot; stage < chain->stages + chain->length;
         stage++) {
        if (slot == 0 && stage->step == &vh_step_preview)
            return true;
        for (size_t option = 0; option < VH_MAX_OPTIONS; option++)
            if (vh_source_is_slot(&stage->sources[option]) && stage->sources[option].slot == slot)
                return true;
    }
    return false;
}

/* The most bytes for a voxel at any stage, if every image that is kept were kept to the end. */
static vh_status find_peak(vh_context *context, const vh_chain *chain, vh_image grid,
                           size_t *peak) {
    size_t kept = 0;
    for (size_t index = 0; index < chain->length; index++) {
        const vh_stage *stage = &chain->stages[index];
        const size_t input = vh_type_size(grid.type);
        vh_plan plan = {.type = stage->step == &vh_step_use ? VH_FLOAT32 : grid.type};
        if (stage->step->run)
            VH_TRY(vh_plan_stage(context, stage, &grid, &plan));
        const size_t bytes =
            kept + input + file_bytes(stage) + vh_type_size(plan.type) + scratch_bytes(&plan);
        *peak = bytes > *peak ? bytes : *peak;
        kept += is_wanted_later(chain, index) ? input : 0;
        grid.type = plan.type;
    }
    return VH_OK;
}

static vh_status estimate(vh_context *context, const vh_chain *chain, const vh_image *input,
                          const vh_voxel_file *file, vh_forecast *forecast) {
    vh_plan total;
    VH_TRY(vh_chain_plan(context, chain, input, &total));
    forecast->read_ms =
        file ? vh_estimate_nifti_ms(context, file->input.gzip ? file->input.file_bytes : 0,
                                    file->bytes)
             : vh_estimate_png_ms(context, input);
    const double rest_ms =
        vh_estimate_compute_ms(context, VH_MEMORY_HOST, input, total.cpu_only_ns);
    forecast->cpu_ms =
        vh_estimate_compute_ms(context, VH_MEMORY_HOST, input, total.cpu_ns) + rest_ms;
    forecast->cuda_ms = vh_estimate_gpu_ms(context, input, &total) + rest_ms;
    memcpy(forecast->size, input->size, sizeof forecast->size);
    vh_image_spacing(input, forecast->spacing);
    forecast->voxel_mm3 = vh_image_voxel_mm3(input);

    vh_image grid = vh_grid_like(input);
    const bool converts = file && file->converts;
    grid.type = converts ? VH_FLOAT32 : grid.type;
    size_t peak = vh_type_size(grid.type) + (converts ? (size_t)file->stored.type->bytes : 0);
    VH_TRY(find_peak(context, chain, grid, &peak));
    const double bytes = POOLED_AND_USED * (double)peak * (double)vh_image_voxel_count(input);
    forecast->memory_bytes = (size_t)fmin(bytes, 0x1p62) + BUFFER_BYTES;
    return VH_OK;
}

vh_status vh_chain_forecast(vh_context *context, const vh_chain *chain, const char *path,
                            const vh_read_options *options, vh_forecast *forecast) {
    if (!forecast)
        return vh_fail(context, VH_ERROR_ARGUMENT, "the forecast must not be NULL");
    vh_forecast made = VH_FORECAST;
    VH_TRY(vh_merge_options(context, forecast, &made, sizeof made));
    vh_read_options reading;
    VH_TRY(vh_chain_reading(context, chain, path, options, &reading));

    const vh_note_fn note = context->note;
    const int threads = context->threads;
    context->note = NULL;
    context->threads = 1;
    vh_image *grid = NULL;
    vh_voxel_file *file = NULL;
    vh_status status = vh_chain_read_header(context, chain, path, &reading, &grid, &file);
    if (status == VH_OK)
        status = estimate(context, chain, grid, file, &made);
    vh_voxel_file_close(file);
    vh_image_free(grid);
    context->note = note;
    context->threads = threads;

    made.struct_size = forecast->struct_size;
    if (status == VH_OK)
        memcpy(forecast, &made, made.struct_size);
    return status;
}
