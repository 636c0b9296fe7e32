/* A sampling says where in the input each voxel of a resampled image lies. */
#ifndef VH_STEPS_GEOMETRY_SAMPLING_H
#define VH_STEPS_GEOMETRY_SAMPLING_H

#include "core/grid.h"
#include "kernels/interpolation.h"

typedef struct vh_sampling {
    int64_t in[3], out[3]; /* the sizes */
    /* The position along an input axis is its row times (x, y, z, 1), over its divisor. Thirds and
     * the like then land exactly on the centres and faces that they should. */
    double rows[3][4], divisors[3];
    double shrinking[3]; /* input voxels along each of their axes for one of the output */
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
/* Returns whether every output lies on a voxel's centre along that input axis. */
bool vh_sampling_hits_centres(const vh_sampling *sampling, int axis);

/* Makes the taps for one input axis of a separable sampling, in scratch memory. */
vh_status vh_sampling_taps(vh_context *context, const vh_sampling *sampling,
                           vh_interpolation interpolation, int axis, vh_axis_taps *taps);
void vh_sampling_matrix(const vh_sampling *sampling, int64_t matrix[3][4]);

#endif
