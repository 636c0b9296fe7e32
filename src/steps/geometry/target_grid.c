#include "steps/geometry/target_grid.h"

#include "core/geometry.h"
#include "engine/space.h"

#include <inttypes.h>

/* In voxels: a box that is this much too small still holds a rounded header's image. */
#define ROUNDING_ALLOWED 1e-3

/* Makes `size` voxels span that part of an axis, which begins at an outer face. */
static void span_axis(const vh_image *grid, int axis, double first, double length, int64_t size,
                      vh_lattice_change *change) {
    const double step = length / (double)size;
    change->matrix[axis][axis] = step;
    change->matrix[axis][3] = first + (step - 1) / 2;
    change->size[axis] = size;
    change->spacing[axis] = grid->geometry.spacing[axis] * step;
}

static void to_size(const vh_image *grid, const int64_t indexed[3], vh_lattice_change *change) {
    for (int axis = 0; axis < 3; axis++) {
        const int64_t size = indexed[vh_index_axis(&grid->geometry, axis)];
        span_axis(grid, axis, 0, (double)grid->size[axis], size == VH_NO_INDEX ? 1 : size, change);
    }
}

/* These are the old axes in a frame of perpendicular ones: `along[a][b]` is how many millimetres a
 * voxel along the old axis b advances along the new axis a. */
typedef struct frame {
    double along[3][3];
    int order[3]; /* the first axis keeps its direction, and the second stays in its plane */
} frame;

/* Cholesky's factor of the columns' dot products is what Gram-Schmidt would give. */
static frame straight_frame(const vh_image *grid, bool is_sheared) {
    const vh_geometry *geometry = &grid->geometry;
    frame made = {0};
    for (int turn = 0, count = 0; turn < 6; turn++) {
        const int axis = vh_memory_axis(geometry, turn % 3);
        if ((grid->size[axis] > 1) == (turn < 3))
            made.order[count++] = axis;
    }
    for (int row = 0; row < 3; row++) {
        const int a = made.order[row];
        made.along[a][a] = geometry->spacing[a];
        for (int column = row; is_sheared && column < 3; column++) {
            const int b = made.order[column];
            double product = 0;
            for (int world = 0; world < 3; world++)
                product += geometry->affine[world][a] * geometry->affine[world][b];
            for (int earlier = 0; earlier < row; earlier++)
                product -= made.along[made.order[earlier]][a] * made.along[made.order[earlier]][b];
            made.along[a][b] = column == row ? sqrt(product) : product / made.along[a][a];
        }
    }
    return made;
}

/* An axis of one voxel is left alone, so that a 2D image stays one. */
static void count_voxels(const vh_image *grid, const frame *axes, const vh_length sizes[3],
                         int axis, vh_lattice_change *change) {
    const vh_length asked = sizes[vh_index_axis(&grid->geometry, axis)];
    const double own = axes->along[axis][axis];
    const double spacing = grid->size[axis] == 1        ? own
                           : asked.unit == VH_LENGTH_MM ? asked.value
                                                        : asked.value * own;
    double length = 0;
    for (int old = 0; old < 3; old++)
        length += fabs(axes->along[axis][old]) * (double)grid->size[old];
    const double count =
        change->straightens ? ceil(length / spacing - ROUNDING_ALLOWED) : rint(length / spacing);
    change->size[axis] = (int64_t)fmin(fmax(count, 1), 0x1p62);
    change->spacing[axis] = spacing;
}

static void to_voxel_size(const vh_image *grid, const vh_length sizes[3],
                          vh_lattice_change *change) {
    change->straightens = vh_grid_is_sheared(grid);
    const frame axes = straight_frame(grid, change->straightens);
    for (int axis = 0; axis < 3; axis++)
        count_voxels(grid, &axes, sizes, axis, change);
    /* The matrix solves along * matrix = diag(spacing), by back substitution. */
    for (int row = 2; row >= 0; row--) {
        const int a = axes.order[row];
        double *entries = change->matrix[a];
        entries[3] = ((double)grid->size[a] - 1) / 2;
        for (int column = 0; column < 3; column++) {
            double rest = column == a ? change->spacing[a] : 0;
            for (int later = row + 1; later < 3; later++)
                rest -=
                    axes.along[a][axes.order[later]] * change->matrix[axes.order[later]][column];
            entries[column] = rest / axes.along[a][a];
            entries[3] -= entries[column] * ((double)change->size[column] - 1) / 2;
        }
    }
}

