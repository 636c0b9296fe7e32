/* A running step uses these helpers on its volume and bit masks. Those that take a non-const
 * vh_bits pointer allocate the bit mask in scratch memory. */
#ifndef VH_ENGINE_JOB_H
#define VH_ENGINE_JOB_H

#include "engine/interval.h"
#include "engine/step.h"

/* Returns the current volume of the input or of an image option. */
vh_volume vh_job_volume(const vh_job *job, const vh_image *image);

/* Reads the voxel (i, j, k) in the current volume of the input or of an image option. */
vh_status vh_job_value(const vh_job *job, const vh_image *image, const int64_t voxel[3],
                       double *value);

/* Allocates an uninitialised bit mask on the job's grid. */
vh_status vh_job_bits(const vh_job *job, vh_bits *bits);
/* Does the same with the size of `like`, which may be `bits`. */
vh_status vh_job_bits_like(const vh_job *job, const vh_bits *like, vh_bits *bits);
/* Allocates a bit mask with the size of `like`, and no bit set. */
vh_status vh_job_empty_bits(const vh_job *job, const vh_volume *like, vh_bits *bits);
/* Allocates counters for item functions, which start as 0. */
vh_status vh_job_counters(const vh_job *job, int64_t count, uint64_t **counters);

/* Selects the input voxels that are in the interval, and in `within` unless that is NULL. */
vh_status vh_job_select(const vh_job *job, vh_interval interval, const vh_bits *within,
                        vh_bits *bits);

/* Selects a volume's voxels that are neither 0 nor NaN. */
vh_status vh_job_non_zero(const vh_job *job, const vh_volume *volume, vh_bits *bits);
/* Gives the input as bits. It must be a binary mask by the rule in mask_rule.c. These may be the
 * image's own memory, here and in vh_job_mask, so a step that changes them must first own them. */
vh_status vh_job_input_mask(const vh_job *job, vh_bits *bits);
/* Converts an optional image argument, which may hold several labels, to bits. `*bits` is set to
 * `storage`, or to NULL if the image is NULL. */
vh_status vh_job_mask(const vh_job *job, const vh_image *image, vh_bits *storage,
                      const vh_bits **bits);
/* Points the bits of that image to a copy in scratch memory, unless they are one already. */
vh_status vh_job_own_mask(const vh_job *job, const vh_image *image, vh_bits *bits);

/* Changes `bits` in place. `other` is NULL for VH_LOGIC_INVERT. */
vh_status vh_job_combine(const vh_job *job, const vh_bits *bits, vh_logic_kind kind,
                         const vh_bits *other);
/* Does the same in new scratch memory, to which it points `bits`. */
vh_status vh_job_combined(const vh_job *job, vh_bits *bits, vh_logic_kind kind,
                          const vh_bits *other);

vh_status vh_job_copy_bits(const vh_job *job, const vh_bits *bits, const vh_bits *out);
/* Copies the box of `bits` that begins at `origin` into `out`. Voxels outside `bits` are unset. */
vh_status vh_job_crop_bits(const vh_job *job, const vh_bits *bits, const int64_t origin[3],
                           const vh_bits *out);

/* Does the work of a step whose plan has `only_moves`. */
vh_status vh_job_move_voxels(const vh_job *job);

/* Reports the number of non-zero voxels in the job's output as the result "voxels". */
vh_status vh_job_report_non_zero(const vh_job *job);
/* Writes the bits to the job's output as a mask, and reports their count as "voxels". The bits must
 * not be changed afterwards. */
vh_status vh_job_write_mask(const vh_job *job, const vh_bits *bits);

/* Returns whether the step's first result, which must be "voxels", is 0 for this volume. */
bool vh_job_is_empty(const vh_job *job);

/* float32 holds every whole number up to here. */
enum { VH_WHOLE_FLOATS = 1 << FLT_MANT_DIG };

/* Finds whether a float32 output would round int32 input voxels. `within` may be NULL. */
vh_status vh_job_loses_digits(const vh_job *job, const vh_bits *within, bool *loses);
/* Emits the note that the float32 result has lost digits. */
void vh_note_lost_digits(vh_context *context);
/* Emits that note if the job's output would round any of its input voxels. */
vh_status vh_job_note_lost_digits(const vh_job *job);
/* Refuses an --outside value that makes the output float32, if that would round the input. */
vh_status vh_job_check_outside(const vh_job *job, const vh_bits *within, double outside);

/* Finds the bounding box of an image option's mask, over all volumes. If `mask` is NULL, it uses
 * the input's voxels that are neither 0 nor NaN. */
vh_status vh_job_bounding_box(const vh_job *job, const vh_image *mask, vh_box *box);

#endif
