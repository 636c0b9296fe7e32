/* This builds the symmetric kernels that the primitive `convolve` takes. */
#ifndef VH_STEPS_COMMON_KERNEL_H
#define VH_STEPS_COMMON_KERNEL_H

#include "kernels/backend.h"

/* Returns the weight of a tap, before the weights are normalised. */
typedef double (*vh_weight_fn)(int64_t offset, double parameter);

double vh_gaussian_weight(int64_t offset, double sigma);

/* Samples the weights from -reach to reach for an axis of length n, and gives them a sum of 1. They
 * are in scratch memory. */
vh_status vh_make_kernel(vh_context *context, vh_weight_fn weight_at, double parameter,
                         int64_t reach, int64_t n, vh_border border, vh_kernel *kernel);

#endif
