/* Reads one PNG, or a folder of them as the slices of a volume. */
#include "core/parallel.h"
#include "io/png/codec.h"
#include "io/png/format.h"
#include "io/png/slice_folder.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

typedef struct slice {
    const char *path;
    vh_png png;
    vh_palette palette;
    bool is_blank;
} slice;

typedef struct stack {
    vh_reading *request;
    slice *slices;
    int count;
    _Atomic int64_t needed; /* slices from this one on are skipped, after a failure */
    vh_colours *colours;    /* NULL unless reading as grey may lose something */
} stack;

static void decode_pixels(const stack *job, int64_t k) {
    const vh_image *image = job->request->image;
    slice *one = &job->slices[k];
    const size_t bytes = vh_image_bytes(image) / job->count;
    char *voxels = (char *)image->data + k * bytes;
    vh_png_decode(&one->png, one->path, job->colours, image->type, voxels);
    if (one->png.status != VH_OK)
        return;
    one->is_blank = voxels[0] == 0 && memcmp(voxels, voxels + 1, bytes - 1) == 0;
    if (one->png.gives_indices)
        vh_palette_examine(&one->palette, image, k);
}

/* Decodes only the header if there is no image yet, and otherwise the pixels. */
static void decode_slice(void *shared, int64_t k, int worker) {
    stack *job = shared;
    if (k >= job->needed)
        return;
    slice *one = &job->slices[k];
    one->png.palette = &one->palette;
    if (job->request->image)
        decode_pixels(job, k);
    else
        vh_png_decode_header(&one->png, one->path);
    if (one->png.status != VH_OK)
        job->needed = k;
}

/* The earliest failure is the one reported, whichever thread met it. */
static vh_status decode_slices(stack *job) {
    vh_context *context = job->request->context;
    job->needed = job->count;
    VH_TRY(vh_parallel(context, job->count, decode_slice, job));
    for (const slice *one = job->slices; one < job->slices + job->count; one++)
        VH_TRY(vh_png_status(context, &one->png, one->path));
    return VH_OK;
}

static vh_status make_grid(const stack *job) {
    vh_reading *request = job->request;
    const vh_png *first = &job->slices[0].png;
    bool wide = false, has_indices = false;
    for (const slice *one = job->slices; one < job->slices + job->count; one++) {
        if (one->png.width != first->width || one->png.height != first->height)
            return vh_fail_file(request->context, one->path,
                                "is %" PRId64 "x%" PRId64 " but %s is %" PRId64 "x%" PRId64
                                "; keep only the slices of one volume in the folder",
                                one->png.width, one->png.height, job->slices[0].path, first->width,
                                first->height);
        wide |= one->png.bits == 16;
        has_indices |= one->png.gives_indices;
    }
    const int64_t size[] = {first->width, first->height, job->count};
    VH_TRY(vh_image_create_grid(request->context, wide ? VH_UINT16 : VH_UINT8, 3, size,
                                &request->image));
    request->image->content = has_indices ? VH_CONTENT_LABELS : VH_CONTENT_VALUES;
    snprintf(request->image->format, sizeof request->image->format, "PNG%s, %d-bit %s",
             job->count > 1 ? " slices" : "", wide ? 16 : first->bits, first->pixels);
    return VH_OK;
}

static bool may_lose_regions(const stack *job) {
    for (const slice *one = job->slices; one < job->slices + job->count; one++)
        if (one->png.has_alpha || (one->png.has_colour && job->request->options.labels))
            return true;
    return false;
}

/* A photograph's palette is only a way to store colours, so it is read like RGB. */
static void convert_photographs(const stack *job) {
    bool is_photograph = false;
    for (const slice *one = job->slices; one < job->slices + job->count; one++)
        is_photograph |= one->palette.is_photograph;
    for (int k = 0; is_photograph && k < job->count; k++) {
        slice *one = &job->slices[k];
        if (!one->png.gives_indices)
            continue;
        vh_palette_to_luma(&one->palette, job->request->image, k);
        one->png.gives_indices = one->is_blank = false;
        one->png.became_luma = true;
        job->request->image->content = VH_CONTENT_VALUES;
    }
}

/* White is 1, 255 or 65535 by the depth. Black is 0 in all, and optimisers save a blank slice with
 * the fewest bits. */
static vh_status check_one_scale(const stack *job) {
    const slice *first = NULL;
    for (const slice *one = job->slices; one < job->slices + job->count; one++) {
        if (one->is_blank)
            continue;
        first = first ? first : one;
        if (one->png.gives_indices != first->png.gives_indices)
            return vh_fail(job->request->context, VH_ERROR_DATA,
                           "%s: has a coloured palette, which is read as labels, but %s has none; "
                           "save all slices with one palette, or all without",
                           (one->png.gives_indices ? one : first)->path,
                           (one->png.gives_indices ? first : one)->path);
        if (one->png.value_bits != first->png.value_bits)
            return vh_fail(job->request->context, VH_ERROR_DATA,
                           "%s: is %d-bit but %s is %d-bit, so their values may be on different "
                           "scales; save all slices with one depth",
                           one->path, one->png.value_bits, first->path, first->png.value_bits);
    }
    return VH_OK;
}

