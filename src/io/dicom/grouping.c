/* Divides frames into stacks, and tells which of these are scans. */
#include "io/dicom/stack.h"

#include "util/elementary.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Scanners round each slice's direction cosines and spacing anew. */
static const double same_cosine = 1e-3, same_spacing = 1e-3;
/* A frame is compared with this many of its series' newest stacks. */
enum { MOST_ORIENTATIONS = 1024 };
/* So many slices with only single images across them are a scan, whatever their description says.
 */
enum { SCAN_SLICES = 16 };
/* The cosine between the normals of a scan and of the picture that shows where it was planned. */
static const double across = 0.7;

static int by_series(const vh_dicom_frame *a, const vh_dicom_frame *b) {
    VH_ORDER_BY(a->file->series_number, b->file->series_number);
    VH_ORDER_BY(a->file->series, b->file->series);
    return 0;
}

/* Compares all that must be exactly equal within a stack. */
static int by_key(const vh_dicom_frame *a, const vh_dicom_frame *b) {
    VH_ORDER_BY(by_series(a, b), 0);
    VH_ORDER_BY(a->kind, b->kind);
    VH_ORDER_BY(a->echo_ms, b->echo_ms);
    VH_ORDER_BY(a->echo_number, b->echo_number);
    VH_ORDER_BY(a->role == VH_DICOM_LOCALIZER, b->role == VH_DICOM_LOCALIZER);
    VH_ORDER_BY(b->is_placed, a->is_placed);
    VH_ORDER_BY(b->file->pixels.rows, a->file->pixels.rows);
    VH_ORDER_BY(b->file->pixels.columns, a->file->pixels.columns);
    VH_ORDER_BY(a->file->pixels.channels, b->file->pixels.channels);
    return 0;
}

static int by_key_and_instance(const void *first, const void *second) {
    const vh_dicom_frame *a = *(vh_dicom_frame *const *)first,
                         *b = *(vh_dicom_frame *const *)second;
    VH_ORDER_BY(by_key(a, b), 0);
    VH_ORDER_BY(a->file->instance_number, b->file->instance_number);
    VH_ORDER_BY(a->number, b->number);
    VH_ORDER_BY(a->file->instance, b->file->instance);
    for (int at = 0; at < 6; at++)
        VH_ORDER_BY(a->axes[at / 3][at % 3], b->axes[at / 3][at % 3]);
    VH_ORDER_BY(a->spacing[0], b->spacing[0]);
    VH_ORDER_BY(a->spacing[1], b->spacing[1]);
    return 0;
}

static bool have_same_plane(const vh_dicom_frame *a, const vh_dicom_frame *b) {
    for (int axis = 0; axis < 2; axis++) {
        if (fabs(a->spacing[axis] - b->spacing[axis]) > same_spacing * a->spacing[axis])
            return false;
        for (int row = 0; row < 3; row++)
            if (fabs(a->axes[axis][row] - b->axes[axis][row]) > same_cosine)
                return false;
    }
    return true;
}

/* Gives each of the sorted frames the number of its stack. Each stack points to its first frame. */
static void assign(vh_dicom_stacks *stacks, vh_dicom_frame **sorted, size_t count, size_t *owners) {
    size_t first_of_key = stacks->count = 0;
    for (size_t at = 0; at < count; at++) {
        if (at > 0 && by_key(sorted[at - 1], sorted[at]) != 0)
            first_of_key = stacks->count;
        size_t owner = stacks->count - vh_min_size(stacks->count - first_of_key, MOST_ORIENTATIONS);
        while (owner < stacks->count && !have_same_plane(stacks->all[owner].frames[0], sorted[at]))
            owner++;
        if (owner == stacks->count)
            stacks->all[stacks->count++].frames = &sorted[at];
        stacks->all[owner].frame_count++;
        owners[at] = owner;
    }
}

static void gather(vh_dicom_stacks *stacks, vh_dicom_frame *const *sorted, size_t count,
                   const size_t *owners) {
    vh_dicom_frame **next = stacks->frames;
    for (vh_dicom_stack *stack = stacks->all; stack < stacks->all + stacks->count; stack++) {
        stack->frames = next;
        next += stack->frame_count;
        stack->frame_count = 0;
    }
    for (size_t at = 0; at < count; at++) {
        vh_dicom_stack *stack = &stacks->all[owners[at]];
        stack->frames[stack->frame_count++] = sorted[at];
    }
}

