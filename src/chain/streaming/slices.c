#include "chain/streaming/slices.h"

#include "core/memory.h"
#include "core/parallel.h"

#include <string.h>

enum { TASK_BYTES = 2 << 20 };

static int64_t slice_bytes(const vh_image *image) {
    return image->size[0] * image->size[1] * (int64_t)vh_type_size(image->type);
}

static char *slice_at(const vh_image *image, int64_t slice) {
    return (char *)image->data + slice * slice_bytes(image);
}

static vh_status create_grid(vh_context *context, const vh_image *like, vh_type type, int64_t count,
                             vh_image **out) {
    VH_TRY(vh_image_create_grid(context, type, 3, (int64_t[]){like->size[0], like->size[1], count},
                                out));
    (*out)->content = like->content;
    (*out)->label_names = vh_label_names_retain(like->label_names);
    (*out)->geometry = like->geometry;
    return VH_OK;
}

vh_status vh_slices_create(vh_context *context, const vh_image *like, vh_type type, int64_t count,
                           vh_memory memory, vh_image **out) {
    vh_image *image;
    VH_TRY(create_grid(context, like, type, count, &image));
    const vh_status status = vh_image_allocate(context, image, memory);
    if (status == VH_OK)
        *out = image;
    else
        vh_image_free(image);
    return status;
}

vh_status vh_slices_view(vh_context *context, const vh_image *whole, int64_t first, int64_t count,
                         vh_image **out) {
    VH_TRY(create_grid(context, whole, whole->type, count, out));
    (*out)->data = slice_at(whole, first);
    (*out)->memory = whole->memory;
    (*out)->gpu = whole->gpu;
    return VH_OK;
}

typedef struct copying {
    char *to;
    const char *from;
    int64_t bytes;
} copying;

static void copy_part(void *shared, int64_t task, int worker) {
    const copying *work = shared;
    const int64_t first = task * TASK_BYTES;
    memcpy(work->to + first, work->from + first, vh_min(TASK_BYTES, work->bytes - first));
}

vh_status vh_slices_copy(vh_context *context, vh_image *to, int64_t to_first, const vh_image *from,
                         int64_t from_first, int64_t count) {
    copying work = {slice_at(to, to_first), slice_at(from, from_first), count * slice_bytes(from)};
    if (to->memory == VH_MEMORY_HOST && from->memory == VH_MEMORY_HOST)
        return vh_parallel(context, vh_divide_up(work.bytes, TASK_BYTES), copy_part, &work);
    return vh_memory_copy(context, work.to, to->memory, work.from, from->memory, work.bytes);
}