static void by_affines(const vh_geometry *ours, const vh_geometry *theirs, double matrix[3][4]) {
    vh_geometry axes = *ours;
    for (int row = 0; row < 3; row++)
        axes.affine[row][3] = 0;
    for (int column = 0; column < 4; column++) {
        double world[3], voxel[3] = {NAN, NAN, NAN};
        for (int row = 0; row < 3; row++)
            world[row] = theirs->affine[row][column] - (column == 3 ? ours->affine[row][3] : 0);
        vh_world_to_voxel(&axes, world, voxel);
        for (int row = 0; row < 3; row++)
            matrix[row][column] = voxel[row];
    }
}

static bool has_state(const vh_image *image, vh_spacing_state state) {
    bool found = false;
    for (int axis = 0; axis < 3; axis++)
        found |= image->size[axis] > 1 && image->geometry.spacing_state[axis] == state;
    return found;
}

/* A spacing in doubt puts the positions in doubt, unless both images have it from one scan. A file
 * with no pixdim cannot record that it was resampled, so that doubt is shared only within a chain.
 */
static vh_status require_positions(vh_context *context, const vh_image *grid,
                                   const vh_image *like) {
    const bool in_one_chain = grid->geometry.is_resampled || like->geometry.is_resampled;
    if ((has_state(grid, VH_SPACING_CONFLICT) && has_state(like, VH_SPACING_CONFLICT)) ||
        (has_state(grid, VH_SPACING_MISSING) && has_state(like, VH_SPACING_MISSING) &&
         in_one_chain))
        return VH_OK;
    VH_TRY(vh_require_lengths(context, grid));
    if (!has_state(like, VH_SPACING_CONFLICT) && !has_state(like, VH_SPACING_MISSING))
        return VH_OK;
    return vh_fail(context, VH_ERROR_DATA,
                   "the image of --like gives %s, so its position is in doubt; write a copy with "
                   "the true spacing, by `voxhalo run FILE --spacing X,Y,Z -o COPY`, and use that",
                   has_state(like, VH_SPACING_MISSING)
                       ? "no spacing"
                       : "one spacing in its sform and another in its pixdim");
}

/* --spacing changes only the input. Its file, and a mask drawn on that, are still where the header
 * put them. */
static vh_status by_position(vh_context *context, const vh_image *grid, const vh_image *like,
                             double matrix[3][4]) {
    vh_geometry ours = grid->geometry, theirs = like->geometry;
    if (vh_is_on_stated_grid(grid, like))
        memcpy(ours.affine, ours.former.affine, sizeof ours.affine);
    else if (vh_is_on_stated_grid(like, grid))
        memcpy(theirs.affine, theirs.former.affine, sizeof theirs.affine);
    else
        VH_TRY(require_positions(context, grid, like));
    by_affines(&ours, &theirs, matrix);
    return VH_OK;
}

static int same_axis(const vh_image *grid, const vh_image *like, int axis) {
    return vh_memory_axis(&like->geometry, vh_index_axis(&grid->geometry, axis));
}

/* Two images without a position are matched through the grid that steps have made both from, and
 * otherwise share their outer faces. Returns whether there is such a grid. */
