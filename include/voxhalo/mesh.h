/* This step writes the surface of a mask as triangles. docs/meshes.md describes the result. */
#ifndef VOXHALO_MESH_H
#define VOXHALO_MESH_H

#include "voxhalo/image.h"

VH_BEGIN_C

typedef struct vh_mesh_options {
    size_t struct_size;
    int32_t smooth;   /* passes of smoothing; 0 for none */
    int32_t reserved; /* leave 0 */
} vh_mesh_options;

/* clang-format off */
#define VH_MESH_OPTIONS {sizeof(vh_mesh_options), 0, 0}
/* clang-format on */

/* Writes the closed surface of a mask, in either memory, as binary STL or PLY in LPS millimetres.
 * `path` ends with .stl or .ply. With {label} in its name, the image holds labels, and each gets a
 * file. Files appear whole and together, or not at all. `options` may be NULL. An empty mask and
 * several volumes are VH_ERROR_DATA. Results, summed over the files: "triangles", "area_mm2" and
 * "volume_ml". */
VH_API vh_status vh_mesh(vh_context *context, const vh_image *mask, const char *path,
                         const vh_mesh_options *options);

VH_END_C
#endif
