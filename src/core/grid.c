#include "core/grid.h"

#include "core/geometry.h"
#include "core/grid_advice.h"
#include "util/elementary.h"

#include <inttypes.h>
#include <stdio.h>

static const double tolerance_voxels = 1e-3;

static double distance_mm(const vh_geometry *geometry, const double voxel[3]) {
    const double *spacing = geometry->spacing;
    return vh_norm(voxel[0] * spacing[0], voxel[1] * spacing[1], voxel[2] * spacing[2]);
}

/* The error between two affine maps is greatest at a corner. An imprecise qform may rotate a corner
 * about the first voxel, but it changes no length. */
static bool corners_match(const vh_image *reference, const vh_image *other,
                          const vh_index_map *map) {
    const vh_geometry *ours = &reference->geometry, *theirs = &other->geometry;
    for (int axis = 0; axis < 3; axis++) {
        const int from = map->from[axis];
        const double scale = vh_column_length(theirs, from) / vh_column_length(ours, axis);
        const double steps = (double)vh_max(reference->size[axis], other->size[from]) - 1;
        if (fabs(scale - 1) * steps > 2 * tolerance_voxels)
            return false;
    }
    for (int corner = 0; corner < 8; corner++) {
        double expected[3], in_other[3] = {0}, world[3], found[3];
        for (int axis = 0; axis < 3; axis++) {
            const int64_t index = corner >> axis & 1 ? other->size[map->from[axis]] - 1 : 0;
            in_other[map->from[axis]] = (double)index;
            expected[axis] = (double)(index - map->start[axis]) * (map->flipped[axis] ? -1 : 1);
        }
        vh_voxel_to_world(theirs, in_other, world);
        if (!vh_world_to_voxel(ours, world, found))
            return false;
        const double rotation_mm = ours->angle_error * distance_mm(ours, expected) +
                                   theirs->angle_error * distance_mm(theirs, in_other);
        for (int axis = 0; axis < 3; axis++)
            if (fabs(found[axis] - expected[axis]) >
                tolerance_voxels + rotation_mm / ours->spacing[axis])
                return false;
    }
    return true;
}

static bool sizes_match(const vh_image *reference, const vh_image *other, const vh_index_map *map) {
    for (int axis = 0; axis < 3; axis++)
        if (reference->size[axis] != other->size[map->from[axis]])
            return false;
    return true;
}

bool vh_same_extent(const vh_image *reference, const vh_image *other, const vh_index_map *map) {
    const vh_box whole = vh_whole_box(reference->size), covered = vh_map_preimage(map, other->size);
    return memcmp(&whole, &covered, sizeof whole) == 0;
}

static bool same_affine(const vh_geometry *a, const vh_geometry *b) {
    for (int row = 0; row < 3; row++)
        for (int column = 0; column < 4; column++)
            if (a->affine[row][column] != b->affine[row][column])
                return false;
    return true;
}

static bool are_opposed(const vh_image *a, int axis_of_a, const vh_image *b, int axis_of_b) {
    double product = 0;
    for (int row = 0; row < 3; row++)
        product += a->geometry.affine[row][axis_of_a] * b->geometry.affine[row][axis_of_b];
    return product < 0;
}

/* Tries each permutation, with the first voxel of `other` on the nearest lattice point. */
static bool match_positions(const vh_image *reference, const vh_image *other, vh_index_map *map) {
    static const int orders[6][3] = {{0, 1, 2}, {0, 2, 1}, {1, 0, 2},
                                     {1, 2, 0}, {2, 0, 1}, {2, 1, 0}};
    double world[3], first[3];
    vh_voxel_to_world(&other->geometry, (const double[]){0, 0, 0}, world);
    if (!vh_world_to_voxel(&reference->geometry, world, first) ||
        vh_norm(first[0], first[1], first[2]) > 0x1p48)
        return false;
    for (size_t order = 0; order < VH_COUNT(orders); order++) {
        for (int axis = 0; axis < 3; axis++) {
            map->from[axis] = orders[order][axis];
            map->flipped[axis] = are_opposed(reference, axis, other, map->from[axis]);
            map->start[axis] = llround(first[axis]) * (map->flipped[axis] ? 1 : -1);
        }
        if (corners_match(reference, other, map))
            return true;
    }
    return false;
}

