/* Moves a NIfTI header onto another grid of the same lattice. The qform and the sform each move on
 * their own, since they may lead to different spaces. */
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

/* The times of the slices still apply only if every timed slice is kept. */
static void move_slice_timing(nifti_2_header *header, int64_t slices, bool flipped, int64_t start,
                              int64_t size) {
    const int64_t end = header->slice_end ? header->slice_end : slices - 1;
    const int64_t first = flipped ? start - end : header->slice_start - start;
    const int64_t last = flipped ? start - header->slice_start : end - start;
    const int code = header->slice_code;
    const bool is_ordered = code >= NIFTI_SLICE_SEQ_INC && code <= NIFTI_SLICE_ALT_DEC2;
    if (first < 0 || last >= size) {
        header->slice_code = NIFTI_SLICE_UNKNOWN;
        header->slice_start = header->slice_end = 0;
    } else if (is_ordered || header->slice_end) {
        header->slice_start = first;
        header->slice_end = last;
        /* Each increasing order has an odd code, and its mirror image has the next. */
        if (flipped && is_ordered)
            header->slice_code = code % 2 ? code + 1 : code - 1;
    }
}

/* dim_info names the frequency, phase and slice axes in two bits each, counting from 1. */
static void move_encoding_axes(nifti_2_header *header, const vh_image *grid,
                               const vh_grid_change *change) {
    const vh_index_map *map = &change->map;
    const unsigned named = (unsigned char)header->dim_info;
    unsigned moved = 0;
    for (int axis = 0; axis < 3; axis++) {
        const int from = map->from[axis];
        for (int shift = 0; shift <= 4; shift += 2)
            moved |= (int)(named >> shift & 3) == from + 1 ? (axis + 1U) << shift : 0;
        const int slice_axis = named >> 4 & 3 ? (int)(named >> 4 & 3) - 1 : 2;
        const bool stays =
            !map->flipped[axis] && !map->start[axis] && change->size[axis] == grid->size[from];
        if (from == slice_axis && !stays)
            move_slice_timing(header, grid->size[from], map->flipped[axis], map->start[axis],
                              change->size[axis]);
    }
    header->dim_info = (char)moved;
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
        header.dim[axis + 1] = change->size[axis];
        header.pixdim[axis + 1] = before.pixdim[from + 1];
        if (change->size[axis] > 1)
            header.dim[0] = vh_max(header.dim[0], axis + 1);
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
    if (is_version_1 && !vh_nifti_fits_version_1(&header) &&
        vh_nifti_survives_rounding(&header, ROUNDING_ALLOWED))
        header = vh_nifti_rounded(&header);
    memcpy(grid->geometry.header, &header, sizeof header);
}
