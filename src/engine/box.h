/* These keep a step's work on bit masks to the bounding box of one of them. */
#ifndef VH_ENGINE_BOX_H
#define VH_ENGINE_BOX_H

#include "engine/job.h"

typedef struct vh_work_box {
    vh_job job; /* for the work in the box; its input has only a size, unless `is_whole` */
    int64_t first[3];
    unsigned faces; /* the VH_FACE faces that it shares with the image */
    bool is_whole;  /* the box is the image, and nothing is copied */
} vh_work_box;

vh_work_box vh_whole_work_box(const vh_job *job);
/* Finds the box that reaches `margin` voxels beyond the set bits on each side, within the image. It
 * is one voxel for an empty mask, and the whole image if that is little larger. */
vh_status vh_find_work_box(const vh_job *job, const vh_bits *bits, const int64_t margin[3],
                           vh_work_box *box);
/* Does the same for work on components. On a GPU that takes little longer than finding a box, so
 * there it gives the whole image. */
vh_status vh_find_component_box(const vh_job *job, const vh_bits *bits, int64_t margin,
                                vh_work_box *box);

/* Points bits on the image's grid to their part in the box, which is a copy unless the box is
 * whole. */
vh_status vh_enter_box(const vh_work_box *box, vh_bits *bits);
/* Points bits in the box to a mask on the job's grid that is unset around them. */
vh_status vh_leave_box(const vh_job *job, const vh_work_box *box, vh_bits *bits);
/* Writes that mask to `out`, for a box that is not whole. */
vh_status vh_paste_box(const vh_work_box *box, const vh_bits *bits, const vh_bits *out);

#endif