static bool match_grids(const vh_image *reference, const vh_image *other, vh_index_map *map) {
    const vh_geometry *ours = &reference->geometry, *theirs = &other->geometry;
    *map = VH_IDENTITY_MAP;
    for (int axis = 0; axis < 3; axis++)
        map->from[axis] = vh_memory_axis(theirs, vh_index_axis(ours, axis));
    const bool stated = vh_geometry_is_stated(ours) || vh_geometry_is_stated(theirs);
    if (sizes_match(reference, other, map) && (!stated || same_affine(ours, theirs)))
        return true;
    /* An affine that only holds a spacing says nothing about where the voxels are. */
    if (!ours->placed || !theirs->placed)
        return sizes_match(reference, other, map) && corners_match(reference, other, map);
    /* An image of the same size at another position has probably lost its origin, so refuse it. */
    return match_positions(reference, other, map) &&
           (!sizes_match(reference, other, map) || vh_same_extent(reference, other, map));
}

static vh_image former_grid(const vh_image *image) {
    vh_image grid = vh_grid_like(image);
    const vh_former_grid *former = &image->geometry.former;
    if (former->exists) {
        grid.geometry.placed = former->placed;
        memcpy(grid.geometry.affine, former->affine, sizeof former->affine);
    }
    return grid;
}

/* A scan still matches the masks drawn on it after the user overrides its spacing or
 * orientation. */
static bool match_present_or_former(const vh_image *reference, const vh_image *other,
                                    vh_index_map *map) {
    if (!reference->geometry.former.exists && !other->geometry.former.exists)
        return match_grids(reference, other, map);
    const vh_image ours = former_grid(reference), theirs = former_grid(other);
    vh_index_map former;
    const bool matched = match_grids(&ours, &theirs, &former);
    /* Each image is stretched or turned about its own first voxel. If both were, their present
     * origins no longer tell where one lies in the other. */
    const bool both = reference->geometry.former.exists && other->geometry.former.exists;
    const bool former_wins = matched && (both || vh_same_extent(reference, other, &former));
    if (!former_wins && match_grids(reference, other, map) &&
        (!both || vh_same_extent(reference, other, map)))
        return true;
    *map = former;
    return matched;
}

bool vh_is_on_stated_grid(const vh_image *image, const vh_image *other) {
    const vh_former_grid *former = &image->geometry.former;
    if (!former->exists || !former->placed || other->geometry.former.exists)
        return false;
    vh_image stated = vh_grid_like(image);
    const vh_source_box box = vh_source_box_of(image);
    memcpy(stated.size, box.size, sizeof box.size);
    memcpy(stated.geometry.affine, former->stated, sizeof former->stated);
    vh_index_map map;
    return match_grids(&stated, other, &map) && vh_same_extent(&stated, other, &map);
}

/* Undoes the moves of a grid, and gives the map from the original's voxels to the image's. */
static vh_image original_grid(const vh_image *image, vh_index_map *map) {
    vh_image grid = vh_grid_like(image);
    *map = image->geometry.is_moved ? image->geometry.original.map : VH_IDENTITY_MAP;
    if (image->geometry.is_moved)
        vh_grid_move(&grid, &image->geometry.original);
    return grid;
}

/* Images that come from one grid stay matched after a crop, even if they have no position. */
static bool match_originals(const vh_image *reference, const vh_image *other, vh_index_map *map) {
    if (!reference->geometry.is_moved && !other->geometry.is_moved)
        return false;
    vh_index_map to_reference, between, to_other;
    const vh_image ours = original_grid(reference, &to_reference);
    const vh_image theirs = original_grid(other, &to_other);
    if (!match_present_or_former(&ours, &theirs, &between))
        return false;
    const vh_index_map from_reference = vh_map_inverse(&to_reference);
    between = vh_map_compose(&from_reference, &between);
    *map = vh_map_compose(&between, &to_other);
    return true;
}

