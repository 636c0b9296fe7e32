#include "voxhalo/forecast.h"

#include "chain/input.h"
#include "chain/plan.h"
#include "engine/device_choice.h"
#include "io/voxel_file.h"

#include <math.h>
#include <string.h>

enum {
    WIDEST_VOXEL = 4,
    IMAGES_AT_ONCE = 3,      /* the input, and the input and result of a step */
    BUFFER_BYTES = 16 << 20, /* whatever the size: for inflating, deflating, tiles and pictures */
    POOLED_AND_USED = 2      /* a pool holds at most twice as much as was ever in use */
};

static vh_status estimate(vh_context *context, const vh_chain *chain, const vh_image *input,
                          const vh_voxel_file *file, vh_forecast *forecast) {
    vh_chain_plan *plan;
    VH_TRY(vh_plan_chain(context, chain, input, &plan));
    forecast->read_ms = vh_estimate_read_ms(context, input, file);
    const double rest_ms =
        vh_estimate_compute_ms(context, VH_MEMORY_HOST, input, plan->cpu_only_ns);
    forecast->cpu_ms =
        vh_estimate_compute_ms(context, VH_MEMORY_HOST, input, plan->total.cpu_ns) + rest_ms;
    forecast->cuda_ms = vh_estimate_gpu_ms(context, input, &plan->total) + rest_ms;
    memcpy(forecast->size, input->size, sizeof forecast->size);
    vh_image_spacing(input, forecast->spacing);
    forecast->voxel_mm3 = vh_image_voxel_mm3(&plan->slots[chain->length].grid);

    /* The values of a file that is converted may make its images wider than planned. */
    const size_t wider = WIDEST_VOXEL - vh_type_size(input->type);
    const size_t converting =
        file && file->converts ? file->stored.type->bytes + IMAGES_AT_ONCE * wider : 0;
    const double bytes =
        POOLED_AND_USED *
        (plan->peak_bytes + (double)converting * (double)vh_image_voxel_count(input));
    vh_chain_plan_free(plan);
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
