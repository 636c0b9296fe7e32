/* Analyze has no field for a position, so SPM keeps one in an origin or a .mat file. */
#ifndef VH_IO_NIFTI_SPM_H
#define VH_IO_NIFTI_SPM_H

#include "io/nifti/header.h"

/* Sets the sform of a widened Analyze header from its origin, if that is valid. `start` is the
 * header as stored. */
void vh_spm_place_by_origin(const uint8_t *start, vh_nifti_file *file);

/* Sets the sform from a .mat file beside the header, if there is one. It overrides the origin. */
vh_status vh_spm_place_by_matrix(vh_context *context, const char *header_path,
                                 nifti_2_header *header);

/* Finds the real matrix of that name in a MATLAB file, or the first of a stack of matrices. Returns
 * false if there is none, as in a file of any other kind. */
bool vh_matlab_matrix(const uint8_t *file, size_t bytes, const char *name, double matrix[4][4]);

#endif
