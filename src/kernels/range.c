#include "core/image.h"
#include "core/memory.h"
#include "kernels/backend.h"

vh_status vh_image_range(vh_context *context, const vh_image *image, double *min, double *max,
                         int64_t *nan_count) {
    vh_image *placed;
    VH_TRY(vh_image_place(context, image, image->memory, &placed));
    vh_volume all = vh_image_volume(placed, 0);
    all.nz *= image->size[3];

    const vh_block *mark = context->scratch;
    const char *task = context->task;
    context->task = "range";
    vh_value_range range;
    const vh_status status =
        vh_backend_for(context, image->memory)->value_range(context, &all, NULL, &range);
    context->task = task;
    vh_scratch_release(context, mark);
    vh_image_free(placed);
    VH_TRY(status);

    if (min)
        *min = range.finite_count ? vh_key_value(all.type, range.least) : NAN;
    if (max)
        *max = range.finite_count ? vh_key_value(all.type, range.greatest) : NAN;
    if (nan_count)
        *nan_count = (int64_t)range.nan_count;
    return VH_OK;
}
