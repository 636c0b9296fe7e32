/* This smooths the surface that vh_march_cubes has made. */
#ifndef VH_STEPS_MESH_SMOOTHING_H
#define VH_STEPS_MESH_SMOOTHING_H

#include "core/volume.h"
#include "io/mesh/format.h"

/* Smoothing takes about this much more memory for each triangle. */
enum { VH_SMOOTHING_BYTES = 50 };

/* The surface is that of `bits`, and still in voxel indices. */
vh_status vh_smooth_surface(vh_context *context, const vh_bits *bits, int passes,
                            const vh_surface *surface);

#endif
