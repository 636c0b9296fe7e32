/* Finds a 4x4 matrix in a MATLAB file of version 4 or 5, in either byte order. */
#ifndef VH_IO_NIFTI_MATLAB_H
#define VH_IO_NIFTI_MATLAB_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Finds the real matrix of that name, or the first of a stack of matrices. Returns false if there
 * is none, as in a file of any other kind. */
bool vh_matlab_matrix(const uint8_t *file, size_t bytes, const char *name, double matrix[4][4]);

#endif
