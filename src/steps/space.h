/* Lengths, volumes and the patient's sides, in terms of an image's own voxels and axes. */
#ifndef VH_STEPS_SPACE_H
#define VH_STEPS_SPACE_H

#include "steps/step.h"

double vh_length_in_voxels(const vh_image *grid, const vh_length lengths[3], int axis);
double vh_millilitres(const vh_image *grid, double voxels);
double vh_amount_in_voxels(const vh_job *job, vh_amount amount);

/* Say so if the job uses millimetres and the file gives two spacings. */
void vh_note_spacing(const vh_job *job);
void vh_note_lengths(const vh_job *job, const vh_length lengths[3]);

/* The image's axis, from 0, that slices other than VH_SLICES_NONE lie across. */
int vh_slice_axis(const vh_job *job, vh_slices slices);

/* All VH_FACE bits, but for those of the axis along which a 2D image is one voxel thick. */
unsigned vh_outer_faces(const vh_volume *volume);
/* The outer faces that vh_side bits name. */
unsigned vh_side_faces(const vh_job *job, int sides);

#endif
