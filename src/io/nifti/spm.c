/* The rules are nibabel's, so that it puts an output where it puts the input. */
#include "io/nifti/spm.h"

#include "io/nifti/format.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { ORIGIN_AT = 253 };
/* Room for a matrix for each of 32,767 volumes. */
enum { MAX_MATRIX_FILE_BYTES = 8 << 20 };

/* SPM counts voxels from 1. */
static void set_sform(nifti_2_header *header, double matrix[4][4], bool assumed) {
    for (int row = 0; row < 3; row++)
        matrix[row][3] += matrix[row][0] + matrix[row][1] + matrix[row][2];
    for (int axis = 1; axis <= 3; axis++)
        header->pixdim[axis] = fabs(header->pixdim[axis]);
    header->sform_code = NIFTI_XFORM_ALIGNED_ANAT;
    memcpy(header->srow_x, matrix[0], sizeof header->srow_x);
    memcpy(header->srow_y, matrix[1], sizeof header->srow_y);
    memcpy(header->srow_z, matrix[2], sizeof header->srow_z);
    vh_nifti_mark_assumed(header, assumed);
}

void vh_spm_place_by_origin(const uint8_t *start, vh_nifti_file *file) {
    nifti_2_header *header = &file->header;
    int16_t origin[3];
    memcpy(origin, start + ORIGIN_AT, sizeof origin);
    if (file->swapped)
        nifti_swap_2bytes(3, origin);
    /* Other programs keep text in these bytes. */
    bool is_sound = origin[0] || origin[1] || origin[2];
    double matrix[4][4] = {{0}};
    for (int axis = 0; axis < 3; axis++) {
        const int64_t size = header->dim[axis + 1];
        const double stated = fabs(header->pixdim[axis + 1]);
        is_sound &= origin[axis] > -size && origin[axis] < 2 * size;
        matrix[axis][axis] = (stated > 0 && isfinite(stated) ? stated : 1) * (axis == 0 ? -1 : 1);
        matrix[axis][3] = -origin[axis] * matrix[axis][axis];
    }
    if (!is_sound)
        return;
    set_sform(header, matrix, true);
    /* As in a NIfTI-1 output, which is then on the very same grid. */
    const nifti_1_header narrow = vh_nifti_narrow(header);
    header->srow_x[3] = narrow.srow_x[3];
    header->srow_y[3] = narrow.srow_y[3];
    header->srow_z[3] = narrow.srow_z[3];
}

static bool is_affine(double matrix[4][4]) {
    nifti_dmat33 axes;
    for (int row = 0; row < 3; row++) {
        memcpy(axes.m[row], matrix[row], sizeof axes.m[row]);
        if (!isfinite(matrix[row][3]))
            return false;
    }
    return isnormal(nifti_dmat33_determ(axes));
}

static vh_status read_matrix(vh_input *input, uint8_t *bytes, nifti_2_header *header) {
    int64_t size;
    VH_TRY(vh_input_read_some(input, bytes, MAX_MATRIX_FILE_BYTES, &size));
    if (size == 0)
        return VH_OK;
    double matrix[4][4];
    const bool states_flip = vh_matlab_matrix(bytes, size, "mat", matrix);
    if ((!states_flip && !vh_matlab_matrix(bytes, size, "M", matrix)) || !is_affine(matrix))
        return vh_fail_file(input->context, input->path,
                            "SPM keeps an Analyze pair's position in this file, but it has no "
                            "invertible 4x4 `mat` or `M` in MATLAB's version 4 to 7; save that "
                            "again with `save -v6`, or rename the file if it is not SPM's");
    /* SPM99's `M` leaves left and right to a setting of the site. */
    for (int column = 0; !states_flip && column < 4; column++)
        matrix[0][column] *= -1;
    set_sform(header, matrix, !states_flip);
    return VH_OK;
}

vh_status vh_spm_place_by_matrix(vh_context *context, const char *header_path,
                                 nifti_2_header *header) {
    char path[PATH_MAX];
    if (!vh_find_matrix_file(header_path, path))
        return VH_OK;
    vh_input input;
    VH_TRY(vh_input_open(context, path, -1, &input));
    uint8_t *bytes = malloc(MAX_MATRIX_FILE_BYTES);
    const vh_status status = bytes ? read_matrix(&input, bytes, header) : vh_fail_memory(context);
    free(bytes);
    vh_input_close(&input);
    return status;
}
