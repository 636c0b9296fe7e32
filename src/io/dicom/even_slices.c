/* Interpolates evenly spaced slices from the first position of a stack to its last. */
#include "core/parallel.h"
#include "core/unrounded.h"
#include "io/dicom/values.h"

#include <inttypes.h>
#include <stdlib.h>

/* The result may have this many times as many slices as there are. */
enum { MOST_GROWTH = 100 };
/* A slice this near to a stored one, as a part of the gap, is that one. Positions are rounded. */
static const double same_place = 0.005;

static int ascending(const void *first, const void *second) {
    VH_ORDER_BY(*(const double *)first, *(const double *)second);
    return 0;
}

/* Returns a new array of each position's distance from the first, or NULL. */
static double *list_positions(const vh_dicom_stack *stack) {
    double *positions = calloc(stack->positions, sizeof *positions);
    for (int64_t k = 0, at = 0; positions && k < stack->positions;
         k++, at = vh_dicom_next_position(stack, at))
        positions[k] = stack->frames[at]->along - stack->frames[0]->along;
    return positions;
}

/* With the median gap, missing slices come back in their places, and the others stay. */
vh_status vh_dicom_count_even_slices(const vh_reading *reading, const vh_dicom_stack *stack,
                                     int64_t *count) {
    double *gaps = list_positions(stack);
    if (!gaps)
        return vh_fail_memory(reading->context);
    const int64_t gap_count = stack->positions - 1;
    const double length = gaps[gap_count];
    for (int64_t k = 0; k < gap_count; k++)
        gaps[k] = gaps[k + 1] - gaps[k];
    qsort(gaps, gap_count, sizeof *gaps, ascending);
    /* Each gap is counted alone, so that the rounding of the median does not add up. */
    const double median = gaps[(gap_count - 1) / 2];
    double steps = 0;
    bool are_multiples = true;
    for (int64_t k = 0; k < gap_count; k++) {
        steps += round(gaps[k] / median);
        are_multiples &= fabs(gaps[k] / median - round(gaps[k] / median)) < 0.2;
    }
    free(gaps);
    steps = are_multiples ? steps : round(length / median);
    if (steps > MOST_GROWTH * (double)stack->positions)
        return vh_fail_file(reading->context, reading->path,
                            "--even-slices would make %.0f slices from %" PRId64
                            "; keep each part of the series in a folder of its own",
                            steps + 1, stack->positions);
    *count = (int64_t)steps + 1;
    return VH_OK;
}

typedef struct interpolation {
    const vh_image *from;
    vh_image *to;
    const double *positions;
    bool takes_nearest;
} interpolation;

/* Returns the slice before the place, and gives the weight of the one after it. */
static int64_t locate(const interpolation *work, int64_t k, double *weight) {
    const double *positions = work->positions;
    int64_t below = 0, above = work->from->size[2] - 1;
    const double place = positions[above] * (double)k / (double)(work->to->size[2] - 1);
    while (above - below > 1) {
        const int64_t middle = (below + above) / 2;
        *(positions[middle] <= place ? &below : &above) = middle;
    }
    *weight = (place - positions[below]) / (positions[above] - positions[below]);
    if (work->takes_nearest || fabs(*weight - round(*weight)) < same_place)
        *weight = round(*weight);
    return below;
}

static void interpolate_slice(void *shared, int64_t slice, int worker) {
    const interpolation *work = shared;
    const int64_t pixels = work->to->size[0] * work->to->size[1], slices = work->to->size[2];
    double weight, below[VH_VALUE_BLOCK], above[VH_VALUE_BLOCK];
    const int64_t source =
        (slice / slices * work->from->size[2] + locate(work, slice % slices, &weight)) * pixels;
    float *to = (float *)work->to->data + slice * pixels;
    for (int64_t first = 0; first < pixels; first += VH_VALUE_BLOCK) {
        const int count = (int)vh_min(VH_VALUE_BLOCK, pixels - first);
        vh_image_exact_values(work->from, source + first + (weight == 1) * pixels, count, below);
        vh_image_exact_values(work->from, source + first + (weight > 0) * pixels, count, above);
        for (int at = 0; at < count; at++)
            to[first + at] = (float)(below[at] + weight * (above[at] - below[at]));
    }
}

vh_status vh_dicom_interpolate(const vh_reading *reading, const vh_dicom_stack *stack,
                               const vh_image *uneven, vh_image *even) {
    vh_context *context = reading->context;
    VH_TRY(vh_image_allocate(context, even, VH_MEMORY_HOST));
    double *positions = list_positions(stack);
    if (!positions)
        return vh_fail_memory(context);
    interpolation work = {uneven, even, positions, reading->options.labels};
    const vh_status status =
        vh_parallel(context, even->size[2] * even->size[3], interpolate_slice, &work);
    free(positions);
    return status;
}
