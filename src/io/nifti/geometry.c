/* Between a NIfTI header's pixdim, qform and sform and an image's geometry. */
#include "io/nifti/geometry.h"

#include "core/geometry.h"
#include "util/elementary.h"

#include <float.h>
#include <math.h>
#include <string.h>

/* In voxels. Grids match to a thousandth, and must still do so when both have been rounded. */
#define ROUNDING_ALLOWED 2.5e-4
/* In voxels: the least shift between qform and sform that is worth a remark. */
#define FORM_SHIFT_ALLOWED 0.01
/* A float32 quaternion near a half turn, as in most scans, gives its angle no better than this. */
#define FORM_ANGLE_ALLOWED 1e-3
/* A quaternion that was rounded to three decimals is no longer than this. */
#define LONGEST_QUATERNION 1.001

double vh_nifti_unit_mm(const nifti_2_header *header) {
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
    const double spacing = fabs(header->pixdim[axis + 1]) * vh_nifti_unit_mm(header);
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

/* A quaternion's real part is not stored, but follows from the rest. Near a half turn it is close
 * to 0, and a float's rounding of the rest moves it far. */
static double qform_angle_error(const nifti_2_header *header) {
    const double length = vh_norm(header->quatern_b, header->quatern_c, header->quatern_d);
    const double real_square = fmax(1 - length * length, 0), rounding = 2 * FLT_EPSILON;
    return 2 * (sqrt(real_square + rounding) - sqrt(fmax(real_square - rounding, 0)));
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

vh_geometry vh_nifti_qform(const nifti_2_header *header) {
    vh_geometry geometry = from_pixdim(header);
    const double unit = vh_nifti_unit_mm(header);
    const double offset[3] = {header->qoffset_x, header->qoffset_y, header->qoffset_z};
    set_rotation(header, geometry.affine);
    for (int row = 0; row < 3; row++) {
        for (int axis = 0; axis < 3; axis++)
            geometry.affine[row][axis] *= geometry.spacing[axis];
        geometry.affine[row][2] *= header->pixdim[0] < 0 ? -1 : 1;
        geometry.affine[row][3] = offset[row] * unit;
    }
    const double length = vh_norm(header->quatern_b, header->quatern_c, header->quatern_d);
    geometry.angle_error = qform_angle_error(header);
    geometry.placed =
        header->qform_code > 0 && length <= LONGEST_QUATERNION && is_invertible(&geometry);
    return geometry;
}

/* Writers of 2D images may leave the k column 0, which says nothing against the other two. */
static void point_k_out_of_plane(vh_geometry *geometry) {
    double(*a)[4] = geometry->affine;
    for (int row = 0; row < 3; row++) {
        const double *up = a[(row + 1) % 3];
        const double *down = a[(row + 2) % 3];
        a[row][2] = up[0] * down[1] - down[0] * up[1];
    }
    const double scale = geometry->spacing[2] / vh_column_length(geometry, 2);
    for (int row = 0; row < 3; row++)
        a[row][2] *= scale;
}

vh_geometry vh_nifti_sform(const nifti_2_header *header) {
    vh_geometry geometry = from_pixdim(header);
    const double unit = vh_nifti_unit_mm(header);
    for (int column = 0; column < 4; column++) {
        geometry.affine[0][column] = header->srow_x[column] * unit;
        geometry.affine[1][column] = header->srow_y[column] * unit;
        geometry.affine[2][column] = header->srow_z[column] * unit;
    }
    if (vh_nifti_size(header, 2) == 1 && vh_column_length(&geometry, 2) == 0)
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
            reach = hypot(reach, voxel[axis] * vh_column_length(a, axis));
        }
        vh_voxel_to_world(&difference, voxel, world);
        if (!vh_world_to_voxel(&axes, world, moved))
            return false;
        for (int axis = 0; axis < 3; axis++)
            if (fabs(moved[axis]) > shift + angle * reach / vh_column_length(a, axis))
                return false;
    }
    return true;
}

