#include "io/convert/convert.h"

#include "core/memory.h"
#include "core/parallel.h"
#include "core/unrounded.h"
#include "core/voxel.h"
#include "io/convert/parts.h"

#include <nifti1.h>

enum { TASK_VOXELS = 128 * VH_VALUE_BLOCK };

static const vh_datatype datatypes[] = {
    [VH_UINT8] = {"uint8", DT_UINT8, 1, VH_STORED_UINT8, VH_UINT8, .is_working = true},
    [VH_INT16] = {"int16", DT_INT16, 2, VH_STORED_INT16, VH_INT16, .is_working = true},
    [VH_UINT16] = {"uint16", DT_UINT16, 2, VH_STORED_UINT16, VH_UINT16, .is_working = true},
    [VH_INT32] = {"int32", DT_INT32, 4, VH_STORED_INT32, VH_INT32, .is_working = true},
    [VH_FLOAT32] = {"float32", DT_FLOAT32, 4, VH_STORED_FLOAT32, VH_FLOAT32, .is_working = true},
    {"int8", DT_INT8, 1, VH_STORED_INT8, .working = VH_INT16},
    {"uint32", DT_UINT32, 4, VH_STORED_UINT32, .working = VH_INT32},
    {"int64", DT_INT64, 8, VH_STORED_INT64, .working = VH_INT32},
    {"uint64", DT_UINT64, 8, VH_STORED_UINT64, .working = VH_INT32},
    {"float64", DT_FLOAT64, 8, VH_STORED_FLOAT64, .working = VH_FLOAT32},
    {"float128", DT_FLOAT128, 16, VH_STORED_FLOAT64, .working = VH_FLOAT32},
    {"RGB", DT_RGB24, 3, VH_STORED_UINT8, VH_UINT8, .is_colour = true},
    {"RGBA", DT_RGBA32, 4, VH_STORED_UINT8, VH_UINT8, .is_colour = true},
};

/* The integer working types, narrowest first. */
static const struct {
    vh_type type;
    double least;
    double greatest;
} ranges[] = {{VH_UINT8, 0, UINT8_MAX},
              {VH_INT16, INT16_MIN, INT16_MAX},
              {VH_UINT16, 0, UINT16_MAX},
              {VH_INT32, INT32_MIN, INT32_MAX}};

const vh_datatype *vh_datatype_of(int code) {
    for (size_t at = 0; at < VH_COUNT(datatypes); at++)
        if (datatypes[at].code == code)
            return &datatypes[at];
    return NULL;
}

const vh_datatype *vh_datatype_storing(vh_stored_type numbers) {
    const vh_datatype *type = datatypes;
    while (type->numbers != numbers)
        type++;
    return type;
}

int vh_nifti_code(vh_type type) {
    return datatypes[type].code;
}

static int64_t task_end(const vh_value_pass *job, int64_t task) {
    return vh_min((task + 1) * TASK_VOXELS, vh_image_voxel_count(job->image));
}

static vh_status run_tasks(vh_context *context, vh_value_pass *job, vh_task_fn run) {
    return vh_parallel(context, vh_divide_up(vh_image_voxel_count(job->image), TASK_VOXELS), run,
                       job);
}

static void visit_blocks(void *shared, int64_t task, int worker) {
    vh_value_pass *job = shared;
    const int64_t end = task_end(job, task);
    double values[VH_VALUE_BLOCK];
    for (int64_t first = task * TASK_VOXELS; first < end && !(job->found & job->stop_at);
         first += VH_VALUE_BLOCK) {
        const int count = (int)vh_min(VH_VALUE_BLOCK, end - first);
        vh_stored_load(job->stored, first, count, values);
        const unsigned found = job->visit(job, first, values, count);
        if (found & ~job->found)
            job->found |= found;
    }
}

vh_status vh_visit_values(vh_context *context, vh_value_pass *job, __typeof__(job->visit) visit) {
    job->visit = visit;
    return run_tasks(context, job, visit_blocks);
}

/* Returns a bit for each integer type that cannot hold such values. */
static unsigned types_too_narrow(double least, double greatest, bool whole) {
    unsigned types = 0;
    for (size_t at = 0; at < VH_COUNT(ranges); at++)
        if (!whole || least < ranges[at].least || greatest > ranges[at].greatest)
            types |= 1U << ranges[at].type;
    return types;
}

