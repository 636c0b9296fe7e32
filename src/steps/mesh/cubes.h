/* Marching cubes on a bit mask. A vertex lies midway between the centres of a set voxel and an
 * unset neighbour. */
#ifndef VH_STEPS_MESH_CUBES_H
#define VH_STEPS_MESH_CUBES_H

#include "core/volume.h"
#include "io/mesh/format.h"

/* Makes the surface in host scratch memory, with voxel indices as its coordinates. No bit on the
 * outer faces may be set. It refuses a surface that is too large for the format, or for the memory
 * if each triangle is to take `extra_bytes` more. */
vh_status vh_march_cubes(vh_context *context, const vh_bits *bits, const vh_mesh_format *format,
                         int extra_bytes, vh_surface *surface);

#endif
