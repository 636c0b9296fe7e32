/* This builds the symmetric kernels that the primitive `convolve` takes. */
#ifndef VH_STEPS_COMMON_KERNEL_H
#define VH_STEPS_COMMON_KERNEL_H

#include "kernels/backend.h"
#include "voxhalo/steps.h"

/* Returns the weight of a tap, before the weights are normalised. */
typedef double (*vh_weight_fn)(int64_t offset, double parameter);

double vh_gaussian_weight(int64_t offset, double sigma);

/* Samples the weights from -reach to reach for an axis of length n, and gives them a sum of 1. They
 * are in scratch memory. */
vh_status vh_make_kernel(vh_context *context, vh_weight_fn weight_at, double parameter,
                         int64_t reach, int64_t n, vh_border border, vh_kernel *kernel);

/* Returns how many voxels the step `gaussian` reaches along an axis of that grid. */
double vh_gaussian_radius(const vh_gaussian_options *options, const vh_image *grid, int axis);
/* Makes its kernels, if its plan has accepted the options. */
vh_status vh_gaussian_kernels(vh_context *context, const vh_gaussian_options *options,
                              const vh_image *grid, vh_kernel kernels[3]);

#endif
