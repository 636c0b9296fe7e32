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
} stack;

static void decode_header(void *shared, int64_t k, int worker) {
    slice *one = &((stack *)shared)->slices[k];
    vh_png_decode_header(&one->png, one->path);
}

static void decode_pixels(void *shared, int64_t k, int worker) {
    const stack *job = shared;
    const vh_image *image = job->request->image;
    slice *one = &job->slices[k];
    vh_png_decode(&one->png, one->path, job->request->options.labels, image->type,
                  (char *)image->data + k * (vh_image_bytes(image) / job->count));
}

/* The earliest failure is the one reported, whichever thread met it. */
static vh_status for_each_slice(stack *job, vh_task_fn decode) {
    vh_context *context = job->request->context;
    VH_TRY(vh_parallel(context, job->count, decode, job));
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
    int wide_slices = 0;
    for (const slice *one = job->slices; one < job->slices + job->count; one++) {
        if (one->png.width != first->width || one->png.height != first->height)
            return vh_fail_file(request->context, one->path,
                                "is %" PRId64 "x%" PRId64 " but %s is %" PRId64 "x%" PRId64
                                "; keep only the slices of one volume in the folder",
                                one->png.width, one->png.height, job->slices[0].path, first->width,
                                first->height);
        wide_slices += one->png.bits == 16;
    }
    if (wide_slices > 0 && wide_slices < job->count)
        vh_note(request->context, "%s: only %d of %d slices have 16 bits; all keep their values",
                request->path, wide_slices, job->count);
    const int64_t size[] = {first->width, first->height, job->count};
    VH_TRY(vh_image_create_grid(request->context, wide_slices ? VH_UINT16 : VH_UINT8, 3, size,
                                &request->image));
    snprintf(request->image->source, sizeof request->image->source, "PNG%s, %d-bit %s",
             job->count > 1 ? " slices" : "", wide_slices ? 16 : first->bits, first->pixels);
    return VH_OK;
}

static vh_status read_stack(stack *job) {
    vh_reading *request = job->request;
    VH_TRY(vh_check_volume(request, 1));
    if (job->count == 1) /* A single task runs on this thread, and may be a long one. */
        job->slices[0].png.progress = request->context;
    VH_TRY(for_each_slice(job, decode_header));
    VH_TRY(make_grid(job));
    if (request->grid_only)
        return VH_OK;
    VH_TRY(vh_image_allocate(request->context, request->image, VH_MEMORY_HOST));
    VH_TRY(for_each_slice(job, decode_pixels));
    bool became_luma = false;
    for (int k = 0; k < job->count; k++)
        became_luma |= job->slices[k].png.became_luma;
    if (became_luma)
        vh_note(request->context, VH_COLOUR_NOTE, request->path);
    return VH_OK;
}

vh_status vh_png_read(vh_reading *reading) {
    return read_stack(&(stack){reading, &(slice){.path = reading->path}, 1});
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

static vh_status read_entries(vh_reading *reading, struct dirent **entries, int count) {
    stack job = {reading, calloc(count, sizeof(slice)), count};
    if (!job.slices)
        return vh_fail_memory(reading->context);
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
    if (count < 0)
        return vh_fail_file(reading->context, reading->path, "cannot be opened: %s",
                            strerror(errno));
    const vh_status status = count > 0 ? read_entries(reading, entries, count) : VH_OK;
    for (int k = 0; k < count; k++)
        free(entries[k]);
    free(entries);
    return status;
}
