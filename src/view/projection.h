/* Projects a scene along each of its grid's axes. */
#ifndef VH_VIEW_PROJECTION_H
#define VH_VIEW_PROJECTION_H

#include "view/counts.h"

/* Each array is in scratch memory, and holds the three projections one after another, in rows as
 * they are drawn. It is NULL if the scene has nothing for it. */
typedef struct vh_projections {
    int64_t start[3]; /* of the projection through each of the frame's axes */
    int64_t count;
    float *greatest[2]; /* of the image and of a second row; NaN only if all on the ray are */
    double *marks;      /* the greatest difference, or the label with the fewest voxels */
} vh_projections;

vh_status vh_project(vh_context *context, const vh_scene *scene, const vh_counts *counts,
                     vh_projections *out);

/* Works like vh_choose_windows, on the projected values. */
vh_status vh_choose_projection_windows(vh_context *context, const vh_scene *scene,
                                       const vh_projections *projections,
                                       vh_grey_window windows[2]);

#endif
