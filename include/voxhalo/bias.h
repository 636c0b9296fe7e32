/* This step removes the smooth shading of an MRI. docs/steps.md defines the result. It follows the
 * rules of the steps in steps.h. */
#ifndef VOXHALO_BIAS_H
#define VOXHALO_BIAS_H

#include "voxhalo/grids.h"

VH_BEGIN_C

/* vh_bias divides each volume by its bias field, which N4 estimates, and gives float32. A mask
 * without a positive voxel and a CT in Hounsfield units are VH_ERROR_DATA. Results: "iterations",
 * "field_min", "field_max", "mask_voxels" and, unless `within` is given, "threshold". */
typedef struct vh_bias_options {
    size_t struct_size;
    const vh_image *within; /* the field is fitted under this mask; NULL takes Otsu's */
    double convergence;     /* a level ends once the field changes by less; 0 for never */
    int32_t shrink[3];      /* the fit takes one voxel in so many; all 0 has it chosen */
    int32_t levels;         /* each halves the distance between the spline's knots */
    int32_t iterations;     /* at most, in each level */
    int32_t field;          /* 1 gives the field instead of the corrected image */
} vh_bias_options;

/* clang-format off */
#define VH_BIAS_OPTIONS {sizeof(vh_bias_options), NULL, 0.001, {0, 0, 0}, 4, 50, 0}
/* clang-format on */

VH_API vh_status vh_bias(vh_context *context, const vh_image *image, const vh_bias_options *options,
                         vh_image **out);

VH_END_C
#endif