/* Floats give a length no better than a float does. So rounded, it mostly is pixdim exactly. */
static double sform_spacing(const nifti_2_header *header, const vh_geometry *sform, int axis) {
    const double column[3] = {header->srow_x[axis], header->srow_y[axis], header->srow_z[axis]};
    const double length = vh_norm(column[0], column[1], column[2]);
    bool floats = length >= FLT_MIN && length <= FLT_MAX;
    for (int row = 0; floats && row < 3; row++)
        floats = (float)column[row] == column[row];
    return floats ? (float)length * vh_nifti_unit_mm(header) : vh_column_length(sform, axis);
}

static bool lacks_spacing(const nifti_2_header *header, int axis) {
    return stated_spacing(header, axis) == 0 && vh_nifti_size(header, axis) > 1;
}

static bool is_registration(const nifti_2_header *header) {
    for (int axis = 0; axis < 3; axis++)
        if (lacks_spacing(header, axis))
            return false;
    return header->sform_code >= NIFTI_XFORM_TALAIRACH &&
           header->sform_code <= NIFTI_XFORM_TEMPLATE_OTHER;
}

/* For a sheared sform, some writers put its columns' lengths into pixdim, and others keep the
 * voxel's volume. A pixdim that does neither contradicts it. */
static void take_sform_spacing(const nifti_2_header *header, vh_geometry *geometry) {
    const double *pixdim = geometry->pixdim;
    const bool same_volume =
        vh_is_same_scale(pixdim[0] * pixdim[1] * pixdim[2], vh_affine_volume(geometry));
    for (int axis = 0; axis < 3; axis++) {
        geometry->spacing[axis] = sform_spacing(header, geometry, axis);
        const bool differs = axis < header->dim[0] && pixdim[axis] > 0 &&
                             !vh_is_same_scale(pixdim[axis], geometry->spacing[axis]);
        geometry->spacing_state[axis] =
            differs && !same_volume ? VH_SPACING_CONFLICT : VH_SPACING_KNOWN;
    }
}

void vh_nifti_read_geometry(vh_context *context, const char *path, const nifti_2_header *header,
                            vh_geometry *geometry) {
    const vh_geometry qform = vh_nifti_qform(header);
    const vh_geometry sform = vh_nifti_sform(header);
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
    for (int axis = 0; axis < 3; axis++) {
        geometry->pixdim[axis] = stated_spacing(header, axis);
        geometry->spacing_state[axis] =
            lacks_spacing(header, axis) ? VH_SPACING_MISSING : VH_SPACING_KNOWN;
        /* Some readers take a negative pixdim for a flip of the qform's axis, and others do not. */
        geometry->orientation_assumed |=
            axis < header->dim[0] && header->pixdim[axis + 1] < 0 && qform.placed && !sform.placed;
    }
    geometry->orientation_assumed |= geometry->placed && vh_nifti_is_assumed(header);
    geometry->is_registration = sform.placed && is_registration(header);
    if (sform.placed && !geometry->is_registration)
        take_sform_spacing(header, geometry);
    geometry->declared_padding = vh_nifti_padding(header);
    geometry->has_header = true;
    memcpy(geometry->header, header, sizeof *header);
}

nifti_2_header vh_nifti_rounded(const nifti_2_header *header) {
    const nifti_1_header narrow = vh_nifti_narrow(header);
    return vh_nifti_widen(&narrow);
}

void vh_nifti_set_sform(nifti_2_header *header, const vh_geometry *geometry) {
    const double unit = vh_nifti_unit_mm(header);
    for (int column = 0; column < 4; column++) {
        header->srow_x[column] = geometry->affine[0][column] / unit;
        header->srow_y[column] = geometry->affine[1][column] / unit;
        header->srow_z[column] = geometry->affine[2][column] / unit;
    }
}