vh_image vh_grid_as_indexed(const vh_image *image) {
    vh_image grid = vh_grid_like(image);
    grid.geometry.is_moved = false;
    for (int axis = 0; axis < 3; axis++) {
        const int index = vh_index_axis(&image->geometry, axis);
        grid.size[index] = image->size[axis];
        grid.geometry.spacing[index] = image->geometry.spacing[axis];
        grid.geometry.spacing_state[index] = image->geometry.spacing_state[axis];
        grid.geometry.index_shift[index] = 0;
        for (int row = 0; row < 3; row++) {
            grid.geometry.affine[row][index] = image->geometry.affine[row][axis];
            grid.geometry.former.affine[row][index] = image->geometry.former.affine[row][axis];
        }
    }
    return grid;
}

static void describe(const vh_image *stored, char *text, size_t size) {
    const vh_image grid = vh_grid_as_indexed(stored), *image = &grid;
    const double(*a)[4] = image->geometry.affine;
    const int used = snprintf(text, size, "%" PRId64 "x%" PRId64 "x%" PRId64 " with ",
                              image->size[0], image->size[1], image->size[2]);
    if (image->geometry.placed)
        snprintf(text + used, size - used,
                 "affine [%.7g %.7g %.7g %.7g; %.7g %.7g %.7g %.7g; %.7g %.7g %.7g %.7g]", a[0][0],
                 a[0][1], a[0][2], a[0][3], a[1][0], a[1][1], a[1][2], a[1][3], a[2][0], a[2][1],
                 a[2][2], a[2][3]);
    else
        snprintf(text + used, size - used, "spacing %.7g,%.7g,%.7g and no position", a[0][0],
                 a[1][1], a[2][2]);
}

vh_status vh_refuse_grid(vh_context *context, const vh_image *reference, const vh_image *other,
                         const char *fault, const char *advice) {
    char ours[320], theirs[320];
    describe(reference, ours, sizeof ours);
    describe(other, theirs, sizeof theirs);
    return vh_fail(context, VH_ERROR_DATA, "its grid, %s, %s the image's grid, %s; %s", theirs,
                   fault, ours, advice);
}

static vh_status refuse_lattice(vh_context *context, const vh_image *reference,
                                const vh_image *other, vh_remedy remedy) {
    const vh_image ours = former_grid(reference), theirs = former_grid(other);
    char resampling[VH_ADVICE_BYTES];
    vh_advise_resampling(reference, other, remedy, resampling);
    vh_index_map map;
    const char *advice =
        ours.geometry.placed != theirs.geometry.placed ? "keep both as NIfTI, with the same header"
        : ours.geometry.placed && match_positions(&ours, &theirs, &map)
            ? "it may have lost its origin; if both were cut from one scan, first put each back "
              "with `pad --like SCAN`, and if its position is right, use `resample --like SCAN`"
            : resampling;
    return vh_refuse_grid(context, reference, other, "is not", advice);
}

bool vh_grids_match(const vh_image *reference, const vh_image *other, vh_index_map *map) {
    if (match_originals(reference, other, map))
        return true;
    if (!match_present_or_former(reference, other, map))
        return false;
    /* A crop must not let in an image that was refused for a lost origin. */
    const vh_box whole = vh_whole_box(reference->size), covered = vh_map_preimage(map, other->size);
    return !(reference->geometry.is_moved || other->geometry.is_moved) ||
           vh_box_within(&covered, &whole);
}

vh_status vh_grid_match(vh_context *context, const vh_image *reference, const vh_image *other,
                        vh_remedy remedy, vh_index_map *map) {
    return vh_grids_match(reference, other, map)
               ? VH_OK
               : refuse_lattice(context, reference, other, remedy);
}

vh_status vh_require_overlap(vh_context *context, const vh_image *reference, const vh_image *other,
                             const vh_index_map *map) {
    const vh_box whole = vh_whole_box(reference->size), covered = vh_map_preimage(map, other->size);
    if (reference->is_provisional || other->is_provisional || vh_boxes_overlap(&whole, &covered))
        return VH_OK;
    return vh_refuse_grid(context, reference, other, "lies wholly outside",
                          "check that both come from the same scan");
}

vh_status vh_require_cover(vh_context *context, const vh_image *reference, const vh_image *other,
                           const vh_index_map *map, const vh_box *needed) {
    const vh_box covered = vh_map_preimage(map, other->size);
    if (vh_box_within(needed, &covered))
        return VH_OK;
    return vh_refuse_grid(context, reference, other, "lacks values that are needed on",
                          "take the values from an image that covers it, such as the whole scan");
}
