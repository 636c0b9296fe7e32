/* Between a NIfTI header's pixdim, qform and sform and an image's geometry. */
#include "core/geometry.h"
#include "io/nifti_header.h"
#include "util/elementary.h"

#include <math.h>
#include <string.h>

/* In voxels. Grids match to a thousandth, and must still do so when both have been rounded. */
#define ROUNDING_ALLOWED 2.5e-4
/* In voxels: the least shift between qform and sform that is worth a remark. */
#define FORM_SHIFT_ALLOWED 0.01
/* A float32 quaternion near a half turn, as in most scans, gives its angle no better than this. */
#define FORM_ANGLE_ALLOWED 1e-3
#define SCALE_ERROR_ALLOWED 1e-3
/* A quaternion that was rounded to three decimals is no longer than this. */
#define LONGEST_QUATERNION 1.001

static double millimetres_per_unit(const nifti_2_header *header) {
    switch (XYZT_TO_SPACE(header->xyzt_units)) {
    case NIFTI_UNITS_METER:
        return 1000;
    case NIFTI_UNITS_MICRON:
        return 0.001;
    default:
        return 1;
    }
}

/* 0 if the header gives none. */
static double stated_spacing(const nifti_2_header *header, int axis) {
    const double spacing = fabs(header->pixdim[axis + 1]) * millimetres_per_unit(header);
    return isfinite(spacing) ? spacing : 0;
}

static vh_geometry from_pixdim(const nifti_2_header *header) {
    vh_geometry geometry = {.placed = false};
    for (int axis = 0; axis < 3; axis++) {
        const double stated = stated_spacing(header, axis);
        geometry.spacing[axis] = geometry.affine[axis][axis] = stated > 0 ? stated : 1;
    }
    return geometry;
}

static bool is_invertible(const vh_geometry *geometry) {
    double voxel[3];
    return vh_world_to_voxel(geometry, (const double[]){0, 0, 0}, voxel);
}

/* nifticlib's own works in long double, whose digits differ between processors. As there, a
 * quaternion whose stored part is 1 long to a float's rounding is a half turn. */
static void set_rotation(const nifti_2_header *header, double matrix[3][4]) {
    double v[3] = {header->quatern_b, header->quatern_c, header->quatern_d};
    const double square = v[0] * v[0] + v[1] * v[1] + v[2] * v[2];
    const double real = 1 - square < 1e-7 ? 0 : sqrt(1 - square);
    for (int axis = 0; real == 0 && axis < 3; axis++)
        v[axis] /= sqrt(square);
    for (int axis = 0; axis < 3; axis++) {
        const int next = (axis + 1) % 3, last = (axis + 2) % 3;
        matrix[axis][axis] =
            real * real + v[axis] * v[axis] - v[next] * v[next] - v[last] * v[last];
        matrix[axis][next] = 2 * (v[axis] * v[next] - real * v[last]);
        matrix[axis][last] = 2 * (v[axis] * v[last] + real * v[next]);
    }
}

static vh_geometry from_qform(const nifti_2_header *header) {
    vh_geometry geometry = from_pixdim(header);
    const double unit = millimetres_per_unit(header);
    const double offset[3] = {header->qoffset_x, header->qoffset_y, header->qoffset_z};
    set_rotation(header, geometry.affine);
    for (int row = 0; row < 3; row++) {
        for (int axis = 0; axis < 3; axis++)
            geometry.affine[row][axis] *= geometry.spacing[axis];
        geometry.affine[row][2] *= header->pixdim[0] < 0 ? -1 : 1;
        geometry.affine[row][3] = offset[row] * unit;
    }
    const double length = vh_norm(header->quatern_b, header->quatern_c, header->quatern_d);
    geometry.placed =
        header->qform_code > 0 && length <= LONGEST_QUATERNION && is_invertible(&geometry);
    return geometry;
}

static double column_length(const vh_geometry *geometry, int axis) {
    const double(*a)[4] = geometry->affine;
    return vh_norm(a[0][axis], a[1][axis], a[2][axis]);
}

