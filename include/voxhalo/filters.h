/* These steps remove noise while they keep edges, or find edges and tubes. docs/steps.md defines
 * each result, and docs/denoising.md helps to choose.
 *
 * They follow the rules of the steps in steps.h, give float32, and reflect the image at its edge.
 * `noise` is the standard deviation of the noise. If it is NaN, it is estimated for each volume,
 * and is the result "noise". */
#ifndef VOXHALO_FILTERS_H
#define VOXHALO_FILTERS_H

#include "voxhalo/steps.h"

VH_BEGIN_C

/* vh_nlm is non-local means. Its widths are odd numbers of voxels, and 2D ignores k. */
typedef struct vh_nlm_options {
    size_t struct_size;
    double noise;
    int32_t patch[3];
    int32_t search[3];
    int32_t rician; /* 1: remove the bias of a magnitude MRI */
    int32_t reserved;
} vh_nlm_options;

/* vh_bilateral averages with Gaussian weights in space and in value. */
typedef struct vh_bilateral_options {
    size_t struct_size;
    vh_length sigma[3]; /* required, along i, j and k; 0 skips an axis; 2D ignores k */
    double noise;
} vh_bilateral_options;

/* vh_diffuse is Perona-Malik diffusion. */
typedef struct vh_diffuse_options {
    size_t struct_size;
    double noise;
    int32_t iterations;
    int32_t reserved;
} vh_diffuse_options;

/* vh_gradient gives the magnitude of the Gaussian gradient, per millimetre. */
typedef struct vh_gradient_options {
    size_t struct_size;
    vh_length sigma[3]; /* required, along i, j and k; 2D ignores k */
} vh_gradient_options;

/* vh_vesselness gives Frangi's measure of tubes, from 0 to 1. */
typedef struct vh_vesselness_options {
    size_t struct_size;
    vh_numbers sigmas; /* required, in millimetres */
    double contrast;   /* Frangi's c; if NaN, it is estimated, and is the result "contrast" */
    int32_t dark;      /* 1: find tubes that are darker than their surroundings */
    int32_t reserved;
} vh_vesselness_options;

/* clang-format off */
#define VH_NLM_OPTIONS {sizeof(vh_nlm_options), NAN, {3, 3, 3}, {5, 5, 5}, 0, 0}
#define VH_BILATERAL_OPTIONS {sizeof(vh_bilateral_options), \
    {{NAN, VH_LENGTH_MM}, {NAN, VH_LENGTH_MM}, {NAN, VH_LENGTH_MM}}, NAN}
#define VH_DIFFUSE_OPTIONS {sizeof(vh_diffuse_options), NAN, 5, 0}
#define VH_GRADIENT_OPTIONS {sizeof(vh_gradient_options), \
    {{NAN, VH_LENGTH_MM}, {NAN, VH_LENGTH_MM}, {NAN, VH_LENGTH_MM}}}
#define VH_VESSELNESS_OPTIONS {sizeof(vh_vesselness_options), {{0}, 0}, NAN, 0, 0}
/* clang-format on */

VH_API vh_status vh_nlm(vh_context *context, const vh_image *image, const vh_nlm_options *options,
                        vh_image **out);
VH_API vh_status vh_bilateral(vh_context *context, const vh_image *image,
                              const vh_bilateral_options *options, vh_image **out);
VH_API vh_status vh_diffuse(vh_context *context, const vh_image *image,
                            const vh_diffuse_options *options, vh_image **out);
VH_API vh_status vh_gradient(vh_context *context, const vh_image *image,
                             const vh_gradient_options *options, vh_image **out);
VH_API vh_status vh_vesselness(vh_context *context, const vh_image *image,
                               const vh_vesselness_options *options, vh_image **out);

VH_END_C
#endif
