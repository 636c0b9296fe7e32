/* Puts the frames of a stack in order by their positions, and checks that these make a grid. */
#include "io/dicom/stack.h"

#include "util/elementary.h"

#include <math.h>
#include <stdlib.h>

/* Some scanners round positions to this many millimetres. */
static const double coarsest_rounding = 0.1 + 1e-6;

static double pixel_mm(const vh_dicom_frame *frame) {
    return frame->spacing[0] > 0 ? fmin(frame->spacing[0], frame->spacing[1]) : 1;
}

typedef int (*frame_order)(const vh_dicom_frame *a, const vh_dicom_frame *b);

static int by_position(const vh_dicom_frame *a, const vh_dicom_frame *b) {
    VH_ORDER_BY(a->along, b->along);
    return 0;
}

static int by_uid(const vh_dicom_frame *a, const vh_dicom_frame *b) {
    VH_ORDER_BY(a->file->instance, b->file->instance);
    VH_ORDER_BY(a->number, b->number);
    return 0;
}

static int by_instance_number(const vh_dicom_frame *a, const vh_dicom_frame *b) {
    VH_ORDER_BY(a->temporal_position, b->temporal_position);
    VH_ORDER_BY(a->file->instance_number, b->file->instance_number);
    VH_ORDER_BY(a->number, b->number);
    return 0;
}

static int by_acquisition(const vh_dicom_frame *a, const vh_dicom_frame *b) {
    VH_ORDER_BY(a->temporal_position, b->temporal_position);
    for (size_t at = 0; at < VH_COUNT(a->file->acquisition); at++)
        VH_ORDER_BY(a->file->acquisition[at], b->file->acquisition[at]);
    return by_instance_number(a, b);
}

static int by_uid_and_position(const vh_dicom_frame *a, const vh_dicom_frame *b) {
    VH_ORDER_BY(by_uid(a, b), 0);
    return by_position(a, b);
}

static int by_uid_position_and_time(const vh_dicom_frame *a, const vh_dicom_frame *b) {
    VH_ORDER_BY(by_uid_and_position(a, b), 0);
    return by_acquisition(a, b);
}

/* Ties do not depend on the order of the files. Of two copies, a sound one comes first. */
static int compare(const void *first, const void *second, void *order) {
    const vh_dicom_frame *a = *(vh_dicom_frame *const *)first,
                         *b = *(vh_dicom_frame *const *)second;
    const int result = (*(frame_order *)order)(a, b);
    VH_ORDER_BY(result, 0);
    VH_ORDER_BY(by_uid(a, b), 0);
    VH_ORDER_BY(a->file->problem != NULL, b->file->problem != NULL);
    VH_ORDER_BY(a->file->instance_number, b->file->instance_number);
    VH_ORDER_BY(b->bytes, a->bytes);
    return 0;
}

/* Returns true if the order leaves some frames tied. */
static bool sort(vh_dicom_frame **frames, int64_t count, frame_order order) {
    qsort_r(frames, count, sizeof(vh_dicom_frame *), compare, &order);
    for (int64_t at = 1; at < count; at++)
        if (order(frames[at - 1], frames[at]) == 0)
            return true;
    return false;
}

static bool has_a_uid_at_several_positions(const vh_dicom_stack *stack) {
    vh_dicom_frame **frames = stack->frames;
    sort(frames, stack->frame_count, by_uid);
    for (int64_t at = 1; at < stack->frame_count; at++)
        if (by_uid(frames[at - 1], frames[at]) == 0 && frames[at - 1]->along != frames[at]->along)
            return true;
    return false;
}

/* Some anonymisers give all images one UID, or none. Then a copy must agree in all else too. */
static void drop_copies(vh_dicom_stack *stack) {
    vh_dicom_frame **frames = stack->frames;
    const frame_order order =
        has_a_uid_at_several_positions(stack) ? by_uid_position_and_time : by_uid_and_position;
    sort(frames, stack->frame_count, order);
    int64_t kept = 1;
    for (int64_t at = 1; at < stack->frame_count; at++)
        if (frames[at]->file->instance == 0 || order(frames[kept - 1], frames[at]) != 0)
            frames[kept++] = frames[at];
    stack->frame_count = kept;
}