/* Writers of 2D images may leave the k column 0, which says nothing against the other two. */
static void point_k_out_of_plane(vh_geometry *geometry) {
    double(*a)[4] = geometry->affine;
    for (int row = 0; row < 3; row++) {
        const double *up = a[(row + 1) % 3];
        const double *down = a[(row + 2) % 3];
        a[row][2] = up[0] * down[1] - down[0] * up[1];
    }
    const double scale = geometry->spacing[2] / column_length(geometry, 2);
    for (int row = 0; row < 3; row++)
        a[row][2] *= scale;
}

static vh_geometry from_sform(const nifti_2_header *header) {
    vh_geometry geometry = from_pixdim(header);
    const double unit = millimetres_per_unit(header);
    for (int column = 0; column < 4; column++) {
        geometry.affine[0][column] = header->srow_x[column] * unit;
        geometry.affine[1][column] = header->srow_y[column] * unit;
        geometry.affine[2][column] = header->srow_z[column] * unit;
    }
    if (vh_nifti_size(header, 2) == 1 && column_length(&geometry, 2) == 0)
        point_k_out_of_plane(&geometry);
    geometry.placed = header->sform_code > 0 && is_invertible(&geometry);
    return geometry;
}

/* Whether `b` puts each corner within `shift` voxels of where `a` does, plus `angle` times the
 * corner's distance from the first voxel. */
static bool agree(const nifti_2_header *header, const vh_geometry *a, const vh_geometry *b,
                  double shift, double angle) {
    /* Working on the difference keeps equal matrices equal, however far away their origin. */
    vh_geometry difference = *b, axes = *a;
    for (int row = 0; row < 3; row++) {
        for (int column = 0; column < 4; column++)
            difference.affine[row][column] -= a->affine[row][column];
        axes.affine[row][3] = 0;
    }
    for (int corner = 0; corner < 8; corner++) {
        double voxel[3], world[3], moved[3];
        double reach = 0;
        for (int axis = 0; axis < 3; axis++) {
            voxel[axis] = corner >> axis & 1 ? (double)vh_nifti_size(header, axis) : 0;
            reach = hypot(reach, voxel[axis] * column_length(a, axis));
        }
        vh_voxel_to_world(&difference, voxel, world);
        if (!vh_world_to_voxel(&axes, world, moved))
            return false;
        for (int axis = 0; axis < 3; axis++)
            if (fabs(moved[axis]) > shift + angle * reach / column_length(a, axis))
                return false;
    }
    return true;
}

void vh_nifti_read_geometry(vh_context *context, const char *path, const nifti_2_header *header,
                            vh_geometry *geometry) {
    const vh_geometry qform = from_qform(header);
    const vh_geometry sform = from_sform(header);
    *geometry = from_pixdim(header);
    if (sform.placed || qform.placed)
        *geometry = sform.placed ? sform : qform;
    if (header->sform_code > 0 && !sform.placed)
        vh_note(context, "%s: the sform is not invertible, so positions do not use it", path);
    if (header->qform_code > 0 && !geometry->placed)
        vh_note(context, "%s: the qform is no rotation and shift, so positions do not use it",
                path);

    geometry->forms_differ = sform.placed && qform.placed &&
                             !agree(header, &sform, &qform, FORM_SHIFT_ALLOWED, FORM_ANGLE_ALLOWED);
    for (int axis = 0; axis < 3 && axis < header->dim[0]; axis++) {
        if (stated_spacing(header, axis) == 0)
            vh_note(context, "%s: pixdim[%d] is %g, so the file's spacing along %c counts as 1 mm",
                    path, axis + 1, header->pixdim[axis + 1], 'i' + axis);
        else if (header->pixdim[axis + 1] < 0 && qform.placed && !sform.placed)
            vh_note(context, "%s: pixdim[%d] is negative, but positions take that for no flip",
                    path, axis + 1);
        if (fabs(column_length(geometry, axis) / geometry->spacing[axis] - 1) > SCALE_ERROR_ALLOWED)
            geometry->scale_differs = true;
    }
    geometry->has_header = true;
    memcpy(geometry->header, header, sizeof *header);
}