void vh_nifti_set_qform(nifti_2_header *header, const vh_geometry *geometry, bool with_rotation) {
    const double unit = vh_nifti_unit_mm(header);
    header->qoffset_x = geometry->affine[0][3] / unit;
    header->qoffset_y = geometry->affine[1][3] / unit;
    header->qoffset_z = geometry->affine[2][3] / unit;
    if (!with_rotation)
        return;
    nifti_dmat44 matrix = {.m[3][3] = 1};
    memcpy(matrix.m, geometry->affine, sizeof geometry->affine);
    double b, c, d, handedness;
    nifti_dmat44_to_quatern(matrix, &b, &c, &d, NULL, NULL, NULL, NULL, NULL, NULL, &handedness);
    header->quatern_b = b;
    header->quatern_c = c;
    header->quatern_d = d;
    header->pixdim[0] = handedness;
}

/* The qform follows pixdim. An axis that is still in doubt stays so. */
static void set_spacing(nifti_2_header *header, const vh_geometry *geometry) {
    if (vh_nifti_sform(header).placed && !geometry->is_registration)
        vh_nifti_set_sform(header, geometry);
    for (int axis = 0; axis < 3; axis++)
        if (!vh_spacing_is_unreliable(geometry, axis))
            header->pixdim[axis + 1] = geometry->spacing[axis] / vh_nifti_unit_mm(header);
}

static void set_forms(nifti_2_header *header, const vh_geometry *geometry) {
    header->sform_code = NIFTI_XFORM_SCANNER_ANAT;
    header->qform_code = NIFTI_XFORM_UNKNOWN;
    vh_nifti_set_sform(header, geometry);

    nifti_2_header both = *header;
    both.qform_code = NIFTI_XFORM_SCANNER_ANAT;
    vh_nifti_set_qform(&both, geometry, true);

    /* No qform is better than one that loses a shear, or that alone would call for NIfTI-2. */
    const nifti_2_header stored = vh_nifti_fits_version_1(header) ? vh_nifti_rounded(&both) : both;
    const vh_geometry qform = vh_nifti_qform(&stored);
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

/* A pixdim of 0 says that the spacing is unknown, unless an sform gives it. */
static void keep_spacing_unknown(nifti_2_header *header, const vh_geometry *geometry) {
    for (int axis = 0; axis < 3; axis++) {
        if (vh_spacing_is_unreliable(geometry, axis)) {
            header->pixdim[axis + 1] = 0;
            header->sform_code = NIFTI_XFORM_UNKNOWN;
        }
    }
    if (header->sform_code == NIFTI_XFORM_UNKNOWN && geometry->placed) {
        const vh_geometry qform = vh_nifti_qform(header);
        if (!agree(header, geometry, &qform, ROUNDING_ALLOWED, 0))
            header->qform_code = NIFTI_XFORM_UNKNOWN;
    }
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
    if (geometry->has_header && (geometry->new_spacing || geometry->new_orientation))
        set_spacing(&header, geometry);
    if (geometry->placed && (!geometry->has_header || geometry->new_orientation))
        set_forms(&header, geometry);
    if (!geometry->has_header)
        keep_spacing_unknown(&header, geometry);
    return header;
}

bool vh_nifti_survives_rounding(const nifti_2_header *header, double voxels) {
    const nifti_2_header rounded = vh_nifti_rounded(header);
    if (memcmp(rounded.dim, header->dim, sizeof header->dim) != 0 ||
        rounded.qform_code != header->qform_code || rounded.sform_code != header->sform_code)
        return false;
    vh_geometry (*const readings[])(const nifti_2_header *) = {from_pixdim, vh_nifti_qform,
                                                               vh_nifti_sform};
    for (size_t at = 0; at < VH_COUNT(readings); at++) {
        const vh_geometry exact = readings[at](header);
        const vh_geometry stored = readings[at](&rounded);
        const bool in_use = exact.placed || readings[at] == from_pixdim;
        if (stored.placed != exact.placed || (in_use && !agree(header, &exact, &stored, voxels, 0)))
            return false;
    }
    return true;
}

bool vh_nifti_fits_version_1(const nifti_2_header *header) {
    return vh_nifti_survives_rounding(header, ROUNDING_ALLOWED);
}
