#include "io/convert.h"

#include "core/parallel.h"
#include "core/voxel.h"
#include "io/float128.h"

#include <float.h>
#include <math.h>
#include <nifti1.h>
#include <stdatomic.h>

enum { BLOCK_VOXELS = 2048, TASK_VOXELS = 128 * BLOCK_VOXELS };

/* Doubles hold every integer up to here. */
#define EXACT_IN_DOUBLE 0x1p53

static const vh_stored_type stored_types[] = {
    [VH_UINT8] = {"uint8", DT_UINT8, 1, VH_STORED_INTEGER, VH_UINT8, true},
    [VH_INT16] = {"int16", DT_INT16, 2, VH_STORED_INTEGER, VH_INT16, true},
    [VH_UINT16] = {"uint16", DT_UINT16, 2, VH_STORED_INTEGER, VH_UINT16, true},
    [VH_INT32] = {"int32", DT_INT32, 4, VH_STORED_INTEGER, VH_INT32, true},
    [VH_FLOAT32] = {"float32", DT_FLOAT32, 4, VH_STORED_REAL, VH_FLOAT32, true},
    {"int8", DT_INT8, 1, VH_STORED_INTEGER, VH_INT16, false},
    {"uint32", DT_UINT32, 4, VH_STORED_INTEGER, VH_INT32, false},
    {"int64", DT_INT64, 8, VH_STORED_INTEGER, VH_INT32, false},
    {"uint64", DT_UINT64, 8, VH_STORED_INTEGER, VH_INT32, false},
    {"float64", DT_FLOAT64, 8, VH_STORED_REAL, VH_FLOAT32, false},
    {"float128", DT_FLOAT128, 16, VH_STORED_REAL, VH_FLOAT32, false},
    {"RGB", DT_RGB24, 3, VH_STORED_COLOUR, VH_UINT8, false},
    {"RGBA", DT_RGBA32, 4, VH_STORED_COLOUR, VH_UINT8, false},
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

const vh_stored_type *vh_stored_type_of(int code) {
    for (size_t at = 0; at < VH_COUNT(stored_types); at++)
        if (stored_types[at].code == code)
            return &stored_types[at];
    return NULL;
}

int vh_nifti_code(vh_type type) {
    return stored_types[type].code;
}

typedef struct conversion {
    const vh_stored_voxels *stored;
    vh_image *image;
    int64_t count;
    atomic_uint too_narrow;
    atomic_bool lost_digits;
    atomic_bool coloured;
} conversion;

#define LOAD_CASE(code, T)                              \
    case code:                                          \
        for (int at = 0; at < count; at++)              \
            values[at] = (double)((const T *)from)[at]; \
        break

/* The real values of the block at `first`. Returns how many it has. */
static int load(const conversion *job, int64_t first, double values[BLOCK_VOXELS]) {
    const vh_stored_voxels *stored = job->stored;
    const int count = (int)vh_min(BLOCK_VOXELS, job->count - first);
    const int64_t bytes = vh_min(stored->type->bytes, sizeof(double));
    const void *from = (const char *)stored->data + first * bytes;
    switch (stored->type->code) {
        LOAD_CASE(DT_INT8, int8_t);
        LOAD_CASE(DT_UINT8, uint8_t);
        LOAD_CASE(DT_INT16, int16_t);
        LOAD_CASE(DT_UINT16, uint16_t);
        LOAD_CASE(DT_INT32, int32_t);
        LOAD_CASE(DT_UINT32, uint32_t);
        LOAD_CASE(DT_INT64, int64_t);
        LOAD_CASE(DT_UINT64, uint64_t);
        LOAD_CASE(DT_FLOAT32, float);
    default: /* float128 has been packed as doubles. */
        LOAD_CASE(DT_FLOAT64, double);
    }
    if (stored->slope != 1 || stored->intercept != 0)
        for (int at = 0; at < count; at++)
            values[at] = values[at] * stored->slope + stored->intercept;
    return count;
}

static int64_t task_end(const conversion *job, int64_t task) {
    return vh_min((task + 1) * TASK_VOXELS, job->count);
}

static void rule_out_types(conversion *job, double least, double greatest, bool whole) {
    for (size_t at = 0; at < VH_COUNT(ranges); at++)
        if (!whole || least < ranges[at].least || greatest > ranges[at].greatest)
            job->too_narrow |= 1U << ranges[at].type;
}

static bool has_whole_scaling(const vh_stored_voxels *stored) {
    return stored->slope == trunc(stored->slope) && stored->intercept == trunc(stored->intercept);
}

static void survey_integers(void *shared, int64_t task, int worker) {
    conversion *job = shared;
    const bool whole_scaling = has_whole_scaling(job->stored);
    double values[BLOCK_VOXELS];
    double least = INFINITY;
    double greatest = -INFINITY;
    bool whole = true;
    for (int64_t first = task * TASK_VOXELS; first < task_end(job, task) && whole;
         first += BLOCK_VOXELS) {
        const int count = load(job, first, values);
        for (int at = 0; at < count; at++) {
            least = values[at] < least ? values[at] : least;
            greatest = values[at] > greatest ? values[at] : greatest;
        }
        for (int at = 0; at < count && whole && !whole_scaling; at++)
            whole = values[at] == trunc(values[at]);
    }
    rule_out_types(job, least, greatest, whole);
}

/* As most CT is stored. It needs no doubles, which take twenty times as long. */
static bool is_wholly_scaled_16(const vh_stored_voxels *stored) {
    return stored->type->bytes == 2 && has_whole_scaling(stored) &&
           fmax(fabs(stored->slope), fabs(stored->intercept)) <= INT32_MAX;
}

static void survey_16(void *shared, int64_t task, int worker) {
    conversion *job = shared;
    const vh_stored_voxels *stored = job->stored;
    const uint16_t *from = stored->data;
    const int bias = stored->type->code == DT_UINT16 ? 32768 : 0;
    const int64_t end = task_end(job, task);
    int16_t least = INT16_MAX, greatest = INT16_MIN;
    for (int64_t at = task * TASK_VOXELS; at < end; at++) {
        const int16_t value = (int16_t)(from[at] - bias);
        least = (int16_t)(value < least ? value : least);
        greatest = (int16_t)(value > greatest ? value : greatest);
    }
    const double one_end = (least + bias) * stored->slope + stored->intercept;
    const double other_end = (greatest + bias) * stored->slope + stored->intercept;
    rule_out_types(job, fmin(one_end, other_end), fmax(one_end, other_end), true);
}

/* The results fit 16 bits, so wrapping on the way does no harm. */
static void store_16(void *shared, int64_t task, int worker) {
    const conversion *job = shared;
    const uint16_t *restrict from = job->stored->data;
    uint16_t *restrict to = job->image->data;
    const uint32_t slope = (uint32_t)(int32_t)job->stored->slope;
    const uint32_t intercept = (uint32_t)(int32_t)job->stored->intercept;
    const int64_t end = task_end(job, task);
    for (int64_t at = task * TASK_VOXELS; at < end; at++)
        to[at] = (uint16_t)(from[at] * slope + intercept);
}

/* Rounding a product loses nothing that the file had, unless it merges two stored numbers. */
static bool loses_digits(const vh_stored_voxels *stored, const double *values, int count) {
    double allowed = stored->type->code == DT_FLOAT32 ? DBL_MAX : 0;
    const bool integers = stored->type->kind == VH_STORED_INTEGER;
    if (integers)
        allowed = nextafter(fabs(stored->slope) / 2, 0);
    const double largest = integers ? EXACT_IN_DOUBLE * fabs(stored->slope) : INFINITY;
    for (int at = 0; at < count; at++)
        if (fabs((float)values[at] - values[at]) > allowed || fabs(values[at]) > largest)
            return true;
    return false;
}

static void store_values(void *shared, int64_t task, int worker) {
    conversion *job = shared;
    double values[BLOCK_VOXELS];
    for (int64_t first = task * TASK_VOXELS; first < task_end(job, task); first += BLOCK_VOXELS) {
        const int count = load(job, first, values);
        VH_FOR_TYPE(job->image->type, T, {
            T *to = (T *)job->image->data + first;
            for (int at = 0; at < count; at++)
                to[at] = (T)values[at];
        });
        if (job->image->type == VH_FLOAT32 && !job->lost_digits &&
            loses_digits(job->stored, values, count))
            job->lost_digits = true;
    }
}

static void store_luma(void *shared, int64_t task, int worker) {
    conversion *job = shared;
    uint8_t *to = job->image->data;
    const uint8_t *from = job->stored->data;
    const int channels = job->stored->type->bytes;
    const int64_t end = task_end(job, task);
    bool coloured = false;
    for (int64_t at = task * TASK_VOXELS; at < end; at++) {
        const uint8_t *rgb = from + at * channels;
        to[at] = (uint8_t)vh_luma(rgb[0], rgb[1], rgb[2]);
        coloured |= rgb[0] != rgb[1] || rgb[1] != rgb[2];
    }
    if (coloured)
        job->coloured = true;
}

static vh_type narrowest_type(unsigned too_narrow) {
    for (size_t at = 0; at < VH_COUNT(ranges); at++)
        if (!(too_narrow >> ranges[at].type & 1))
            return ranges[at].type;
    return VH_FLOAT32;
}

vh_status vh_convert(vh_context *context, const char *path, vh_stored_voxels *stored,
                     vh_image *image) {
    conversion job = {.stored = stored, .image = image, .count = vh_image_voxel_count(image)};
    const int64_t tasks = vh_divide_up(job.count, TASK_VOXELS);
    const vh_stored_kind kind = stored->type->kind;
    vh_task_fn store = kind == VH_STORED_COLOUR ? store_luma : store_values;
    image->type = stored->type->working;
    if (stored->type->code == DT_FLOAT128 && !vh_float128_to_doubles(stored->data, job.count))
        return vh_fail_file(context, path,
                            "the float128 voxels are in no known layout, or beyond float64's "
                            "range; save them as float64");
    if (kind == VH_STORED_INTEGER) {
        const bool in_16_bits = is_wholly_scaled_16(stored);
        VH_TRY(vh_parallel(context, tasks, in_16_bits ? survey_16 : survey_integers, &job));
        stored->too_narrow |= job.too_narrow;
        image->type = narrowest_type(stored->too_narrow);
        if (in_16_bits && vh_type_size(image->type) == 2)
            store = store_16;
    }
    VH_TRY(vh_image_allocate(context, image, VH_MEMORY_HOST));
    VH_TRY(vh_parallel(context, tasks, store, &job));
    if (job.coloured)
        vh_note(context, VH_COLOUR_NOTE, path);
    if (job.lost_digits)
        vh_note(context, "%s: %s values lose digits as float32, which keeps about 7", path,
                stored->type->name);
    return VH_OK;
}
