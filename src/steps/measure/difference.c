#include "steps/measure/difference.h"

#include "core/grid.h"
#include "core/memory.h"
#include "core/parallel.h"
#include "core/unrounded.h"
#include "steps/common/moments.h"

enum { TASK_VOXELS = 32 * VH_VALUE_BLOCK };

/* The differences were multiplied by `factor` before they were squared. */
static vh_difference describe(const vh_difference_sums *differences, double factor) {
    vh_difference difference = {(int64_t)differences->differing, NAN, NAN};
    if (differences->finite > 0) {
        difference.max_abs_diff = differences->largest;
        difference.rmse = sqrt((double)differences->squares / (double)differences->finite) / factor;
    }
    return difference;
}

static double factor_for(const vh_difference_sums *differences) {
    return differences->largest > 0 ? fmin(vh_fixed_point_factor(differences->largest), DBL_MAX)
                                    : 1;
}

vh_status vh_find_difference(const vh_job *job, const vh_volume pair[2], vh_difference *difference,
                             uint64_t *both_set) {
    const bool whole = pair[0].type != VH_FLOAT32 && pair[1].type != VH_FLOAT32;
    vh_difference_sums differences;
    VH_TRY(job->backend->sum_differences(job->context, &pair[0], &pair[1], whole, &differences));
    const double factor = whole ? 1 : factor_for(&differences);
    if (!whole && differences.largest > 0)
        VH_TRY(
            job->backend->sum_differences(job->context, &pair[0], &pair[1], factor, &differences));
    *difference = describe(&differences, factor);
    *both_set = differences.both_set;
    return VH_OK;
}

static bool is_plain_float32(const vh_image *image) {
    return image->type == VH_FLOAT32 && !image->unrounded;
}

/* A slope has only float32's digits, so a scaled file equals its own conversion to float32. */
bool vh_needs_stored_values(const vh_image *a, const vh_image *b) {
    return vh_image_lost_digits(a) || vh_image_lost_digits(b) ||
           ((a->unrounded || b->unrounded) && !is_plain_float32(a) && !is_plain_float32(b));
}

typedef struct pair_work {
    const vh_image *a, *b;
    int64_t a_start, b_start; /* the index, in each image, of A's first voxel */
    int64_t b_steps[3];       /* B's stride along each of A's axes */
    double factor;
    vh_difference_sums *differences; /* for each worker */
} pair_work;

/* Adds the pairs from `first` on, up to the end of the row, and returns how many it added. */
static int add_pairs(const pair_work *work, int64_t first, int64_t end,
                     vh_difference_sums *differences) {
    const int64_t nx = work->a->size[0], ny = work->a->size[1], *steps = work->b_steps;
    const int count = (int)vh_min(VH_VALUE_BLOCK, vh_min(end - first, nx - first % nx));
    const int64_t in_b = work->b_start + first % nx * steps[0] + first / nx % ny * steps[1] +
                         first / nx / ny * steps[2];
    double a[VH_VALUE_BLOCK], b[VH_VALUE_BLOCK];
    vh_image_exact_values(work->a, work->a_start + first, count, a);
    const int run = steps[0] == 1 ? count : 1;
    for (int at = 0; at < count; at += run)
        vh_image_exact_values(work->b, in_b + at * steps[0], run, b + at);
    for (int at = 0; at < count; at++)
        vh_difference_sums_add(differences, a[at], b[at], work->factor);
    return count;
}

static void add_task(void *shared, int64_t task, int worker) {
    const pair_work *work = shared;
    const int64_t end = vh_min((task + 1) * TASK_VOXELS, vh_voxels_per_volume(work->a));
    vh_difference_sums differences = VH_EMPTY_DIFFERENCE_SUMS;
    for (int64_t first = task * TASK_VOXELS; first < end;)
        first += add_pairs(work, first, end, &differences);
    vh_difference_sums_join(&work->differences[worker], &differences);
}

static vh_status sum_pairs(vh_context *context, pair_work *work, vh_difference_sums *differences) {
    const int64_t tasks = vh_divide_up(vh_voxels_per_volume(work->a), TASK_VOXELS);
    const int workers = vh_workers(context, tasks);
    const vh_block *mark = context->scratch;
    VH_TRY(vh_scratch(context, VH_MEMORY_HOST, workers * sizeof *work->differences,
                      &work->differences));
    *differences = (vh_difference_sums)VH_EMPTY_DIFFERENCE_SUMS;
    for (int worker = 0; worker < workers; worker++)
        work->differences[worker] = *differences;
    VH_TRY(vh_parallel(context, tasks, add_task, work));
    for (int worker = 0; worker < workers; worker++)
        vh_difference_sums_join(differences, &work->differences[worker]);
    vh_scratch_release(context, mark);
    return VH_OK;
}

static int64_t volume_start(const vh_image *image, int64_t volume) {
    return image->size[3] > 1 ? volume * vh_voxels_per_volume(image) : 0;
}

vh_status vh_find_stored_difference(vh_context *context, const vh_image *a, const vh_image *b,
                                    int64_t volume, vh_difference *difference) {
    vh_index_map map;
    VH_TRY(vh_grid_match(context, a, b, VH_RESAMPLE_REFERENCE, &map));
    pair_work work = {
        .a = a, .b = b, .a_start = volume_start(a, volume), .b_start = volume_start(b, volume)};
    const int64_t strides[3] = {1, b->size[0], b->size[0] * b->size[1]};
    for (int axis = 0; axis < 3; axis++) {
        const int64_t stride = strides[map.from[axis]];
        work.b_steps[axis] = map.flipped[axis] ? -stride : stride;
        work.b_start += map.start[axis] * stride;
    }
    vh_difference_sums differences;
    VH_TRY(sum_pairs(context, &work, &differences));
    work.factor = factor_for(&differences);
    if (differences.largest > 0)
        VH_TRY(sum_pairs(context, &work, &differences));
    *difference = describe(&differences, work.factor);
    return VH_OK;
}
