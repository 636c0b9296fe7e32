/* Parts of definitions that look beyond one voxel: components, faces, distances and borders. */
#ifndef VH_TESTS_NEIGHBOURS_H
#define VH_TESTS_NEIGHBOURS_H

#include "definitions.h"

typedef struct neighbourhood {
    int count;
    int offsets[26][3];
} neighbourhood;

/* Leaves out those that move along `still_axis`, which may be -1. */
neighbourhood neighbours_of(int connectivity, int still_axis);
/* The index of the voxel at that offset, or -1 outside the image. */
int64_t step_from(const int64_t size[3], const int64_t at[3], const int offset[3]);

/* Replaces labels by the numbers of their components of equal value, and returns the last. */
int64_t number_components(const volume *v, double *voxels, neighbourhood around);
/* Clears all but the components in which `marks` has a non-zero voxel. Returns their size. */
int64_t keep_marked(const volume *v, double *voxels, const double *marks, neighbourhood around);

/* The image's axis that runs most nearly along R (0), A (1) or S (2). Cases are barely tilted. */
int axis_along(const volume *v, int direction);

/* For each axis, whether its first and its last face are meant. */
typedef struct faces {
    bool ends[3][2];
} faces;

faces faces_of(const volume *v, int32_t sides);
bool touches(const volume *v, const faces *meant, int64_t index);

/* The length in the patient of an offset in voxels. */
double millimetres_along(const volume *v, const double offset[3]);
/* Distances to the nearest set or unset voxel, with `units` as the spacing. To be freed. */
double *distances_to(const volume *v, bool set, const double units[3]);

/* For each position from -radius on, the voxel that the border puts there, or -1. To be freed. */
int64_t *extend_axis(int64_t n, int64_t radius, vh_border border);

#endif