static bool by_faces(const vh_image *grid, const vh_image *like, double matrix[3][4]) {
    const vh_source_box ours = vh_source_box_of(grid), theirs = vh_source_box_of(like);
    bool is_related = true;
    for (int axis = 0; axis < 3; axis++)
        is_related &= ours.size[axis] == theirs.size[same_axis(grid, like, axis)];
    for (int axis = 0; axis < 3; axis++) {
        const int other = same_axis(grid, like, axis);
        const double n = (double)grid->size[axis], scale = n / ours.length[axis];
        const double first = is_related ? (theirs.first[other] - ours.first[axis]) * scale : 0;
        const double length = is_related ? theirs.length[other] * scale : n;
        matrix[axis][other] = length / (double)like->size[other];
        matrix[axis][3] = first + (matrix[axis][other] - 1) / 2;
    }
    return is_related;
}

static bool has_spacing(const vh_image *image) {
    return image->geometry.spacing_state[0] == VH_SPACING_KNOWN;
}

/* Two files that state their lengths must agree on them, to within a voxel. */
static bool may_share_faces(const vh_image *grid, const vh_image *like) {
    const vh_geometry *ours = &grid->geometry, *theirs = &like->geometry;
    bool agree = true;
    for (int axis = 0; axis < 3; axis++)
        agree &= fabs(ours->spacing[axis] * (double)grid->size[axis] -
                      theirs->spacing[axis] * (double)like->size[axis]) <=
                 fmax(ours->spacing[axis], theirs->spacing[axis]);
    return !ours->placed && !theirs->placed &&
           (agree || !ours->has_header || !theirs->has_header || !has_spacing(grid) ||
            !has_spacing(like));
}

static vh_status refuse_like(vh_context *context, const vh_image *grid, const vh_image *like) {
    const vh_image indexed = vh_grid_as_indexed(like);
    const int64_t *size = indexed.size;
    return vh_fail(context, VH_ERROR_DATA,
                   "%s, so nothing says where one lies in the other; if both cover the same field "
                   "of view, give --size %" PRId64 ",%" PRId64 ",%" PRId64 " instead of --like",
                   grid->geometry.placed   ? "the image of --like has no position"
                   : like->geometry.placed ? "the image has no position"
                                           : "the images have no position and differ in length",
                   size[0], size[1], size[2]);
}

static vh_status to_grid(vh_context *context, const vh_image *grid, const vh_image *like,
                         vh_target_grid *target) {
    const vh_geometry *ours = &grid->geometry, *theirs = &like->geometry;
    double(*matrix)[4] = target->change.matrix;
    memcpy(target->change.size, like->size, sizeof target->change.size);
    target->like = like;
    /* Without a position, equal sizes would pass for one grid. */
    if (!ours->placed && !theirs->placed && (ours->is_resampled || theirs->is_resampled) &&
        by_faces(grid, like, matrix))
        return VH_OK;
    memset(matrix, 0, sizeof target->change.matrix);

    vh_index_map map;
    if (vh_grids_match(like, grid, &map)) {
        for (int axis = 0; axis < 3; axis++) {
            matrix[map.from[axis]][axis] = map.flipped[axis] ? -1 : 1;
            matrix[map.from[axis]][3] = (double)map.start[axis];
        }
    } else if (ours->placed && theirs->placed) {
        VH_TRY(by_position(context, grid, like, matrix));
    } else if (!may_share_faces(grid, like)) {
        return refuse_like(context, grid, like);
    } else if (vh_geometry_is_stated(theirs) || (!has_spacing(grid) && !ours->has_header)) {
        by_faces(grid, like, matrix);
    } else { /* The image knows its lengths, and the array only gives a size. */
        target->like = NULL;
        to_size(grid, vh_grid_as_indexed(like).size, &target->change);
    }
    return VH_OK;
}

vh_status vh_find_target_grid(vh_context *context, const vh_resample_options *options,
                              const vh_image *grid, vh_target_grid *target) {
    *target = (vh_target_grid){0};
    const int32_t *size = options->size;
    if (options->like)
        return to_grid(context, grid, options->like, target);
    if (size[0] != VH_NO_INDEX)
        to_size(grid, (int64_t[]){size[0], size[1], size[2]}, &target->change);
    else
        to_voxel_size(grid, options->voxel_size, &target->change);
    return VH_OK;
}
