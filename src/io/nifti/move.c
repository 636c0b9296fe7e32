/* Moves a NIfTI header onto another grid. The qform and the sform each move on their own, since
 * they may lead to different spaces. */
#include "core/geometry.h"
#include "io/nifti/geometry.h"

#include <string.h>

/* In voxels. Up to here, a result stays NIfTI-1 like its input, and still matches its grid. */
#define ROUNDING_ALLOWED 8e-4

static double rotation_error(const nifti_2_header *header, const vh_geometry *wanted) {
    const vh_geometry found = vh_nifti_qform(header);
    double error = 0;
    for (int row = 0; row < 3; row++)
        for (int axis = 0; axis < 3; axis++)
            error +=
                fabs(found.affine[row][axis] - wanted->affine[row][axis]) / found.spacing[axis];
    return error;
}

/* Readers derive a quaternion's real part from the other three. Near a half turn, plain rounding to
 * floats changes it greatly, so one of the three may have to make up for the others' rounding. */
static void round_quaternion(nifti_2_header *header, const vh_geometry *wanted) {
    double *const parts[3] = {&header->quatern_b, &header->quatern_c, &header->quatern_d};
    double excess = 0;
    for (int part = 0; part < 3; part++) {
        const double exact = *parts[part];
        *parts[part] = (float)exact;
        excess += *parts[part] * *parts[part] - exact * exact;
    }
    nifti_2_header best = *header;
    for (int part = 0; part < 3; part++) {
        const double plain = *parts[part];
        const float adjusted = (float)copysign(sqrt(fmax(plain * plain - excess, 0)), plain);
        const float candidates[] = {adjusted, nextafterf(adjusted, 2), nextafterf(adjusted, -2)};
        for (size_t at = 0; at < VH_COUNT(candidates); at++) {
            *parts[part] = candidates[at];
            if (rotation_error(header, wanted) < rotation_error(&best, wanted) / 2)
                best = *header;
        }
        *parts[part] = plain;
    }
    *header = best;
}

static void forget_slice_timing(nifti_2_header *header) {
    header->slice_code = NIFTI_SLICE_UNKNOWN;
    header->slice_start = header->slice_end = 0;
}

/* The times of the slices still apply only if every timed slice is kept. */
static void move_slice_timing(nifti_2_header *header, int64_t slices, bool flipped, int64_t start,
                              int64_t size) {
    const int64_t end = header->slice_end ? header->slice_end : slices - 1;
    const int64_t first = flipped ? start - end : header->slice_start - start;
    const int64_t last = flipped ? start - header->slice_start : end - start;
    const int code = header->slice_code;
    const bool is_ordered = code >= NIFTI_SLICE_SEQ_INC && code <= NIFTI_SLICE_ALT_DEC2;
    if (first < 0 || last >= size) {
        forget_slice_timing(header);
    } else if (is_ordered || header->slice_end) {
        header->slice_start = first;
        header->slice_end = last;
        /* Each increasing order has an odd code, and its mirror image has the next. */
        if (flipped && is_ordered)
            header->slice_code = code % 2 ? code + 1 : code - 1;
    }
}

/* dim_info names the frequency, phase and slice axes in two bits each, counting from 1. */
static int slice_axis_of(const nifti_2_header *header) {
    const int named = (unsigned char)header->dim_info >> 4 & 3;
    return named ? named - 1 : 2;
}

static void move_encoding_axes(nifti_2_header *header, const vh_image *grid,
                               const vh_grid_change *change) {
    const vh_index_map *map = &change->map;
    const unsigned named = (unsigned char)header->dim_info;
    unsigned moved = 0;
    for (int axis = 0; axis < 3; axis++) {
        const int from = map->from[axis];
        for (int shift = 0; shift <= 4; shift += 2)
            moved |= (int)(named >> shift & 3) == from + 1 ? (axis + 1U) << shift : 0;
        const bool stays =
            !map->flipped[axis] && !map->start[axis] && change->size[axis] == grid->size[from];
        if (from == slice_axis_of(header) && !stays)
            move_slice_timing(header, grid->size[from], map->flipped[axis], map->start[axis],
                              change->size[axis]);
    }
    header->dim_info = (char)moved;
}

static void set_size(nifti_2_header *header, int axis, int64_t size) {
    header->dim[axis + 1] = size;
    if (size > 1)
        header->dim[0] = vh_max(header->dim[0], axis + 1);
}

