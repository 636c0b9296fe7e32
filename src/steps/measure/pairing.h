/* Runs a measurement of one image or two, as src/engine/apply.c runs a step. */
#ifndef VH_STEPS_MEASURE_PAIRING_H
#define VH_STEPS_MEASURE_PAIRING_H

#include "engine/job.h"
#include "voxhalo/measure.h"

typedef struct vh_measurement {
    const char *name;
    const char *second_name; /* for errors */
    double cpu_ns;
    /* Measures job->volume. `second` may be NULL, and is otherwise on the job's grid. After running
     * out of GPU memory the volumes start again from 0. */
    vh_status (*measure)(const vh_job *job, const vh_image *second, void *result);
} vh_measurement;

vh_status vh_measure(vh_context *context, const vh_measurement *measurement, const vh_image *first,
                     const vh_image *second, void *result);

/* Makes room for `count` more items in an array that realloc owns. */
vh_status vh_reserve(vh_context *context, void *array, size_t used, size_t count, size_t item_size);

#endif
