/* A stack is the frames that make one image: those of one series, size, orientation, echo and kind.
 * Users know it as a series. */
#ifndef VH_IO_DICOM_STACK_H
#define VH_IO_DICOM_STACK_H

#include "io/dicom/file.h"

/* What keeps a stack's frames from being the slices of a grid. */
typedef enum vh_dicom_flaw {
    VH_DICOM_SOUND,
    VH_DICOM_UNEVEN,    /* the gaps between positions differ */
    VH_DICOM_OVERLAP,   /* a few positions have more than one frame */
    VH_DICOM_RAGGED,    /* positions repeat, but not equally often */
    VH_DICOM_UNTIMED,   /* positions repeat, and nothing tells their frames apart */
    VH_DICOM_SCATTERED, /* the positions are not on a line */
    VH_DICOM_UNORDERED  /* several files, without positions */
} vh_dicom_flaw;

typedef struct vh_dicom_stack {
    /* Sorted by position and then by time. If every position has `repeats` frames, slice k of
     * volume v is frames[k * repeats + v]. */
    vh_dicom_frame **frames;
    int64_t frame_count, positions, repeats;
    double normal[3];
    double step[3]; /* in LPS: the mean from one position to the next; 0 if there is only one */
    vh_dicom_flaw flaw;
    const vh_dicom_file *unreadable; /* the first file with a problem, or NULL */
    bool is_even, is_passed_over;
} vh_dicom_stack;

typedef struct vh_dicom_stacks {
    vh_dicom_frame **frames; /* of all stacks */
    vh_dicom_stack *all;     /* those that are listed come first */
    size_t count, listed;
    bool has_several_studies;
} vh_dicom_stacks;

/* Groups the frames. The result does not depend on the order or the names of the files. `stacks`
 * starts as {0}, and must be freed even after a failure. */
vh_status vh_dicom_find_stacks(vh_context *context, const vh_dicom_file *files, size_t count,
                               vh_dicom_stacks *stacks);
void vh_dicom_stacks_free(vh_dicom_stacks *stacks);

/* Sorts the frames of a stack, drops repeated images, and fills in the rest from them. */
void vh_dicom_arrange(vh_dicom_stack *stack);
/* Returns the index of the first frame at the next position, or the count after the last. */
int64_t vh_dicom_next_position(const vh_dicom_stack *stack, int64_t frame);

/* Returns from a comparison function if the two numbers differ. */
#define VH_ORDER_BY(a, b)              \
    do {                               \
        if ((a) != (b))                \
            return (a) > (b) ? 1 : -1; \
    } while (0)

#endif