static void store_header(vh_image *grid, nifti_2_header header, bool was_version_1) {
    if (was_version_1 && !vh_nifti_fits_version_1(&header) &&
        vh_nifti_survives_rounding(&header, ROUNDING_ALLOWED))
        header = vh_nifti_rounded(&header);
    memcpy(grid->geometry.header, &header, sizeof header);
}

void vh_nifti_move_header(vh_image *grid, const vh_grid_change *change) {
    const nifti_2_header before = vh_nifti_header_for(grid);
    const vh_index_map *map = &change->map;
    const bool is_version_1 = vh_nifti_fits_version_1(&before);
    nifti_2_header header = before;
    bool turns = false;
    for (int axis = 0; axis < 3; axis++) {
        const int from = map->from[axis];
        turns |= from != axis || map->flipped[axis];
        set_size(&header, axis, change->size[axis]);
        header.pixdim[axis + 1] = before.pixdim[from + 1];
    }
    move_encoding_axes(&header, grid, change);

    vh_geometry sform = vh_nifti_sform(&before), qform = vh_nifti_qform(&before);
    vh_move_affine(sform.affine, map);
    vh_move_affine(qform.affine, map);
    if (sform.placed)
        vh_nifti_set_sform(&header, &sform);
    if (qform.placed)
        vh_nifti_set_qform(&header, &qform, turns);
    if (qform.placed && turns && is_version_1)
        round_quaternion(&header, &qform);
    store_header(grid, header, is_version_1);
}

static bool keeps_axis(const vh_image *grid, const vh_lattice_change *change, int axis) {
    bool keeps = change->size[axis] == grid->size[axis];
    for (int column = 0; column < 4; column++)
        keeps &= fabs(change->matrix[axis][column] - (column == axis)) < 1e-6;
    return keeps;
}

void vh_nifti_transform_header(vh_image *grid, const vh_lattice_change *change) {
    const nifti_2_header before = vh_nifti_header_for(grid);
    const vh_geometry *geometry = &grid->geometry;
    const bool is_version_1 = vh_nifti_fits_version_1(&before);
    nifti_2_header header = before;
    for (int axis = 0; axis < 3; axis++) {
        set_size(&header, axis, change->size[axis]);
        /* A pixdim that is in doubt, or that a shear has made differ, stays so. */
        double *pixdim = &header.pixdim[axis + 1];
        const double stated = fabs(*pixdim) * vh_nifti_unit_mm(&header);
        const bool agrees = !(stated > 0) || vh_is_same_scale(stated, geometry->spacing[axis]);
        if ((agrees || change->straightens) && !vh_spacing_is_unreliable(geometry, axis))
            *pixdim = copysign(change->spacing[axis] / vh_nifti_unit_mm(&header), *pixdim);
        else
            *pixdim *= change->spacing[axis] / geometry->spacing[axis];
    }
    if (!keeps_axis(grid, change, slice_axis_of(&header)))
        forget_slice_timing(&header);

    vh_geometry sform = vh_nifti_sform(&before), qform = vh_nifti_qform(&before);
    vh_transform_affine(sform.affine, change->matrix);
    vh_transform_affine(qform.affine, change->matrix);
    if (sform.placed)
        vh_nifti_set_sform(&header, &sform);
    /* What straightens the sform would shear the qform, which cannot hold that. */
    if (qform.placed && change->straightens) {
        header.qform_code = header.sform_code;
        vh_nifti_set_qform(&header, &sform, true);
        if (is_version_1)
            round_quaternion(&header, &sform);
    } else if (qform.placed) {
        vh_nifti_set_qform(&header, &qform, false);
    }
    store_header(grid, header, is_version_1);
}

void vh_nifti_take_timing(vh_image *result, const vh_image *input) {
    const nifti_2_header own = vh_nifti_header_for(input);
    nifti_2_header header = vh_nifti_header_for(result);
    header.dim[0] = own.dim[0] > 3 ? own.dim[0] : vh_min(header.dim[0], 3);
    for (int axis = 4; axis < 8; axis++) {
        header.dim[axis] = own.dim[axis];
        header.pixdim[axis] = own.pixdim[axis];
    }
    header.xyzt_units = XYZT_TO_SPACE(header.xyzt_units) | XYZT_TO_TIME(own.xyzt_units);
    header.toffset = own.toffset;
    header.slice_duration = own.slice_duration;
    header.dim_info = 0;
    forget_slice_timing(&header);
    result->geometry.has_header = true;
    memcpy(result->geometry.header, &header, sizeof header);
}
