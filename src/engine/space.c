#include "engine/space.h"

#include "core/geometry.h"
#include "core/grid.h"
#include "util/orientation.h"

vh_status vh_require_spacing(vh_context *context, const vh_image *grid, unsigned axes) {
    const vh_geometry *geometry = &grid->geometry;
    const double *sform = geometry->spacing, *pixdim = geometry->pixdim;
    for (int axis = 0; axis < 3; axis++) {
        if (!(axes >> axis & 1) || !vh_spacing_is_unreliable(geometry, axis))
            continue;
        if (geometry->spacing_state[axis] == VH_SPACING_MISSING)
            return vh_fail(context, VH_ERROR_DATA,
                           "the file gives no spacing along %c (its pixdim is %.7g,%.7g,%.7g), so "
                           "millimetres are unknown; give them with --spacing X,Y,Z",
                           'i' + axis, pixdim[0], pixdim[1], pixdim[2]);
        return vh_fail(context, VH_ERROR_DATA,
                       "the file gives two spacings, %.7g,%.7g,%.7g mm in its sform and "
                       "%.7g,%.7g,%.7g mm in its pixdim; give the true one with --spacing X,Y,Z",
                       sform[0], sform[1], sform[2], pixdim[0], pixdim[1], pixdim[2]);
    }
    return VH_OK;
}

vh_status vh_require_lengths(vh_context *context, const vh_image *grid) {
    unsigned axes = 0;
    for (int axis = 0; axis < 3; axis++)
        axes |= (unsigned)(grid->size[axis] > 1) << axis;
    return vh_require_spacing(context, grid, axes);
}

vh_status vh_require_same_lengths(vh_context *context, const vh_image *grid,
                                  const vh_image *other) {
    if (grid->geometry.new_spacing || !other->geometry.placed)
        return VH_OK;
    VH_TRY(vh_require_lengths(context, other));
    vh_index_map map;
    VH_TRY(vh_grid_match(context, grid, other, VH_RESAMPLE_REFERENCE_LABELS, &map));
    const double *ours = grid->geometry.spacing, *theirs = other->geometry.spacing;
    for (int axis = 0; axis < 3; axis++)
        if (grid->size[axis] > 1 && !vh_is_same_scale(ours[axis], theirs[map.from[axis]]))
            return vh_fail(context, VH_ERROR_DATA,
                           "the two images give two spacings, %.7g,%.7g,%.7g mm and %.7g,%.7g,%.7g "
                           "mm; give the true one with --spacing X,Y,Z",
                           ours[0], ours[1], ours[2], theirs[map.from[0]], theirs[map.from[1]],
                           theirs[map.from[2]]);
    return VH_OK;
}

vh_status vh_require_orientation(vh_context *context, const vh_image *grid, const char *what) {
    if (vh_has_orientation(&grid->geometry))
        return VH_OK;
    return vh_fail(context, VH_ERROR_DATA,
                   "%s needs the patient's orientation, which the image does not state; say where "
                   "i, j and k point with --orientation, such as --orientation LPS for axial "
                   "slices as a radiologist sees them, from the feet up",
                   what);
}

vh_status vh_require_units(vh_context *context, const vh_image *grid, const vh_option *option,
                           const void *options) {
    const void *field = vh_option_field(option, options);
    if (option->info.kind == VH_OPTION_SIDES && *(const int32_t *)field >= VH_SIDE_LEFT)
        return vh_require_orientation(context, grid, "a side of the patient");
    unsigned axes = 0;
    const vh_amount *amount = field;
    if (option->info.kind == VH_OPTION_AMOUNT && amount->unit == VH_AMOUNT_ML && amount->value > 0)
        axes = VH_ALL_AXES;
    for (int axis = 0; option->info.kind == VH_OPTION_AXIS_LENGTHS && axis < 3; axis++) {
        const vh_length length = ((const vh_length *)field)[vh_index_axis(&grid->geometry, axis)];
        if (length.unit == VH_LENGTH_MM && length.value > 0 && grid->size[axis] > 1)
            axes |= 1U << axis;
    }
    return vh_require_spacing(context, grid, axes);
}

double vh_finest_spacing(const vh_image *grid) {
    double finest = INFINITY;
    for (int axis = 0; axis < 3; axis++)
        if (grid->size[axis] > 1)
            finest = fmin(finest, grid->geometry.spacing[axis]);
    return finest;
}

double vh_length_in_voxels(const vh_image *grid, const vh_length lengths[3], int axis) {
    if (axis == 2 && grid->size[2] == 1)
        return 0;
    const vh_length length = lengths[vh_index_axis(&grid->geometry, axis)];
    return length.value / (length.unit == VH_LENGTH_MM ? grid->geometry.spacing[axis] : 1);
}

int64_t vh_margin_in_voxels(const vh_image *grid, const vh_length margin[3], int axis) {
    const double voxels = vh_length_in_voxels(grid, margin, axis);
    /* A spacing that a file has rounded must not turn 2 voxels into 2.0000001, and so into 3. */
    return grid->size[axis] > 1 && voxels > 0 ? (int64_t)fmin(ceil(voxels * (1 - 1e-6)), 0x1p48)
                                              : 0;
}

double vh_millilitres(const vh_image *grid, double voxels) {
    return voxels * vh_image_voxel_mm3(grid) / 1000;
}

double vh_amount_in_voxels(const vh_job *job, vh_amount amount) {
    if (amount.unit == VH_AMOUNT_VOXELS || amount.value == 0)
        return amount.value;
    const double voxels = amount.value / vh_millilitres(job->image, 1);
    /* Files hold three rounded spacings, which must not turn 50 voxels into 49.999999. */
    return fabs(voxels - round(voxels)) <= 2e-7 * voxels ? round(voxels) : voxels;
}

static vh_orientation orientation_of(const vh_job *job) {
    return vh_find_orientation((const double *)job->image->geometry.affine);
}

int vh_slice_axis(const vh_job *job, vh_slices slices) {
    if (slices <= VH_SLICES_K)
        return vh_memory_axis(&job->image->geometry, (int)slices - VH_SLICES_I);
    return orientation_of(job).axis[slices - VH_SLICES_SAGITTAL];
}

unsigned vh_outer_faces(const vh_volume *volume) {
    const unsigned flat = volume->nz == 1   ? VH_FACES(2)
                          : volume->ny == 1 ? VH_FACES(1)
                          : volume->nx == 1 ? VH_FACES(0)
                                            : 0;
    return (VH_FACES(0) | VH_FACES(1) | VH_FACES(2)) & ~flat;
}

unsigned vh_side_faces(const vh_job *job, int sides) {
    unsigned faces = 0;
    for (int axis = 0; axis < 3; axis++)
        faces |=
            sides & VH_SIDES_I << vh_index_axis(&job->image->geometry, axis) ? VH_FACES(axis) : 0;
    if (sides >= VH_SIDE_LEFT) {
        const vh_orientation patient = orientation_of(job);
        for (int side = 0; side < 6; side++)
            if (sides & VH_SIDE_LEFT << side)
                faces |= VH_FACE(patient.axis[side / 2], side % 2 != patient.reversed[side / 2]);
    }
    return faces & vh_outer_faces(&job->in);
}
