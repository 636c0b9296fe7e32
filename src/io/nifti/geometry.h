/* The qform and sform of a NIfTI header, each as the affine of a geometry, in millimetres. */
#ifndef VH_IO_NIFTI_GEOMETRY_H
#define VH_IO_NIFTI_GEOMETRY_H

#include "core/grid_change.h"
#include "io/nifti/header.h"

/* Returns the header's unit of length in millimetres. */
double vh_nifti_unit_mm(const nifti_2_header *header);

/* The result is `placed` only if the header has that form, and it is usable. */
vh_geometry vh_nifti_qform(const nifti_2_header *header);
vh_geometry vh_nifti_sform(const nifti_2_header *header);

/* These leave the codes and the spacing alone. Without `with_rotation`, only the offset is set. */
void vh_nifti_set_sform(nifti_2_header *header, const vh_geometry *geometry);
void vh_nifti_set_qform(nifti_2_header *header, const vh_geometry *geometry, bool with_rotation);

/* The header as NIfTI-1 would store it. */
nifti_2_header vh_nifti_rounded(const nifti_2_header *header);
/* Whether that keeps its sizes, and moves no voxel by more than `voxels` in either form. */
bool vh_nifti_survives_rounding(const nifti_2_header *header, double voxels);

/* These give a new grid its header. A spacing of 0 is one that the file does not state. */
vh_status vh_nifti_state_spacing(vh_context *context, vh_image *image, const double spacing[3]);
vh_status vh_nifti_state_affine(vh_context *context, vh_image *image, const double affine[12]);
/* Adds a declared padding value to that header. */
void vh_nifti_state_padding(vh_image *image, int16_t padding);

/* Moves the header of a grid that has one, before the grid itself gets the change. */
void vh_nifti_move_header(vh_image *grid, const vh_grid_change *change);
/* Does the same for a grid on another lattice. */
void vh_nifti_transform_header(vh_image *grid, const vh_lattice_change *change);
/* Gives `result`, which has the geometry of another image, the timing of `input`. */
void vh_nifti_take_timing(vh_image *result, const vh_image *input);

#endif