/* Derived volumes are stored as captures too, but have positions. */
static bool is_no_scan(const vh_dicom_stack *stack) {
    const vh_dicom_frame *frame = stack->frames[0];
    const char *modality = frame->file->modality;
    return frame->role == VH_DICOM_LOCALIZER ||
           (frame->role == VH_DICOM_CAPTURE && (!frame->is_placed || stack->positions == 1)) ||
           strcmp(modality, "SEG") == 0 || strcmp(modality, "RTDOSE") == 0;
}

/* Many localizers do not say so in their Image Type. One is a single image across a scan in its
 * series, or a series in several planes whose description says what it is. */
static void pass_over_localizers(vh_dicom_stack *first, vh_dicom_stack *end) {
    const vh_dicom_stack *deepest = first;
    for (const vh_dicom_stack *stack = first; stack < end; stack++)
        deepest = stack->positions > deepest->positions ? stack : deepest;
    bool has_several_planes = false;
    for (vh_dicom_stack *stack = first; stack < end; stack++) {
        const bool is_across = stack->frames[0]->is_placed && deepest->frames[0]->is_placed &&
                               fabs(vh_dot(stack->normal, deepest->normal)) < across;
        has_several_planes |=
            is_across && (stack->frame_count > 1 || deepest->positions < SCAN_SLICES);
        stack->is_passed_over =
            is_no_scan(stack) || (is_across && stack->frame_count == 1 && deepest->positions > 2);
    }
    for (vh_dicom_stack *stack = first; has_several_planes && stack < end; stack++)
        stack->is_passed_over |= stack->frames[0]->file->names_localizer;
}

static int by_listing(const void *first, const void *second) {
    const vh_dicom_stack *a = first, *b = second;
    VH_ORDER_BY(a->is_passed_over, b->is_passed_over);
    VH_ORDER_BY(a->frames, b->frames);
    return 0;
}

/* If there is no scan, the rest is all that can be meant. */
static void choose_listed(vh_dicom_stacks *stacks) {
    vh_dicom_stack *const all = stacks->all, *const end = all + stacks->count;
    for (vh_dicom_stack *first = all, *next = all; first < end; first = next) {
        while (next < end && by_series(first->frames[0], next->frames[0]) == 0)
            next++;
        pass_over_localizers(first, next);
    }
    qsort(all, stacks->count, sizeof *all, by_listing);
    while (stacks->listed < stacks->count &&
           all[stacks->listed].is_passed_over == all[0].is_passed_over) {
        stacks->has_several_studies |=
            all[stacks->listed].frames[0]->file->study != all[0].frames[0]->file->study;
        stacks->listed++;
    }
}

static void group(const vh_dicom_file *files, size_t count, vh_dicom_frame **sorted, size_t *owners,
                  vh_dicom_stacks *stacks) {
    size_t frames = 0;
    for (const vh_dicom_file *file = files; file < files + count; file++)
        for (int64_t at = 0; at < file->frame_count; at++)
            sorted[frames++] = &file->frames[at];
    qsort(sorted, frames, sizeof(vh_dicom_frame *), by_key_and_instance);
    assign(stacks, sorted, frames, owners);
    gather(stacks, sorted, frames, owners);
    for (size_t at = 0; at < stacks->count; at++)
        vh_dicom_arrange(&stacks->all[at]);
    choose_listed(stacks);
}

vh_status vh_dicom_find_stacks(vh_context *context, const vh_dicom_file *files, size_t count,
                               vh_dicom_stacks *stacks) {
    size_t frames = 0;
    for (size_t at = 0; at < count; at++)
        frames += files[at].frame_count;
    if (frames == 0)
        return VH_OK;
    stacks->frames = calloc(frames, sizeof(vh_dicom_frame *));
    stacks->all = calloc(frames, sizeof *stacks->all);
    vh_dicom_frame **sorted = calloc(frames, sizeof(vh_dicom_frame *));
    size_t *owners = calloc(frames, sizeof *owners);
    const bool has_room = stacks->frames && stacks->all && sorted && owners;
    if (has_room)
        group(files, count, sorted, owners, stacks);
    free(sorted);
    free(owners);
    return has_room ? VH_OK : vh_fail_memory(context);
}

void vh_dicom_stacks_free(vh_dicom_stacks *stacks) {
    free(stacks->frames);
    free(stacks->all);
}