static bool same_rgb(vh_colour a, vh_colour b) {
    return a.red == b.red && a.green == b.green && a.blue == b.blue;
}

/* A program that makes a palette for each slice numbers the same colour differently in each. */
static vh_status check_label(const stack *job, int index) {
    const slice *first = NULL;
    for (const slice *one = job->slices; one < job->slices + job->count; one++) {
        if (!one->png.gives_indices || !one->palette.is_used[index])
            continue;
        first = first ? first : one;
        if (!same_rgb(one->palette.colours[index], first->palette.colours[index]))
            return vh_fail(job->request->context, VH_ERROR_DATA,
                           "%s: its palette gives label %d another colour than %s does; save all "
                           "slices with one palette, or as grey or RGB",
                           one->path, index, first->path);
        if (job->request->options.labels && index > 0 && one->palette.colours[index].alpha == 0)
            return vh_fail(
                job->request->context, VH_ERROR_DATA,
                "%s: its transparent pixels have the palette index %d, and would count "
                "as set; save it with the background at index 0, or without transparency",
                one->path, index);
    }
    return VH_OK;
}

static vh_status check_values(const stack *job) {
    const vh_reading *request = job->request;
    VH_TRY(check_one_scale(job));
    if (request->image->content == VH_CONTENT_LABELS) {
        for (int index = 0; index < VH_PNG_PALETTE_SIZE; index++)
            VH_TRY(check_label(job, index));
        if (!request->options.labels)
            vh_note(request->context,
                    "%s: a coloured palette is read as labels; for its brightness, save it as RGB",
                    request->path);
        return VH_OK;
    }
    if (job->colours)
        VH_TRY(vh_colours_check(request->context, request->path, job->colours, request->image,
                                request->options.labels));
    bool became_luma = false;
    for (int k = 0; k < job->count; k++)
        became_luma |= job->slices[k].png.became_luma;
    if (became_luma)
        vh_note(request->context, VH_COLOUR_NOTE, request->path);
    return VH_OK;
}

static vh_status read_stack(stack *job) {
    vh_reading *request = job->request;
    VH_TRY(vh_check_volume(request, 1));
    if (job->count == 1) /* A single task runs on this thread, and may be a long one. */
        job->slices[0].png.progress = request->context;
    VH_TRY(decode_slices(job));
    VH_TRY(make_grid(job));
    if (request->grid_only)
        return VH_OK;
    VH_TRY(vh_image_allocate(request->context, request->image, VH_MEMORY_HOST));
    if (may_lose_regions(job))
        VH_TRY(vh_colours_create(request->context, request->image->type, &job->colours));
    VH_TRY(decode_slices(job));
    convert_photographs(job);
    return check_values(job);
}

static vh_status read_files(vh_reading *reading, const char *const *paths, int count) {
    stack job = {.request = reading, .slices = calloc(count, sizeof(slice)), .count = count};
    if (!job.slices)
        return vh_fail_memory(reading->context);
    for (int k = 0; k < count; k++)
        job.slices[k].path = paths[k];
    const vh_status status = read_stack(&job);
    free(job.colours);
    free(job.slices);
    return status;
}

vh_status vh_png_read(vh_reading *reading) {
    return read_files(reading, &reading->path, 1);
}

static vh_status read_listed(vh_reading *reading, vh_slice_folder *listed) {
    vh_image_free(reading->image);
    reading->image = NULL;
    if (listed->count == 0)
        return VH_OK;
    const vh_status status = vh_slice_folder_order(reading->context, reading->path, listed);
    /* A study may hold a few pictures of its own. */
    reading->yields_folder = status != VH_OK && !listed->is_series;
    VH_TRY(status);
    return read_files(reading, (const char *const *)listed->paths, listed->count);
}

/* A run may replace the slices meanwhile, from any machine. So a result or an error counts
 * only if the folder is the same afterwards. */
vh_status vh_png_read_folder(vh_reading *reading) {
    enum { MOST_TRIES = 20 };
    vh_slice_folder before = {0};
    vh_status status = vh_slice_folder_list(reading->context, reading->path, &before);
    for (int tries = 1; status == VH_OK; tries++) {
        const vh_status outcome = read_listed(reading, &before);
        vh_slice_folder after = {0};
        status = outcome == VH_ERROR_CANCELLED
                     ? outcome
                     : vh_slice_folder_list(reading->context, reading->path, &after);
        const bool is_same = after.checksum == before.checksum;
        vh_slice_folder_free(&before);
        before = after;
        if (status == VH_OK && is_same) {
            status = outcome;
            break;
        }
        if (status == VH_OK && tries == MOST_TRIES)
            status = vh_fail_file(reading->context, reading->path,
                                  "its slices keep changing; read it once they are all written");
    }
    vh_slice_folder_free(&before);
    return status;
}