/* Gives frames that only rounding tells apart exactly the same `along`. */
static void join_positions(const vh_dicom_stack *stack) {
    const double same_mm = fmin(0.01, 0.05 * pixel_mm(stack->frames[0]));
    sort(stack->frames, stack->frame_count, by_position);
    for (int64_t at = 1; at < stack->frame_count; at++)
        if (stack->frames[at]->along - stack->frames[at - 1]->along <= same_mm)
            stack->frames[at]->along = stack->frames[at - 1]->along;
}

int64_t vh_dicom_next_position(const vh_dicom_stack *stack, int64_t frame) {
    int64_t next = frame + 1;
    while (next < stack->frame_count && stack->frames[next]->along == stack->frames[frame]->along)
        next++;
    return next;
}

/* Instance numbers that start again with each acquisition would mix the volumes. */
static vh_dicom_flaw order_frames(vh_dicom_stack *stack) {
    const frame_order by_time = sort(stack->frames, stack->frame_count, by_instance_number)
                                    ? by_acquisition
                                    : by_instance_number;
    sort(stack->frames, stack->frame_count, by_position);
    bool has_ties = false;
    int64_t most = 0, singles = 0;
    stack->repeats = stack->frame_count;
    for (int64_t at = 0, next; at < stack->frame_count; at = next) {
        next = vh_dicom_next_position(stack, at);
        has_ties |= sort(stack->frames + at, next - at, by_time);
        stack->positions++;
        stack->repeats = vh_min(stack->repeats, next - at);
        most = vh_max(most, next - at);
        singles += next - at == 1;
    }
    if (most == stack->repeats)
        return has_ties && stack->positions > 1 ? VH_DICOM_UNTIMED : VH_DICOM_SOUND;
    return 2 * singles > stack->positions ? VH_DICOM_OVERLAP : VH_DICOM_RAGGED;
}

/* The step comes from the two ends, so that the rounding of positions does not add up. */
static vh_dicom_flaw measure_step(vh_dicom_stack *stack) {
    const vh_dicom_frame *first = stack->frames[0], *last = stack->frames[stack->frame_count - 1];
    const double steps = (double)vh_max(1, stack->positions - 1);
    const double gap = (last->along - first->along) / steps;
    for (int row = 0; row < 3 && stack->positions > 1; row++)
        stack->step[row] = (last->position[row] - first->position[row]) / steps;
    const double allowed = fmin(fmax(0.02 * gap, coarsest_rounding), 0.2 * gap);
    vh_dicom_flaw flaw = VH_DICOM_SOUND;
    for (int64_t at = 0, k = 0; at < stack->frame_count; at++) {
        const vh_dicom_frame *frame = stack->frames[at];
        k += at > 0 && frame->along != stack->frames[at - 1]->along;
        const double along = frame->along - first->along;
        double off[3];
        for (int row = 0; row < 3; row++)
            off[row] = frame->position[row] - first->position[row] -
                       (gap > 0 ? along / gap * stack->step[row] : 0);
        if (vh_norm(off[0], off[1], off[2]) > pixel_mm(first) / 2)
            return VH_DICOM_SCATTERED;
        if (fabs(along - (double)k * gap) > allowed)
            flaw = VH_DICOM_UNEVEN;
    }
    return flaw;
}

static void find_normal(vh_dicom_stack *stack) {
    const vh_dicom_frame *frame = stack->frames[0];
    vh_cross(frame->axes[0], frame->axes[1], stack->normal);
    vh_make_unit(stack->normal);
}

/* Without positions, the frames of one file are its slices. */
void vh_dicom_arrange(vh_dicom_stack *stack) {
    const bool is_placed = stack->frames[0]->is_placed;
    if (is_placed)
        find_normal(stack);
    for (int64_t at = 0; at < stack->frame_count; at++) {
        vh_dicom_frame *frame = stack->frames[at];
        frame->along = is_placed ? vh_dot(frame->position, stack->normal) : (double)frame->number;
    }
    join_positions(stack);
    drop_copies(stack);
    const vh_dicom_flaw in_counts = order_frames(stack);
    const vh_dicom_flaw in_places = is_placed ? measure_step(stack) : VH_DICOM_SOUND;
    stack->is_even = in_places == VH_DICOM_SOUND;
    stack->flaw = in_counts > in_places ? in_counts : in_places;
    if (!is_placed && stack->positions < stack->frame_count)
        stack->flaw = VH_DICOM_UNORDERED;
    for (int64_t at = 0; at < stack->frame_count && !stack->unreadable; at++)
        if (stack->frames[at]->file->problem)
            stack->unreadable = stack->frames[at]->file;
}
