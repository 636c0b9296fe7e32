/* Options and operations that several steps share. */
#ifndef VH_STEPS_COMMON_H
#define VH_STEPS_COMMON_H

#include "steps/step.h"

#include <float.h>

extern const char *const vh_border_names[];

/* clang-format off */
#define VH_BORDER_OPTION(options) \
    {{.name = "border", .kind = VH_OPTION_CHOICE, .placeholder = "MODE", \
      .summary = "What lies beyond the edge, as in SciPy; constant is 0", \
      .default_text = "reflect", .choices = vh_border_names}, .offset = offsetof(options, border)}

#define VH_BOUND_OPTIONS(options) \
    VH_NUMBER_OPTION(options, lower, "L", "The least value in the interval", VH_ANY_NUMBER), \
    VH_NUMBER_OPTION(options, upper, "U", "The greatest value in the interval", VH_ANY_NUMBER)

#define VH_CONNECTIVITY_OPTION(options) \
    {{.name = "connectivity", .kind = VH_OPTION_INTEGER, .placeholder = "N", \
      .summary = "Neighbours of a voxel: 6, 18 or 26; in 2D, 4 (as 6) or 8", \
      .default_text = "6", .least = 4, .greatest = 26}, .offset = offsetof(options, connectivity)}

#define VH_IMAGE_OPTION(options, field, text) \
    {{.name = #field, .kind = VH_OPTION_IMAGE, .placeholder = "IMAGE", .summary = (text)}, \
     .offset = offsetof(options, field)}

#define VH_NUMBER_OPTION(options, field, shown_as, text, ...) \
    {{.name = #field, .kind = VH_OPTION_NUMBER, .placeholder = (shown_as), .summary = (text), \
      __VA_ARGS__}, .offset = offsetof(options, field)}

#define VH_ANY_NUMBER .least = -INFINITY, .greatest = INFINITY
#define VH_FINITE_NUMBER .least = -FLT_MAX, .greatest = FLT_MAX

#define VH_OPERAND(options, field) \
    {{.name = #field, .kind = VH_OPTION_IMAGE, .placeholder = "IMAGE", .required = true}, \
     .offset = offsetof(options, field), .is_operand = true}
/* clang-format on */

/* Both ends belong to it. */
typedef struct vh_interval {
    double lower, upper;
} vh_interval;

#define VH_FINITE ((vh_interval){-FLT_MAX, FLT_MAX})

/* The interval of v > bound. */
vh_interval vh_interval_above(double bound);
/* The finite values that a type can hold. */
vh_interval vh_type_range(vh_type type);
/* The smallest integer type that holds those whole numbers, or else float32. */
vh_type vh_type_holding(vh_interval range);
/* Exactly the keys whose values are in the interval: bounds are never rounded into the type. */
vh_selection vh_selection_of(vh_type type, vh_interval interval);

/* From options in which NaN means no bound. */
vh_interval vh_interval_of(double lower, double upper);
vh_status vh_check_bounds(vh_context *context, double lower, double upper);

vh_status vh_check_connectivity(vh_context *context, int connectivity);
/* Refuses a 2D connectivity on a 3D grid. */
vh_status vh_plan_connectivity(vh_context *context, int connectivity, const vh_image *grid);
vh_touch vh_touch_of(int connectivity);

/* Plans a step whose result is a mask. */
void vh_plan_mask(vh_plan *plan, double cpu_ns);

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

/* Scratch bits of a volume's non-zero voxels. */
vh_status vh_job_non_zero(const vh_job *job, const vh_volume *volume, vh_bits *bits);
/* The same for an optional image. `*bits` points to `storage`, or is NULL if the image is. */
vh_status vh_job_mask(const vh_job *job, const vh_image *image, vh_bits *storage,
                      const vh_bits **bits);

/* The input voxels in the interval and `within` that are connected to a seed. `out` may be `seeds`.
 */
vh_status vh_job_spread(const vh_job *job, vh_interval interval, const vh_bits *within,
                        int connectivity, const vh_bits *seeds, const vh_bits *out);

/* Changes `bits` in place. `other` is NULL for VH_LOGIC_INVERT. */
vh_status vh_job_combine(const vh_job *job, const vh_bits *bits, vh_logic_kind kind,
                         const vh_bits *other);

/* Reports, as "voxels", how many of the job's written output are not 0. */
vh_status vh_job_report_non_zero(const vh_job *job);
/* Writes the job's output and reports its "voxels". */
vh_status vh_job_write_mask(const vh_job *job, const vh_bits *bits);

/* For a step whose first result is "voxels": whether it has reported none for this volume. */
bool vh_job_is_empty(const vh_job *job);

/* Says so if int32 input becomes float32 output that cannot hold all its digits. */
vh_status vh_note_lost_digits(const vh_job *job);

/* The value of a key of that type. */
double vh_key_value(vh_type type, int32_t key);

#endif
