/* These functions estimate wall-clock times. The choices made from them never change a result. */
#ifndef VH_ENGINE_DEVICE_CHOICE_H
#define VH_ENGINE_DEVICE_CHOICE_H

#include "engine/step.h"
#include "io/voxel_file.h"

/* This describes the work that happens while the input is being read. */
typedef struct vh_arrival {
    double read_ms;
    double cpu_ns; /* cost per voxel of the steps that can run meanwhile */
} vh_arrival;

/* Estimates the time to read the voxels. `file` comes from vh_read_header, and may be NULL. */
double vh_estimate_read_ms(const vh_context *context, const vh_image *grid,
                           const vh_voxel_file *file);

/* Estimates the time for steps that cost `cpu_ns` per voxel, on the context's threads or GPU. */
double vh_estimate_compute_ms(const vh_context *context, vh_memory memory, const vh_image *grid,
                              double cpu_ns);

/* Estimates the time on a GPU that is already started, including the upload and download. */
double vh_estimate_gpu_ms(const vh_context *context, const vh_image *grid, const vh_plan *total);

/* Returns false for a step that cannot run in slabs and may exceed the GPU memory limit. */
bool vh_plan_fits_gpu(const vh_context *context, const vh_image *grid, const vh_plan *plan);

/* Returns whether the GPU should be faster, if it is started while the input is read. */
bool vh_gpu_is_faster(const vh_context *context, const vh_image *grid, const vh_plan *total,
                      vh_arrival arrival);

/* Chooses the device for an image. `total` has the steps' summed cost and the last one's type. */
vh_memory vh_choose_memory(vh_context *context, const vh_image *input, const vh_plan *total);

#endif
