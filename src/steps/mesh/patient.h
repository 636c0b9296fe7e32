/* These functions take a surface from voxel indices to millimetres, and measure it there. */
#ifndef VH_STEPS_MESH_PATIENT_H
#define VH_STEPS_MESH_PATIENT_H

#include "core/image.h"
#include "io/mesh/format.h"

typedef struct vh_surface_size {
    double area_mm2, volume_mm3;
} vh_surface_size;

/* Refuses a grid whose lengths or position are in doubt, or too fine for float32. */
vh_status vh_check_mesh_grid(vh_context *context, const vh_image *grid);

/* Moves a surface whose coordinates count from the voxel `origin` to LPS millimetres. Without a
 * position, they become indices times the spacing. */
vh_status vh_place_surface(vh_context *context, const vh_geometry *geometry,
                           const int64_t origin[3], vh_surface *surface);

vh_status vh_measure_surface(vh_context *context, const vh_surface *surface, vh_surface_size *size);

#endif