static bool has_whole_scaling(const vh_stored_values *stored) {
    return stored->slope == trunc(stored->slope) && stored->intercept == trunc(stored->intercept);
}

static unsigned find_range(const vh_value_pass *job, int64_t first, const double *values,
                           int count) {
    double least = INFINITY, greatest = -INFINITY;
    for (int at = 0; at < count; at++) {
        least = values[at] < least ? values[at] : least;
        greatest = values[at] > greatest ? values[at] : greatest;
    }
    bool whole = true;
    for (int at = has_whole_scaling(job->stored) ? count : 0; at < count && whole; at++)
        whole = values[at] == trunc(values[at]);
    return types_too_narrow(least, greatest, whole);
}

/* Most CT is stored like this. It can be converted without doubles, twenty times as fast. */
static bool is_16_bits_with_whole_scaling(const vh_stored_values *stored) {
    return (stored->type == VH_STORED_INT16 || stored->type == VH_STORED_UINT16) &&
           has_whole_scaling(stored) &&
           fmax(fabs(stored->slope), fabs(stored->intercept)) <= INT32_MAX;
}

static void find_range_16(void *shared, int64_t task, int worker) {
    vh_value_pass *job = shared;
    const vh_stored_values *stored = job->stored;
    const uint16_t *from = stored->data;
    const int bias = stored->type == VH_STORED_UINT16 ? 32768 : 0;
    const int64_t end = task_end(job, task);
    int16_t least = INT16_MAX, greatest = INT16_MIN;
    for (int64_t at = task * TASK_VOXELS; at < end; at++) {
        const int16_t value = (int16_t)(from[at] - bias);
        least = (int16_t)(value < least ? value : least);
        greatest = (int16_t)(value > greatest ? value : greatest);
    }
    const double one_end = (least + bias) * stored->slope + stored->intercept;
    const double other_end = (greatest + bias) * stored->slope + stored->intercept;
    job->found |= types_too_narrow(fmin(one_end, other_end), fmax(one_end, other_end), true);
}

/* The results fit 16 bits, so wrapping on the way does no harm. */
static void store_16(void *shared, int64_t task, int worker) {
    const vh_value_pass *job = shared;
    const uint16_t *restrict from = job->stored->data;
    uint16_t *restrict to = job->image->data;
    const uint32_t slope = (uint32_t)(int32_t)job->stored->slope;
    const uint32_t intercept = (uint32_t)(int32_t)job->stored->intercept;
    const int64_t end = task_end(job, task);
    for (int64_t at = task * TASK_VOXELS; at < end; at++)
        to[at] = (uint16_t)(from[at] * slope + intercept);
}

static unsigned store_integers(const vh_value_pass *job, int64_t first, const double *values,
                               int count) {
    VH_FOR_TYPE(job->image->type, T, {
        T *restrict to = (T *)job->image->data + first;
        for (int at = 0; at < count; at++)
            to[at] = (T)values[at];
    });
    return 0;
}

static vh_type narrowest_type(unsigned too_narrow) {
    for (size_t at = 0; at < VH_COUNT(ranges); at++)
        if (!(too_narrow >> ranges[at].type & 1))
            return ranges[at].type;
    return VH_FLOAT32;
}

/* If no integer type holds the values, the image gets the type float32 and no voxels. */
static vh_status convert_integers(vh_context *context, vh_stored_voxels *stored,
                                  const vh_stored_values *values, vh_image *image) {
    vh_value_pass job = {.stored = values, .image = image, .stop_at = 1U << VH_INT32};
    const bool in_16_bits = is_16_bits_with_whole_scaling(values);
    VH_TRY(in_16_bits ? run_tasks(context, &job, find_range_16)
                      : vh_visit_values(context, &job, find_range));
    stored->too_narrow |= job.found;
    image->type = narrowest_type(stored->too_narrow);
    if (image->type == VH_FLOAT32)
        return VH_OK;
    VH_TRY(vh_image_allocate(context, image, VH_MEMORY_HOST));
    return in_16_bits && vh_type_size(image->type) == 2
               ? run_tasks(context, &job, store_16)
               : vh_visit_values(context, &job, store_integers);
}

