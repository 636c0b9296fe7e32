/* Converts RGB and RGBA voxels to grey. */
#include "core/parallel.h"
#include "io/convert/colours.h"
#include "io/convert/parts.h"

#include <stdlib.h>

enum { TASK_VOXELS = 1 << 18, RGBA_BYTES = 4 };

typedef struct luma_job {
    const uint8_t *voxels;
    int channels;
    vh_image *image;
    vh_colours *colours; /* NULL if they are not checked */
    atomic_bool coloured;
} luma_job;

bool vh_checks_colours(const vh_stored_voxels *stored) {
    return stored->type->is_colour && (stored->labels || stored->type->bytes == RGBA_BYTES);
}

static void store_luma(void *shared, int64_t task, int worker) {
    luma_job *job = shared;
    uint8_t *to = job->image->data;
    const int channels = job->channels;
    const int64_t first = task * TASK_VOXELS;
    const int64_t end = vh_min(first + TASK_VOXELS, vh_image_voxel_count(job->image));
    bool coloured = false;
    for (int64_t at = first; at < end; at++) {
        const uint8_t *rgb = job->voxels + at * channels;
        to[at] = (uint8_t)vh_luma(rgb[0], rgb[1], rgb[2]);
        coloured |= rgb[0] != rgb[1] || rgb[1] != rgb[2];
    }
    if (coloured)
        job->coloured = true;
    for (int64_t at = first; job->colours && at < end; at++) {
        const uint8_t *rgb = job->voxels + at * channels;
        const uint8_t alpha = channels == RGBA_BYTES ? rgb[3] : UINT8_MAX;
        vh_colours_add(job->colours, to[at], (vh_colour){rgb[0], rgb[1], rgb[2], alpha});
    }
}

vh_status vh_convert_to_luma(vh_context *context, const char *path, const vh_stored_voxels *stored,
                             const uint8_t *voxels, vh_image *image) {
    luma_job job = {.voxels = voxels, .channels = stored->type->bytes, .image = image};
    image->type = VH_UINT8;
    VH_TRY(vh_image_allocate(context, image, VH_MEMORY_HOST));
    if (vh_checks_colours(stored))
        VH_TRY(vh_colours_create(context, VH_UINT8, &job.colours));
    vh_status status = vh_parallel(context, vh_divide_up(vh_image_voxel_count(image), TASK_VOXELS),
                                   store_luma, &job);
    if (status == VH_OK && job.colours)
        status = vh_colours_check(context, path, job.colours, image, stored->labels);
    free(job.colours);
    if (status == VH_OK && job.coloured)
        vh_note(context, VH_COLOUR_NOTE, path);
    return status;
}
