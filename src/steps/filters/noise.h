/* The edge-preserving filters share the option --noise, and its estimate. */
#ifndef VH_STEPS_FILTERS_NOISE_H
#define VH_STEPS_FILTERS_NOISE_H

#include "engine/options.h"
#include "steps/filters/sampling.h"

#define VH_NOISE_OPTION(options)                                                                  \
    VH_NUMBER_OPTION(options, noise, "S",                                                         \
                     "Standard deviation of the noise, estimated if left out; more smooths more", \
                     .max = VH_GREATEST_STRENGTH)

/* Plans a float32 result. It can be cut into parts only if the noise is given. */
void vh_plan_denoising(vh_plan *plan, double noise, double cpu_ns);

/* Gives the option's value, or estimates and reports the noise if that is NaN. If the result is 0,
 * it also writes the input to the output, and the step is done. */
vh_status vh_job_noise(const vh_job *job, double given, double *noise);

#endif
