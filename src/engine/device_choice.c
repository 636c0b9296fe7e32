/* VH_DEVICE_AUTO: an estimate of which device finishes first. */
#include "engine/device_choice.h"

#include "core/cores.h"
#include "core/gpu.h"
#include "core/memory.h"

/* Approximate measurements of whole commands on real scans, on the hosts of an H100 and an H200. A
 * plan's cost is for a quick core with warm memory, and these cores take longer. */
static const double cuda_start_ms = 240;
static const double cuda_exit_ms = 100;
static const double launch_ms = 0.1;
static const double gpu_in_cores = 150;
static const double transfer_bytes_per_core_ms = 4e6;
static const double most_transfer_bytes_per_ms = 17e6;
static const double serial_share = 0.033;
static const double simd_slowdown[] = {
    [VH_SIMD_SCALAR] = 15, [VH_SIMD_AVX2] = 1.6, [VH_SIMD_AVX512] = 1.5};
static const double copied_bytes_per_ms = 3e6;
/* This is for a format that is read slice by slice, and nearly the rate of uncompressed DICOM. A
 * slower read makes a wrong choice matter less. */
static const double decoded_bytes_per_ms = 7e5;

static int cores(const vh_context *context) {
    return (int)vh_min(context->threads, vh_usable_cores());
}

static double speed_up(const vh_context *context) {
    return cores(context) / (1 + (cores(context) - 1) * serial_share);
}

double vh_estimate_read_ms(const vh_context *context, const vh_image *grid,
                           const vh_voxel_file *file) {
    if (!file)
        return (double)vh_image_bytes(grid) / decoded_bytes_per_ms /
               fmin(speed_up(context), (double)grid->size[2]);
    return file->input.gzip ? vh_input_inflate_ms(&file->input, context->threads, file->end)
                            : (double)file->bytes / copied_bytes_per_ms / speed_up(context);
}

double vh_estimate_compute_ms(const vh_context *context, vh_memory memory, const vh_image *grid,
                              double cpu_ns) {
    const double one_core_ms = (double)vh_image_voxel_count(grid) * cpu_ns / 1e6;
    return memory == VH_MEMORY_CUDA
               ? one_core_ms / gpu_in_cores
               : one_core_ms * simd_slowdown[context->simd] / speed_up(context);
}

/* Reading occupies one core, and the streamed steps share the others. */
static double cpu_ms(const vh_context *context, const vh_image *grid, const vh_plan *total,
                     vh_arrival arrival) {
    const double all_ms = vh_estimate_compute_ms(context, VH_MEMORY_HOST, grid, total->cpu_ns);
    const double early_ms = vh_estimate_compute_ms(context, VH_MEMORY_HOST, grid, arrival.cpu_ns);
    const double spare_ms = arrival.read_ms * (1 - 1 / speed_up(context));
    return arrival.read_ms + all_ms - fmin(early_ms, spare_ms);
}

double vh_estimate_gpu_ms(const vh_context *context, const vh_image *grid, const vh_plan *total) {
    const double bytes = (double)vh_image_voxel_count(grid) *
                         (double)(vh_type_size(grid->type) + vh_type_size(total->type));
    return launch_ms +
           bytes / fmin(cores(context) * transfer_bytes_per_core_ms, most_transfer_bytes_per_ms) +
           vh_estimate_compute_ms(context, VH_MEMORY_CUDA, grid, total->cpu_ns);
}

static double gpu_ms(const vh_context *context, const vh_image *grid, const vh_plan *total,
                     double read_ms) {
    double ready_ms = read_ms;
    if (!context->gpu_started)
        ready_ms +=
            cuda_start_ms + cuda_exit_ms - (cores(context) > 1 ? fmin(read_ms, cuda_start_ms) : 0);
    return ready_ms + vh_estimate_gpu_ms(context, grid, total);
}

bool vh_plan_fits_gpu(const vh_context *context, const vh_image *grid, const vh_plan *plan) {
    return (size_t)(plan->whole_bytes * vh_voxels_per_volume(grid)) <= vh_gpu_memory_left(context);
}

bool vh_gpu_is_faster(const vh_context *context, const vh_image *grid, const vh_plan *total,
                      vh_arrival arrival) {
    return vh_plan_fits_gpu(context, grid, total) &&
           gpu_ms(context, grid, total, arrival.read_ms) < cpu_ms(context, grid, total, arrival);
}

vh_memory vh_choose_memory(vh_context *context, const vh_image *input, const vh_plan *total) {
    if (context->device != VH_DEVICE_AUTO)
        return context->device == VH_DEVICE_CUDA ? VH_MEMORY_CUDA : VH_MEMORY_HOST;
    if (input->memory == VH_MEMORY_CUDA)
        return VH_MEMORY_CUDA;
    return vh_gpu_is_faster(context, input, total, (vh_arrival){0}) &&
                   vh_gpu_start(context) == VH_OK
               ? VH_MEMORY_CUDA
               : VH_MEMORY_HOST;
}
