#include "core/image.h"

#include "core/gpu.h"
#include "core/memory.h"
#include "core/unrounded.h"
#include "core/voxel.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static const struct {
    const char *name;
    size_t size;
} types[] = {{"uint8", 1}, {"int16", 2}, {"uint16", 2}, {"int32", 4}, {"float32", 4}};

const char *vh_type_name(vh_type type) {
    return (unsigned)type < VH_COUNT(types) ? types[type].name : NULL;
}

size_t vh_type_size(vh_type type) {
    return (unsigned)type < VH_COUNT(types) ? types[type].size : 0;
}

vh_status vh_image_create_grid(vh_context *context, vh_type type, int rank, const int64_t *size,
                               vh_image **out) {
    if (!vh_type_name(type) || rank < 1 || rank > 4 || !size)
        return vh_fail(context, VH_ERROR_ARGUMENT, "an image needs a known type and 1 to 4 sizes");
    int64_t count = 1;
    for (int axis = 0; axis < rank; axis++) {
        if (size[axis] < 1)
            return vh_fail(context, VH_ERROR_ARGUMENT,
                           "axis %d has length %" PRId64 "; it must be at least 1", axis,
                           size[axis]);
        if (size[axis] > VH_MAX_VOXELS / count)
            return vh_fail(context, VH_ERROR_MEMORY, "an image of over 2^48 voxels is too large");
        count *= size[axis];
    }
    vh_image *image = malloc(sizeof *image);
    if (!image)
        return vh_fail_memory(context);
    *image = (vh_image){
        .references = 1, .type = type, .size = {1, 1, 1, 1}, .part.volume = VH_ALL_VOLUMES};
    memcpy(image->size, size, rank * sizeof *size);
    for (int axis = 0; axis < 3; axis++)
        image->geometry.spacing[axis] = image->geometry.affine[axis][axis] = 1;
    *out = image;
    return VH_OK;
}

vh_image vh_grid_like(const vh_image *like) {
    return (vh_image){.type = like->type,
                      .content = like->content,
                      .encoding = like->encoding,
                      .memory = like->memory,
                      .is_provisional = like->is_provisional,
                      .size = {like->size[0], like->size[1], like->size[2], like->size[3]},
                      .geometry = like->geometry,
                      .part = like->part,
                      .label_names = like->label_names};
}

static vh_status attach(vh_context *context, vh_image *image, vh_memory memory, void *voxels) {
    if (memory != VH_MEMORY_HOST && memory != VH_MEMORY_CUDA)
        return vh_fail(context, VH_ERROR_ARGUMENT, "unknown kind of memory %d", memory);
    if (!voxels) {
        VH_TRY(vh_block_acquire(context, memory, vh_image_bytes(image), &image->block));
        voxels = image->block->data;
    } else if (memory == VH_MEMORY_CUDA) {
        VH_TRY(vh_gpu_start(context));
        if (!vh_gpu_owns(context, voxels))
            return vh_fail(context, VH_ERROR_ARGUMENT, "the voxels are not in cuda:%d's memory",
                           context->gpu);
    }
    image->data = voxels;
    image->memory = memory;
    image->gpu = context->gpu;
    return VH_OK;
}

vh_status vh_image_allocate(vh_context *context, vh_image *image, vh_memory memory) {
    return attach(context, image, memory, NULL);
}

static vh_status make_image(vh_context *context, vh_type type, int rank, const int64_t *size,
                            bool is_packed, vh_memory memory, void *voxels, vh_image **out) {
    if (!out)
        return vh_fail(context, VH_ERROR_ARGUMENT, "`out` must not be NULL");
    vh_image *image;
    VH_TRY(vh_image_create_grid(context, type, rank, size, &image));
    image->is_packed = is_packed;
    const vh_status status = attach(context, image, memory, voxels);
    if (status == VH_OK)
        *out = image;
    else
        free(image);
    return status;
}

vh_status vh_image_create(vh_context *context, vh_type type, int rank, const int64_t *size,
                          vh_memory memory, vh_image **out) {
    return make_image(context, type, rank, size, false, memory, NULL, out);
}

vh_status vh_image_create_like(vh_context *context, const vh_image *like, vh_memory memory,
                               vh_image **out) {
    return make_image(context, like->type, 4, like->size, like->is_packed, memory, NULL, out);
}

