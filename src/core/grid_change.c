#include "core/grid_change.h"

#include "core/geometry.h"

void vh_grid_move(vh_image *grid, const vh_grid_change *change) {
    vh_geometry *geometry = &grid->geometry;
    const vh_geometry before = *geometry;
    const vh_index_map *map = &change->map;
    if (before.placed)
        vh_move_affine(geometry->affine, map);
    if (before.former.placed)
        vh_move_affine(geometry->former.affine, map);
    if (!before.is_moved)
        geometry->original =
            (vh_grid_change){VH_IDENTITY_MAP, {grid->size[0], grid->size[1], grid->size[2]}};
    const vh_index_map back = vh_map_inverse(map);
    geometry->original.map = vh_map_compose(&geometry->original.map, &back);
    geometry->is_moved = true;
    memset(geometry->path, 0, sizeof geometry->path);
    for (int axis = 0; axis < 3; axis++) {
        grid->size[axis] = change->size[axis];
        geometry->spacing[axis] = before.spacing[map->from[axis]];
        geometry->spacing_state[axis] = before.spacing_state[map->from[axis]];
        geometry->pixdim[axis] = before.pixdim[map->from[axis]];
    }
}

vh_source_box vh_source_box_of(const vh_image *grid) {
    const vh_geometry *geometry = &grid->geometry;
    vh_source_box box = geometry->source;
    for (int axis = 0; axis < 3; axis++) {
        const int64_t size = geometry->is_moved ? geometry->original.size[axis] : grid->size[axis];
        const int64_t start = geometry->is_moved ? -geometry->original.map.start[axis] : 0;
        const double voxel = geometry->is_resampled ? box.length[axis] / (double)size : 1;
        box.size[axis] = geometry->is_resampled ? box.size[axis] : size;
        box.first[axis] += voxel * (double)start;
        box.length[axis] = voxel * (double)grid->size[axis];
    }
    return box;
}

/* Without a position, an affine holds only the spacing. */
static void transform(bool placed, double affine[3][4], const vh_lattice_change *change) {
    vh_transform_affine(affine, change->matrix);
    for (int row = 0; !placed && row < 3; row++)
        affine[row][3] = 0;
}

void vh_grid_transform(vh_image *grid, const vh_lattice_change *change) {
    vh_geometry *geometry = &grid->geometry;
    vh_source_box box = vh_source_box_of(grid);
    transform(geometry->placed, geometry->affine, change);
    if (geometry->former.exists)
        transform(geometry->former.placed, geometry->former.affine, change);
    for (int axis = 0; axis < 3; axis++) {
        const double *row = change->matrix[axis];
        const double voxel = box.length[axis] / (double)grid->size[axis];
        box.first[axis] += voxel * (row[3] - row[axis] / 2 + 0.5);
        box.length[axis] = voxel * row[axis] * (double)change->size[axis];
        geometry->pixdim[axis] *= change->spacing[axis] / geometry->spacing[axis];
        geometry->spacing[axis] = change->spacing[axis];
        grid->size[axis] = change->size[axis];
    }
    geometry->source = box;
    geometry->is_resampled = true;
    geometry->is_moved = false;
    geometry->forms_differ &= !change->straightens;
    memset(geometry->path, 0, sizeof geometry->path);
}
