/* These functions dilate a bit mask by a ball, or an ellipsoid, on an image's grid. */
#ifndef VH_STEPS_MASKS_BALL_H
#define VH_STEPS_MASKS_BALL_H

#include "engine/job.h"

/* An offset is in the ball if its length in radii, as a float, is no more than this. The margin
 * covers spacings that a file has rounded, so that 3 voxels of 0.1 mm are within 0.3 mm. */
#define VH_BALL_RADIUS (1 + FLT_EPSILON)

typedef struct vh_ball_shape {
    double step[3];   /* a voxel's length in radii along each axis */
    double cosine[3]; /* of the angle between the other two axes */
    bool is_sheared;  /* some cosine is not 0 */
    int64_t reach[3]; /* no offset in the ball is longer along that axis */
} vh_ball_shape;

vh_ball_shape vh_ball_shape_of(const vh_length radius[3], const vh_image *grid);

/* The most rows in the bounding box of a ball whose rows are all visited. It keeps y and z within
 * the 16 bits of a vh_ball_span. */
enum { VH_MAX_BALL_ROWS = 1 << 16 };

/* Clips the ball's reach to an image's size, and returns the number of rows in its bounding box. */
double vh_clip_ball(const vh_ball_shape *ball, const int64_t size[3], int64_t reach[3]);
/* Finds the ball's offsets in the row (y, z), up to `reach` along x. Returns false for none. */
bool vh_ball_chord(const vh_ball_shape *ball, int64_t reach, int64_t y, int64_t z, vh_chord *chord);

/* Sets the plan's cost and memory for one dilation, or refuses a grid that is too large. */
vh_status vh_plan_dilation(vh_context *context, const vh_ball_shape *ball, const vh_image *grid,
                           vh_plan *plan);

/* Dilates `bits`, which have the size of the job's input. It points them to the result, and
 * changes none of the given words. */
vh_status vh_job_dilate(const vh_job *job, const vh_ball_shape *ball, vh_bits *bits);
/* Does the same for an erosion. The voxels beyond the image count as set. */
vh_status vh_job_erode(const vh_job *job, const vh_ball_shape *ball, vh_bits *bits);

/* This is the method of vh_job_dilate on a sheared grid. On a straight one, it takes the balls that
 * fit a vh_ball. */
vh_status vh_job_dilate_by_rows(const vh_job *job, const vh_ball_shape *ball, vh_bits *bits);

#endif