static vh_status convert_numbers(vh_context *context, const char *path, vh_stored_voxels *stored,
                                 const void *data, vh_image *image) {
    const vh_stored_values values = {data, stored->type->numbers, 0, stored->slope,
                                     stored->intercept};
    image->type = VH_FLOAT32;
    if (vh_stored_is_integer(&values))
        VH_TRY(convert_integers(context, stored, &values, image));
    return image->data ? VH_OK : vh_convert_to_float32(context, path, stored, &values, image);
}

vh_status vh_convert(vh_context *context, const char *path, vh_stored_voxels *stored,
                     vh_block *block, vh_image *image) {
    vh_status status;
    if (stored->type->is_colour)
        status = vh_convert_to_luma(context, path, stored, block->data, image);
    else if (stored->type->code == DT_FLOAT128 &&
             !vh_float128_to_doubles(block->data, vh_image_voxel_count(image)))
        status = vh_fail_file(context, path,
                              "the float128 voxels are in no known layout, or beyond float64's "
                              "range; save them as float64");
    else
        status = convert_numbers(context, path, stored, block->data, image);
    if (image->unrounded)
        image->unrounded->block = block;
    else
        vh_block_release(block);
    return status;
}

static vh_status check_values(vh_context *context, const vh_stored_values *stored,
                              const vh_datatype **type) {
    if (!stored || (unsigned)stored->type > VH_STORED_FLOAT64)
        return vh_fail(context, VH_ERROR_ARGUMENT, "stored values need a known type");
    *type = vh_datatype_storing(stored->type);
    if (!stored->data || (uintptr_t)stored->data % (*type)->bytes)
        return vh_fail(context, VH_ERROR_ARGUMENT,
                       "the stored values are NULL or not aligned to their type");
    if (stored->slope == 0 || !isfinite(stored->slope) || !isfinite(stored->intercept))
        return vh_fail(context, VH_ERROR_ARGUMENT,
                       "stored values need a finite slope other than 0, and a finite intercept");
    return vh_check_reserved(context, stored->reserved);
}

vh_status vh_image_convert(vh_context *context, const vh_stored_values *stored, bool labels,
                           int rank, const int64_t *size, vh_image **out) {
    if (!out)
        return vh_fail(context, VH_ERROR_ARGUMENT, "`out` must not be NULL");
    vh_stored_voxels voxels = {.labels = labels};
    VH_TRY(check_values(context, stored, &voxels.type));
    voxels.slope = stored->slope;
    voxels.intercept = stored->intercept;
    context->task = "convert";
    vh_image *image;
    VH_TRY(vh_image_create_grid(context, VH_FLOAT32, rank, size, &image));
    const vh_status status = convert_numbers(context, "the array", &voxels, stored->data, image);
    if (status == VH_OK)
        *out = image;
    else
        vh_image_free(image);
    return status;
}

vh_status vh_image_set_stored_values(vh_context *context, vh_image *image,
                                     const vh_stored_values *stored) {
    if (!stored) {
        vh_unrounded_free(image->unrounded);
        image->unrounded = NULL;
        return VH_OK;
    }
    const vh_datatype *type;
    VH_TRY(check_values(context, stored, &type));
    if (image->type != VH_FLOAT32 && image->type != VH_INT32)
        return vh_fail(context, VH_ERROR_ARGUMENT,
                       "only float32 and int32 voxels are rounded from stored values");
    if (image->unrounded && image->unrounded->block &&
        image->unrounded->values.data == stored->data)
        return vh_fail(context, VH_ERROR_ARGUMENT, "these are the image's own stored values");
    const int64_t all = vh_image_voxel_count(image);
    bool lost_digits = image->type == VH_INT32;
    double values[VH_VALUE_BLOCK];
    for (int64_t first = 0; first < all && !lost_digits; first += VH_VALUE_BLOCK) {
        const int count = (int)vh_min(VH_VALUE_BLOCK, all - first);
        vh_stored_load(stored, first, count, values);
        lost_digits = vh_stored_loses_digits(stored, values, count);
    }
    return vh_image_keep_unrounded(context, image, stored, lost_digits);
}