vh_status vh_image_share_voxels(vh_context *context, const vh_image *image, vh_image **out) {
    VH_TRY(vh_image_create_grid(context, image->type, 4, image->size, out));
    (*out)->data = image->data;
    (*out)->block = image->block ? vh_block_share(image->block) : NULL;
    (*out)->memory = image->memory;
    (*out)->gpu = image->gpu;
    return VH_OK;
}

vh_status vh_image_wrap(vh_context *context, vh_type type, int rank, const int64_t *size,
                        vh_memory memory, void *voxels, vh_image **out) {
    if (!voxels || (vh_type_size(type) && (uintptr_t)voxels % vh_type_size(type)))
        return vh_fail(context, VH_ERROR_ARGUMENT,
                       "the voxels are NULL or not aligned to their type");
    return make_image(context, type, rank, size, false, memory, voxels, out);
}

vh_image *vh_image_retain(const vh_image *image) {
    vh_image *shared = (vh_image *)image; /* The count is not part of the image's value. */
    shared->references++;
    return shared;
}

vh_metadata *vh_metadata_retain(vh_metadata *metadata) {
    if (metadata)
        metadata->references++;
    return metadata;
}

void vh_metadata_free(vh_metadata *metadata) {
    if (metadata && --metadata->references == 0)
        free(metadata);
}

void vh_image_forget_source(vh_image *image) {
    vh_metadata_free(image->metadata);
    vh_unrounded_free(image->unrounded);
    image->metadata = NULL;
    image->unrounded = NULL;
}

void vh_image_forget_path(vh_image *image) {
    free(image->source_path);
    image->source_path = NULL;
}

void vh_image_free(vh_image *image) {
    if (!image || --image->references > 0)
        return;
    if (image->block)
        vh_block_release(image->block);
    vh_image_forget_source(image);
    vh_label_names_free(image->label_names);
    vh_image_forget_path(image);
    free(image);
}

static vh_status assign(vh_context *context, vh_image *to, const vh_image *from) {
    VH_TRY(vh_memory_copy(context, to->data, to->memory, from->data, from->memory,
                          vh_image_bytes(from)));
    to->content = from->content;
    to->encoding = from->encoding;
    to->holds_components = from->holds_components;
    to->geometry = from->geometry;
    vh_label_names_assign(&to->label_names, from->label_names);
    vh_image_forget_source(to);
    to->metadata = vh_metadata_retain(from->metadata);
    to->unrounded = from->unrounded;
    if (to->unrounded)
        to->unrounded->references++;
    char *path = from->source_path ? strdup(from->source_path) : NULL;
    const bool has_failed = from->source_path && !path;
    vh_image_forget_path(to);
    to->source_path = path;
    return has_failed ? vh_fail_memory(context) : VH_OK;
}

vh_status vh_image_duplicate(vh_context *context, const vh_image *image, vh_memory memory,
                             vh_image **out) {
    vh_image *copy;
    VH_TRY(vh_image_create_like(context, image, memory, &copy));
    const vh_status status = assign(context, copy, image);
    if (status == VH_OK)
        *out = copy;
    else
        vh_image_free(copy);
    return status;
}

bool vh_image_is_in(const vh_context *context, const vh_image *image, vh_memory memory) {
    return image->memory == memory && (memory == VH_MEMORY_HOST || image->gpu == context->gpu);
}

vh_status vh_image_place(vh_context *context, const vh_image *image, vh_memory memory,
                         vh_image **out) {
    if (!vh_image_is_in(context, image, memory))
        return vh_image_duplicate(context, image, memory, out);
    if (memory == VH_MEMORY_CUDA)
        VH_TRY(vh_gpu_start(context));
    *out = vh_image_retain(image);
    return VH_OK;
}

vh_status vh_image_evict(vh_context *context, vh_image *image) {
    if (!image || !image->is_private || image->memory == VH_MEMORY_HOST)
        return VH_OK;
    vh_image *copy;
    VH_TRY(vh_image_duplicate(context, image, VH_MEMORY_HOST, &copy));
    vh_block *on_gpu = image->block;
    image->block = copy->block;
    image->data = copy->data;
    image->memory = VH_MEMORY_HOST;
    copy->block = on_gpu;
    vh_image_free(copy);
    return VH_OK;
}

