/* A sampling says where in the input each voxel of a resampled image lies. */
#ifndef VH_STEPS_GEOMETRY_SAMPLING_H
#define VH_STEPS_GEOMETRY_SAMPLING_H

#include "core/grid_change.h"
#include "kernels/interpolation.h"

typedef struct vh_sampling {
    int64_t in[3], out[3]; /* the sizes */
    double rows[3][4];     /* from (x, y, z, 1) of the output to the input's axes */
    double shrinking[3];   /* input voxels along each of their axes for one of the output */
    bool is_separable;
    int follows[3]; /* if so, the output axis that each input axis follows */
} vh_sampling;

/* Removes the rounding errors of headers from the change, so that nearly parallel axes are parallel
 * and nearly coinciding voxels coincide. */
vh_sampling vh_sampling_of(const vh_image *grid, const vh_lattice_change *change);

/* The functions after this one need it to be true. */
bool vh_sampling_is_in_range(const vh_sampling *sampling);
bool vh_sampling_overlaps(const vh_sampling *sampling);
bool vh_sampling_reaches_outside(const vh_sampling *sampling);

/* These give the primitives' forms: of one input axis if it is separable, and of any sampling. */
vh_axis_map vh_sampling_axis(const vh_sampling *sampling, int axis);
void vh_sampling_matrix(const vh_sampling *sampling, int64_t matrix[3][4]);

#endif
