/* VH_DEVICE_AUTO: an estimate of which device finishes first. */
#include "core/gpu.h"
#include "steps/step.h"

/* Round figures from an H100 and its host. */
static const double cuda_start_ms = 450;
static const double launch_ms = 0.1;
static const double transfer_bytes_per_ms = 5e6;
static const double gpu_in_cores = 300;
static const double scalar_slowdown = 10;

vh_memory vh_choose_memory(vh_context *context, const vh_image *input, const vh_plan *total) {
    if (context->device != VH_DEVICE_AUTO)
        return context->device == VH_DEVICE_CUDA ? VH_MEMORY_CUDA : VH_MEMORY_HOST;
    if (input->memory == VH_MEMORY_CUDA)
        return VH_MEMORY_CUDA;

    const double voxels = (double)vh_image_count(input);
    const double one_core_ms = voxels * total->cpu_ns / 1e6;
    const double cpu_ms =
        one_core_ms * (context->simd == VH_SIMD_SCALAR ? scalar_slowdown : 1) / context->threads;
    const double bytes = voxels * (double)(vh_type_size(input->type) + vh_type_size(total->type));
    const double gpu_ms = (context->gpu_started ? launch_ms : cuda_start_ms) +
                          bytes / transfer_bytes_per_ms + one_core_ms / gpu_in_cores;
    return gpu_ms < cpu_ms && vh_gpu_start(context) == VH_OK ? VH_MEMORY_CUDA : VH_MEMORY_HOST;
}

bool vh_cpu_takes_over(vh_context *context, vh_status status, vh_memory memory) {
    if (status != VH_ERROR_MEMORY || memory != VH_MEMORY_CUDA || context->device != VH_DEVICE_AUTO)
        return false;
    vh_note(context, "%s: the GPU is short of memory, so the CPU takes over", context->report.step);
    return true;
}
