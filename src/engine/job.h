/* What a running step does with its volume and its bit masks. */
#ifndef VH_ENGINE_JOB_H
#define VH_ENGINE_JOB_H

#include "engine/interval.h"
#include "engine/step.h"

/* The job's volume of its input or of an image option. */
vh_volume vh_job_volume(const vh_job *job, const vh_image *image);

/* The job's voxel at (i, j, k) of its input or of an image option. */
vh_status vh_job_value(const vh_job *job, const vh_image *image, const int64_t voxel[3],
                       double *value);

/* Scratch bits, with undefined values, on the job's grid. */
vh_status vh_job_bits(const vh_job *job, vh_bits *bits);

/* Scratch bits of the input voxels in the interval, and in `within` unless that is NULL. */
vh_status vh_job_select(const vh_job *job, vh_interval interval, const vh_bits *within,
                        vh_bits *bits);

/* Scratch bits of a volume's voxels that are neither 0 nor NaN. */
vh_status vh_job_non_zero(const vh_job *job, const vh_volume *volume, vh_bits *bits);
/* Scratch bits of the input, which must be one mask by the rule in mask_rule.c. */
vh_status vh_job_input_mask(const vh_job *job, vh_bits *bits);
/* The same for an optional image argument, which may hold several labels. `*bits` points to
 * `storage`, or is NULL if the image is. */
vh_status vh_job_mask(const vh_job *job, const vh_image *image, vh_bits *storage,
                      const vh_bits **bits);

/* The voxels in the interval and `within` that are joined to a seed. `out` may be `seeds`. */
vh_status vh_job_keep_seeded(const vh_job *job, vh_interval interval, const vh_bits *within,
                             int connectivity, const vh_bits *seeds, const vh_bits *out);

/* Scratch bits of the components that reach one of those VH_FACE faces. */
vh_status vh_job_reaching(const vh_job *job, const vh_components *components, unsigned faces,
                          vh_bits *bits);

/* Changes `bits` in place. `other` is NULL for VH_LOGIC_INVERT. */
vh_status vh_job_combine(const vh_job *job, const vh_bits *bits, vh_logic_kind kind,
                         const vh_bits *other);

/* Fills `out` from the box of `bits` that begins at `origin`, and with unset voxels beyond them. */
vh_status vh_job_crop_bits(const vh_job *job, const vh_bits *bits, const int64_t origin[3],
                           const vh_bits *out);

/* Reports, as "voxels", how many of the labels that the job has written are not 0. */
vh_status vh_job_report_non_zero(const vh_job *job);
/* Writes the job's output and reports its "voxels". */
vh_status vh_job_write_mask(const vh_job *job, const vh_bits *bits);

/* For a step whose first result is "voxels": whether it has reported none for this volume. */
bool vh_job_is_empty(const vh_job *job);

/* float32 holds every whole number up to here. */
enum { VH_WHOLE_FLOATS = 1 << FLT_MANT_DIG };

/* Whether int32 input, under `within` if that is not NULL, goes beyond that for a float32 output.
 */
vh_status vh_job_loses_digits(const vh_job *job, const vh_bits *within, bool *loses);
/* Refuses an --outside that, by making the output float32, would change such input. */
vh_status vh_job_check_outside(const vh_job *job, const vh_bits *within, double outside);

/* The bounding box, over all volumes, of an image option's mask. If `mask` is NULL, it is that of
 * the input's voxels that are neither 0 nor NaN. */
vh_status vh_job_bounding_box(const vh_job *job, const vh_image *mask, vh_box *box);

#endif