vh_status vh_image_check_output(vh_context *context, const vh_image *output,
                                const vh_image *result) {
    const int64_t *size = result->size;
    if (output->type == result->type && memcmp(output->size, size, sizeof result->size) == 0)
        return VH_OK;
    return vh_fail(context, VH_ERROR_ARGUMENT,
                   "the output must be %s and of the size %" PRId64 "x%" PRId64 "x%" PRId64
                   "x%" PRId64 "; pass a pointer to NULL to get a new image",
                   vh_type_name(result->type), size[0], size[1], size[2], size[3]);
}

bool vh_images_overlap(const vh_image *a, const vh_image *b) {
    const uintptr_t a_start = (uintptr_t)a->data;
    const uintptr_t b_start = (uintptr_t)b->data;
    return a->memory == b->memory && a_start < b_start + vh_image_bytes(b) &&
           b_start < a_start + vh_image_bytes(a);
}

vh_status vh_image_overwrite(vh_context *context, vh_image *to, const vh_image *from) {
    VH_TRY(vh_image_check_output(context, to, from));
    if (vh_images_overlap(to, from))
        return vh_fail(context, VH_ERROR_ARGUMENT, "an image cannot be copied onto itself");
    return assign(context, to, from);
}

vh_status vh_image_copy(vh_context *context, const vh_image *image, vh_memory memory,
                        vh_image **out) {
    if (!image || !out)
        return vh_fail(context, VH_ERROR_ARGUMENT, "the image and `out` must not be NULL");
    VH_TRY(vh_report_begin(context, "copy", 0));
    return *out ? vh_image_overwrite(context, *out, image)
                : vh_image_duplicate(context, image, memory, out);
}

vh_type vh_image_type(const vh_image *image) {
    return image->type;
}

vh_memory vh_image_memory(const vh_image *image) {
    return image->memory;
}

int64_t vh_image_size(const vh_image *image, int axis) {
    return axis >= 0 && axis < 4 ? image->size[axis] : 1;
}

int64_t vh_voxels_per_volume(const vh_image *image) {
    return image->size[0] * image->size[1] * image->size[2];
}

int64_t vh_image_voxel_count(const vh_image *image) {
    return vh_voxels_per_volume(image) * image->size[3];
}

size_t vh_image_bytes(const vh_image *image) {
    const int64_t *size = image->size;
    return image->is_packed
               ? vh_divide_up(size[0], 64) * size[1] * size[2] * size[3] * sizeof(uint64_t)
               : vh_image_voxel_count(image) * vh_type_size(image->type);
}

void *vh_image_data(const vh_image *image) {
    return image->data;
}

vh_content vh_image_content(const vh_image *image) {
    return image->content;
}

void vh_image_set_content(vh_image *image, vh_content content) {
    image->content = content;
    image->holds_components = false;
}

vh_status vh_image_set_encoding(vh_context *context, vh_image *image, vh_encoding encoding) {
    if (!image || (unsigned)encoding > VH_ENCODING_BFLOAT16 || image->type != VH_UINT16)
        return vh_fail(context, VH_ERROR_ARGUMENT, "give a uint16 image and a known encoding");
    image->encoding = encoding;
    return VH_OK;
}

bool vh_image_holds_components(const vh_image *image) {
    return image->holds_components;
}

void vh_image_mark_components(vh_image *image) {
    image->content = VH_CONTENT_LABELS;
    image->holds_components = true;
}

vh_status vh_image_value(vh_context *context, const vh_image *image, const int64_t index[4],
                         double *value) {
    int64_t offset = 0;
    for (int axis = 3; axis >= 0; axis--) {
        if (index[axis] < 0 || index[axis] >= image->size[axis])
            return vh_fail(context, VH_ERROR_DATA,
                           "%s %" PRId64 " is outside the image, where it is 0 to %" PRId64,
                           (const char *[]){"i", "j", "k", "volume"}[axis], index[axis],
                           image->size[axis] - 1);
        offset = offset * image->size[axis] + index[axis];
    }
    const size_t size = vh_type_size(image->type);
    const char *from = (const char *)image->data + offset * size;
    union {
        uint8_t uint8;
        int16_t int16;
        uint16_t uint16;
        int32_t int32;
        float float32;
    } voxel = {.int32 = 0};
    if (image->memory == VH_MEMORY_CUDA) {
        VH_TRY(vh_gpu_start(context));
        VH_TRY(vh_gpu_copy(context, &voxel, from, size));
    } else {
        memcpy(&voxel, from, size);
    }
    VH_FOR_TYPE(image->type, T, *value = *(const T *)&voxel);
    return VH_OK;
}
