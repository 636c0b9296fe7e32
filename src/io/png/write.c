/* Writes one PNG, or one for each slice. */
#include "core/parallel.h"
#include "core/voxel.h"
#include "io/output/outputs.h"
#include "io/png/codec.h"
#include "io/png/format.h"

#include <inttypes.h>
#include <math.h>

enum { MAX_OPEN_FILES = 64, SLICES_PER_WORKER = 4 };
/* Rounding may change a value by at most the greatest value divided by this. */
enum { LEAST_PRECISION = 32 };

typedef struct value_range {
    const vh_image *image;
    atomic_bool has_nan;
    atomic_bool out_of_range;
    _Atomic float greatest;       /* before rounding */
    _Atomic float greatest_error; /* of rounding */
} value_range;

typedef struct slice_batch {
    const vh_image *image;
    int64_t first;
    vh_png pngs[MAX_OPEN_FILES];
} slice_batch;

vh_status vh_png_check_grid(vh_context *context, const char *path, const vh_image *grid) {
    if (grid->size[3] > 1)
        return vh_fail(context, VH_ERROR_DATA,
                       "%s: PNG cannot hold %" PRId64
                       " volumes; choose one with --volume, or write NIfTI",
                       path, grid->size[3]);
    if (grid->size[2] > 1 && !vh_is_series(path))
        return vh_fail(context, VH_ERROR_DATA,
                       "%s: one PNG cannot hold %" PRId64
                       " slices; put {k} in the name, like 'out/{k}.png', or write NIfTI",
                       path, grid->size[2]);
    if (grid->size[0] > INT32_MAX || grid->size[1] > INT32_MAX)
        return vh_fail(context, VH_ERROR_DATA, "%s: the image is too large for PNG; write NIfTI",
                       path);
    return VH_OK;
}

static const void *slice_voxels(const vh_image *image, int64_t k) {
    return (const char *)image->data + k * (vh_image_bytes(image) / image->size[2]);
}

static void raise_to(_Atomic float *most, float value) {
    for (float seen = *most; seen < value && !atomic_compare_exchange_weak(most, &seen, value);)
        continue;
}

static void measure_slice(void *shared, int64_t k, int worker) {
    value_range *job = shared;
    const int64_t count = job->image->size[0] * job->image->size[1];
    float least = 0, greatest = 0, greatest_error = 0;
    bool has_nan = false;
    VH_FOR_TYPE(job->image->type, T, {
        const T *voxels = slice_voxels(job->image, k);
        for (int64_t at = 0; at < count; at++) {
            const float value = (float)voxels[at];
            const float error = VH_IS_FLOAT(T) ? fabsf(rintf(value) - value) : 0;
            least = value < least ? value : least;
            greatest = value > greatest ? value : greatest;
            greatest_error = error > greatest_error ? error : greatest_error;
            has_nan |= isnan(value) != 0;
        }
    });
    if (has_nan)
        job->has_nan = true;
    if (rintf(least) < 0 || rintf(greatest) > UINT16_MAX)
        job->out_of_range = true;
    raise_to(&job->greatest, greatest);
    raise_to(&job->greatest_error, greatest_error);
}

/* All slices get the same bit depth, so that they read back as one volume. */
static vh_status choose_bits(vh_context *context, const vh_image *image, const char *path,
                             int *bits) {
    *bits = image->type == VH_UINT16 && image->content != VH_CONTENT_MASK ? 16 : 8;
    if (image->type == VH_UINT8 || image->type == VH_UINT16)
        return VH_OK;
    value_range job = {.image = image};
    VH_TRY(vh_parallel(context, image->size[2], measure_slice, &job));
    if (job.has_nan)
        return vh_fail(context, VH_ERROR_DATA,
                       "%s: PNG cannot hold NaN; add `nan --to V` or `window --lower L --upper U`, "
                       "or write NIfTI",
                       path);
    if (job.out_of_range)
        return vh_fail(context, VH_ERROR_DATA,
                       "%s: PNG cannot hold values outside 0 to 65535; add `window --lower L "
                       "--upper U`, or write NIfTI",
                       path);
    if (job.greatest_error > job.greatest / LEAST_PRECISION)
        return vh_fail(context, VH_ERROR_DATA,
                       "%s: PNG holds whole numbers, and rounding would lose fractions that reach "
                       "only %g; add `window --lower L --upper U`, `rescale --slope 255` or a "
                       "`threshold`, or write NIfTI",
                       path, (double)job.greatest);
    if (job.greatest_error > 0)
        vh_note(context, "%s: fractions were rounded, since PNG holds whole numbers", path);
    if (rintf(job.greatest) > UINT8_MAX && image->content != VH_CONTENT_MASK)
        *bits = 16;
    return VH_OK;
}

static void encode_slice(void *shared, int64_t at, int worker) {
    slice_batch *batch = shared;
    const vh_image *image = batch->image;
    vh_png_encode(&batch->pngs[at], image->content == VH_CONTENT_MASK ? VH_PNG_MASK : VH_PNG_GREY,
                  image->type, slice_voxels(image, batch->first + at));
}

static vh_status write_batch(vh_context *context, vh_outputs *outputs, const char *pattern,
                             slice_batch *batch, int count) {
    const int64_t slices = batch->image->size[2], first = batch->first;
    for (int at = 0; at < count; at++)
        VH_TRY(vh_outputs_open(context, outputs, pattern, &(vh_series){.count = slices}, first + at,
                               &batch->pngs[at].file));
    if (slices == 1) /* A single task runs on this thread, and may be a long one. */
        batch->pngs[0].progress = context;
    VH_TRY(vh_parallel_part(context, (double)first / (double)slices,
                            (double)(first + count) / (double)slices, count, encode_slice, batch));
    for (int at = 0; at < count; at++) {
        char path[PATH_MAX];
        vh_series_name(pattern, first + at, path);
        VH_TRY(vh_png_status(context, &batch->pngs[at], path));
    }
    return VH_OK;
}

vh_status vh_png_write(vh_context *context, vh_outputs *outputs, const vh_image *image,
                       const char *path) {
    vh_png png = {.width = image->size[0], .height = image->size[1]};
    VH_TRY(choose_bits(context, image, path, &png.bits));
    const int batch_size = (int)vh_min(MAX_OPEN_FILES, SLICES_PER_WORKER * context->threads);
    for (int64_t first = 0; first < image->size[2]; first += batch_size) {
        const int count = (int)vh_min(batch_size, image->size[2] - first);
        slice_batch batch = {.image = image, .first = first};
        for (int at = 0; at < count; at++)
            batch.pngs[at] = png;
        const vh_status status = write_batch(context, outputs, path, &batch, count);
        for (int at = 0; at < count; at++)
            if (batch.pngs[at].file)
                fclose(batch.pngs[at].file);
        VH_TRY(status);
    }
    return VH_OK;
}
