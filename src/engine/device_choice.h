/* Rough wall-clock times, for choices that change no result. */
#ifndef VH_ENGINE_DEVICE_CHOICE_H
#define VH_ENGINE_DEVICE_CHOICE_H

#include "engine/step.h"
#include "io/voxel_file.h"

/* What goes on before the whole input is there. */
typedef struct vh_arrival {
    double read_ms;
    double cpu_ns; /* of the steps that can run meanwhile */
} vh_arrival;

/* Reading the voxels of a grid, with the `file` that vh_read_header gave, which may be NULL. */
double vh_estimate_read_ms(const vh_context *context, const vh_image *grid,
                           const vh_voxel_file *file);

/* Steps of that cost on every voxel of the grid, on all the context's threads or on its GPU. */
double vh_estimate_compute_ms(const vh_context *context, vh_memory memory, const vh_image *grid,
                              double cpu_ns);

/* Those steps on a GPU that is started, with the upload and the download. */
double vh_estimate_gpu_ms(const vh_context *context, const vh_image *grid, const vh_plan *total);

/* False for a step that cannot be cut into slabs, and may not fit the context's limit. */
bool vh_plan_fits_gpu(const vh_context *context, const vh_image *grid, const vh_plan *plan);

/* Whether a GPU should finish first, if it is started while the input arrives. */
bool vh_gpu_pays(const vh_context *context, const vh_image *grid, const vh_plan *total,
                 vh_arrival arrival);

/* Where to work on an image whose steps add up to `total`, which has the last one's type. */
vh_memory vh_choose_memory(vh_context *context, const vh_image *input, const vh_plan *total);

#endif
