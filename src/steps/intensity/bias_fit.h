/* This runs the levels and iterations of N4. */
#ifndef VH_STEPS_INTENSITY_BIAS_FIT_H
#define VH_STEPS_INTENSITY_BIAS_FIT_H

#include "steps/intensity/bias_samples.h"

/* Gives the logarithm of the field up to a constant, and counts the iterations of all levels. */
vh_status vh_fit_bias_field(const vh_job *job, const vh_bias_samples *samples,
                            vh_control_grid *field, int *iterations);

#endif
