#include "steps/space.h"

#include "core/geometry.h"
#include "util/orientation.h"

double vh_length_in_voxels(const vh_image *grid, const vh_length lengths[3], int axis) {
    if (axis == 2 && grid->size[2] == 1)
        return 0;
    const vh_length length = lengths[vh_index_axis(&grid->geometry, axis)];
    return length.value / (length.unit == VH_LENGTH_MM ? grid->geometry.spacing[axis] : 1);
}

double vh_millilitres(const vh_image *grid, double voxels) {
    const double *spacing = grid->geometry.spacing;
    return voxels * (spacing[0] * spacing[1] * spacing[2]) / 1000;
}

double vh_amount_in_voxels(const vh_job *job, vh_amount amount) {
    if (amount.unit == VH_AMOUNT_VOXELS)
        return amount.value;
    vh_note_spacing(job);
    const double voxels = amount.value / vh_millilitres(job->image, 1);
    /* Files hold three rounded spacings, which must not turn 50 voxels into 49.999999. */
    return fabs(voxels - round(voxels)) <= 2e-7 * voxels ? round(voxels) : voxels;
}

void vh_note_spacing(const vh_job *job) {
    if (job->image->geometry.scale_differs && job->volume == 0)
        vh_note(
            job->context,
            "the file's sform implies another spacing than its pixdim; millimetres follow pixdim");
}

void vh_note_lengths(const vh_job *job, const vh_length lengths[3]) {
    bool in_mm = false;
    for (int axis = 0; axis < 3; axis++)
        in_mm |= lengths[axis].unit == VH_LENGTH_MM && lengths[axis].value > 0;
    if (in_mm)
        vh_note_spacing(job);
}

static vh_orientation orientation_of(const vh_job *job) {
    double affine[12];
    if (!vh_image_affine(job->image, affine) && job->volume == 0 && job->in.nz > 1)
        vh_note(job->context, "the image has no qform or sform, so i, j, k are taken as R, A, S");
    return vh_find_orientation(affine);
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
