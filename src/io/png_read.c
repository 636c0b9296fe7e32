/* Reads one PNG, or a folder of them as the slices of a volume. */
#include "core/parallel.h"
#include "io/convert.h"
#include "io/formats.h"
#include "io/png_codec.h"
#include "util/names.h"

#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

typedef struct slice {
    const char *path;
    vh_png png;
} slice;

typedef struct stack {
    vh_reading *request;
    slice *slices;
    int count;
    _Atomic int64_t needed; /* no slice after a failed one is */
} stack;

/* Its header while there is no image yet, and then its pixels. */
static void decode_slice(void *shared, int64_t k, int worker) {
    stack *job = shared;
    if (k >= job->needed)
        return;
    const vh_image *image = job->request->image;
    slice *one = &job->slices[k];
    if (image)
        vh_png_decode(&one->png, one->path, job->request->options.labels, image->type,
                      (char *)image->data + k * (vh_image_bytes(image) / job->count));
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
    for (const slice *one = job->slices; one < job->slices + job->count; one++) {
        if (one->png.status == VH_ERROR_FILE)
            return vh_fail_file(context, one->path, "%s", one->png.problem);
        if (one->png.status == VH_ERROR_MEMORY)
            return vh_fail_memory(context);
        VH_TRY(one->png.status);
    }
    return VH_OK;
}

static vh_status make_grid(const stack *job) {
    vh_reading *request = job->request;
    const vh_png *first = &job->slices[0].png;
    int least_bits = 16, most_bits = 1;
    bool animated = false;
    for (const slice *one = job->slices; one < job->slices + job->count; one++) {
        if (one->png.width != first->width || one->png.height != first->height)
            return vh_fail_file(request->context, one->path,
                                "is %" PRId64 "x%" PRId64 " but %s is %" PRId64 "x%" PRId64
                                "; keep only the slices of one volume in the folder",
                                one->png.width, one->png.height, job->slices[0].path, first->width,
                                first->height);
        least_bits = (int)vh_min(least_bits, one->png.value_bits);
        most_bits = (int)vh_max(most_bits, one->png.value_bits);
        animated |= one->png.animated;
    }
    if (least_bits < most_bits)
        vh_note(request->context, "%s: slices have from %d to %d bits; all keep their values",
                request->path, least_bits, most_bits);
    if (animated)
        vh_note(request->context,
                "%s: only the still image of an animated PNG is read; save its frames as slices",
                request->path);
    const bool wide = most_bits == 16;
    const int64_t size[] = {first->width, first->height, job->count};
    VH_TRY(vh_image_create_grid(request->context, wide ? VH_UINT16 : VH_UINT8, 3, size,
                                &request->image));
    snprintf(request->image->format, sizeof request->image->format, "PNG%s, %d-bit %s",
             job->count > 1 ? " slices" : "", wide ? 16 : first->bits, first->pixels);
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
    VH_TRY(decode_slices(job));
    bool became_luma = false;
    for (int k = 0; k < job->count; k++)
        became_luma |= job->slices[k].png.became_luma;
    if (became_luma)
        vh_note(request->context, VH_COLOUR_NOTE, request->path);
    return VH_OK;
}

vh_status vh_png_read(vh_reading *reading) {
    return read_stack(
        &(stack){.request = reading, .slices = &(slice){.path = reading->path}, .count = 1});
}

/* Hidden files include the ._x.png that macOS leaves beside x.png. */
static int is_slice(const struct dirent *entry) {
    return entry->d_name[0] != '.' && vh_name_ends(entry->d_name, ".png");
}

static int in_natural_order(const struct dirent **a, const struct dirent **b) {
    return vh_natural_order((*a)->d_name, (*b)->d_name);
}

static vh_status name_slices(const stack *job, struct dirent **entries) {
    vh_context *context = job->request->context;
    const char *folder = job->request->path;
    for (int k = 0; k < job->count; k++) {
        char *path;
        if (asprintf(&path, "%s%s%s", folder, vh_name_ends(folder, "/") ? "" : "/",
                     entries[k]->d_name) < 0)
            return vh_fail_memory(context);
        job->slices[k].path = path;
        struct stat facts;
        if (stat(path, &facts) == 0 && !S_ISREG(facts.st_mode))
            return vh_fail_file(context, path, "is not a regular file; move it out of the folder");
    }
    return VH_OK;
}

/* A lost or stray file would move every later slice. */
static void note_uneven_numbers(const vh_reading *reading, struct dirent **entries, int count) {
    for (int k = 2; k < count; k++) {
        const char *a = entries[k - 2]->d_name, *b = entries[k - 1]->d_name,
                   *c = entries[k]->d_name;
        if (vh_name_step(a, b) != vh_name_step(b, c)) {
            vh_note(reading->context,
                    "%s: %s, %s and %s are read as neighbours, but are not numbered evenly; is a "
                    "slice missing, or a file no slice?",
                    reading->path, a, b, c);
            return;
        }
    }
}

static vh_status read_entries(vh_reading *reading, struct dirent **entries, int count) {
    stack job = {.request = reading, .slices = calloc(count, sizeof(slice)), .count = count};
    if (!job.slices)
        return vh_fail_memory(reading->context);
    note_uneven_numbers(reading, entries, count);
    vh_status status = name_slices(&job, entries);
    if (status == VH_OK)
        status = read_stack(&job);
    for (int k = 0; k < count; k++)
        free((char *)job.slices[k].path);
    free(job.slices);
    return status;
}

vh_status vh_png_read_folder(vh_reading *reading) {
    struct dirent **entries;
    const int count = scandir(reading->path, &entries, is_slice, in_natural_order);
    if (count < 0 && errno == ENOMEM)
        return vh_fail_memory(reading->context);
    if (count < 0)
        return vh_fail_file(reading->context, reading->path, "cannot be opened: %s",
                            strerror(errno));
    const vh_status status = count > 0 ? read_entries(reading, entries, count) : VH_OK;
    for (int k = 0; k < count; k++)
        free(entries[k]);
    free(entries);
    return status;
}
