/* Options and operations that several steps share. */
#ifndef VH_STEPS_COMMON_H
#define VH_STEPS_COMMON_H

#include "steps/step.h"

extern const char *const vh_border_names[];

/* clang-format off */
#define VH_BORDER_OPTION(options) \
    {{.name = "border", .kind = VH_OPTION_CHOICE, .placeholder = "MODE", \
      .summary = "What lies beyond the edge, as in SciPy; constant is 0", \
      .default_text = "reflect", .choices = vh_border_names}, offsetof(options, border)}

#define VH_BOUND_OPTIONS(options) \
    {{.name = "lower", .kind = VH_OPTION_NUMBER, .placeholder = "L", \
      .summary = "The least value in the interval", .least = -INFINITY, .greatest = INFINITY}, \
     offsetof(options, lower)}, \
    {{.name = "upper", .kind = VH_OPTION_NUMBER, .placeholder = "U", \
      .summary = "The greatest value in the interval", .least = -INFINITY, .greatest = INFINITY}, \
     offsetof(options, upper)}

#define VH_CONNECTIVITY_OPTION(options) \
    {{.name = "connectivity", .kind = VH_OPTION_INTEGER, .placeholder = "N", \
      .summary = "Neighbours of a voxel: 6, 18 or 26; in 2D, 4 (as 6) or 8", \
      .default_text = "6", .least = 4, .greatest = 26}, offsetof(options, connectivity)}

#define VH_IMAGE_OPTION(options, field, text) \
    {{.name = #field, .kind = VH_OPTION_IMAGE, .placeholder = "IMAGE", .summary = (text)}, \
     offsetof(options, field)}
/* clang-format on */

/* Both ends belong to it. */
typedef struct vh_interval {
    double lower, upper;
} vh_interval;

/* From options in which NaN means no bound. */
vh_interval vh_interval_of(double lower, double upper);
vh_status vh_check_bounds(vh_context *context, double lower, double upper);

vh_status vh_check_connectivity(vh_context *context, int connectivity);
/* Refuses a 2D connectivity on a 3D grid. */
vh_status vh_plan_connectivity(vh_context *context, int connectivity, const vh_image *grid);
/* The `reach` that back ends take. */
int vh_connectivity_reach(int connectivity);

/* The job's voxel at (i, j, k) of its input or of an image option. */
vh_status vh_job_value(const vh_job *job, const vh_image *image, const int64_t voxel[3],
                       double *value);

/* Scratch bits of the input voxels in the interval, and in `within` unless that is NULL. */
vh_status vh_job_select(const vh_job *job, vh_interval interval, const vh_bits *within,
                        vh_bits *bits);

/* Scratch bits of the non-zero voxels of the input or an image option. `*bits` points to `storage`,
 * or is NULL if the image is. */
vh_status vh_job_mask(const vh_job *job, const vh_image *image, vh_bits *storage,
                      const vh_bits **bits);

/* Writes the job's output and reports its "voxels". */
vh_status vh_job_write_mask(const vh_job *job, const vh_bits *bits);

/* The value of a key of that type. */
double vh_key_value(vh_type type, int32_t key);

#endif