static nifti_2_header rounded_to_version_1(const nifti_2_header *header) {
    const nifti_1_header narrow = vh_nifti_narrow(header);
    return vh_nifti_widen(&narrow);
}

static void set_forms(nifti_2_header *header, const vh_geometry *geometry) {
    header->sform_code = NIFTI_XFORM_SCANNER_ANAT;
    memcpy(header->srow_x, geometry->affine[0], sizeof header->srow_x);
    memcpy(header->srow_y, geometry->affine[1], sizeof header->srow_y);
    memcpy(header->srow_z, geometry->affine[2], sizeof header->srow_z);

    nifti_dmat44 matrix = {.m[3][3] = 1};
    memcpy(matrix.m, geometry->affine, sizeof geometry->affine);
    double b, c, d, x, y, z, handedness;
    nifti_dmat44_to_quatern(matrix, &b, &c, &d, &x, &y, &z, NULL, NULL, NULL, &handedness);
    nifti_2_header both = *header;
    both.qform_code = NIFTI_XFORM_SCANNER_ANAT;
    both.quatern_b = b;
    both.quatern_c = c;
    both.quatern_d = d;
    both.qoffset_x = x;
    both.qoffset_y = y;
    both.qoffset_z = z;
    both.pixdim[0] = handedness;

    /* No qform is better than one that loses a shear, or that alone would call for NIfTI-2. */
    const nifti_2_header stored =
        vh_nifti_fits_version_1(header) ? rounded_to_version_1(&both) : both;
    const vh_geometry qform = from_qform(&stored);
    if (agree(header, geometry, &qform, ROUNDING_ALLOWED, 0))
        *header = both;
}

static void set_sizes(nifti_2_header *header, const vh_image *image) {
    if (image->size[3] == 1 && vh_nifti_size(header, 3) > 1) {
        header->dim[0] = 3;
        header->dim[4] = 1;
    }
    if (image->size[3] > 1 && header->dim[0] < 4 && !(header->pixdim[4] > 0))
        header->pixdim[4] = 1;
    for (int axis = 0; axis < 4; axis++)
        if (image->size[axis] > 1)
            header->dim[0] = vh_max(header->dim[0], axis + 1);
    for (int axis = 0; axis < 4 && axis < header->dim[0]; axis++)
        header->dim[axis + 1] = image->size[axis];
}

nifti_2_header vh_nifti_header_for(const vh_image *image) {
    const vh_geometry *geometry = &image->geometry;
    const double *spacing = geometry->spacing;
    nifti_2_header header = {.dim = {geometry->placed ? 3 : 2, 1, 1, 1, 1, 1, 1, 1},
                             .pixdim = {1, spacing[0], spacing[1], spacing[2], 1, 1, 1, 1},
                             .xyzt_units = NIFTI_UNITS_MM};
    if (geometry->has_header)
        memcpy(&header, geometry->header, sizeof header);
    set_sizes(&header, image);
    if (geometry->placed && !geometry->has_header)
        set_forms(&header, geometry);
    return header;
}

bool vh_nifti_fits_version_1(const nifti_2_header *header) {
    const nifti_2_header rounded = rounded_to_version_1(header);
    if (memcmp(rounded.dim, header->dim, sizeof header->dim) != 0 ||
        rounded.qform_code != header->qform_code || rounded.sform_code != header->sform_code)
        return false;
    vh_geometry (*const readings[])(const nifti_2_header *) = {from_pixdim, from_qform, from_sform};
    for (size_t at = 0; at < VH_COUNT(readings); at++) {
        const vh_geometry exact = readings[at](header);
        const vh_geometry stored = readings[at](&rounded);
        const bool in_use = exact.placed || readings[at] == from_pixdim;
        if (stored.placed != exact.placed ||
            (in_use && !agree(header, &exact, &stored, ROUNDING_ALLOWED, 0)))
            return false;
    }
    return true;
}
