/* These functions change a grid, and keep its voxels where they were in the patient. */
#ifndef VH_CORE_GRID_CHANGE_H
#define VH_CORE_GRID_CHANGE_H

#include "core/image.h"

/* Resizes a grid and updates its affine so that each voxel keeps its position. It does not update
 * the NIfTI header, so steps use vh_change_grid (engine/step.h) for their results. */
void vh_grid_move(vh_image *grid, const vh_grid_change *change);

/* This describes a grid on another lattice, in terms of the present one. */
typedef struct vh_lattice_change {
    double matrix[3][4]; /* from the new voxels to the old ones */
    int64_t size[3];
    double spacing[3];
    bool straightens; /* the old grid is sheared, and the new one is not */
} vh_lattice_change;

/* Does the same for another lattice. Steps use vh_change_lattice (engine/step.h). */
void vh_grid_transform(vh_image *grid, const vh_lattice_change *change);
/* Returns where a grid without a position lies in the one that steps have made it from. */
vh_source_box vh_source_box_of(const vh_image *grid);

#endif
