#include "shared_gpu.h"

#include <math.h>

/* cudaStreamPerThread. On the default stream, every item would wait for the others' kernels. */
#define STREAM_PER_THREAD ((void *)2)

/* Round figures from an H100 and its host: how long CUDA takes to start, and what starting and
 * stopping it add to the whole batch. */
static const double start_ms = 500, overhead_ms = 200;

static void *start(void *argument) {
    shared_gpu *gpu = argument;
    vh_context *context = vh_context_create();
    const bool works =
        context && vh_context_set_device(context, VH_DEVICE_CUDA, gpu->typed->gpu) == VH_OK;
    vh_context_free(context);
    gpu->state = works ? GPU_READY : GPU_MISSING;
    return NULL;
}

/* Steps fill a core's vector units and the memory bus, so unlike inflating they slow down when
 * every hardware thread has an item: three times, on 16 of them. */
static double crowding(int threads) {
    return fmin(1 + (threads - 1) / 8.0, 3);
}

void consider_gpu(shared_gpu *gpu, const vh_forecast *item, size_t items_left, int threads) {
    const double on_cpu_ms = item->read_ms + item->cpu_ms * crowding(threads);
    const double later_ms = on_cpu_ms * (double)items_left / threads - start_ms;
    const double saved_ms = later_ms * (1 - (item->read_ms + item->cuda_ms) / on_cpu_ms);
    /* A context takes the GPU only for steps that would be quicker there even without a crowd. */
    const bool pays = item->cuda_ms < item->cpu_ms && saved_ms > overhead_ms;
    gpu_state untried = GPU_UNTRIED;
    if (gpu->typed->device == VH_DEVICE_AUTO && pays &&
        atomic_compare_exchange_strong(&gpu->state, &untried, GPU_STARTING))
        gpu->has_thread = pthread_create(&gpu->thread, NULL, start, gpu) == 0;
}

vh_status offer_gpu(const shared_gpu *gpu, vh_context *context, int sharers) {
    const arguments *typed = gpu->typed;
    const size_t share = typed->gpu_memory / (size_t)sharers;
    vh_context_set_gpu_memory(context, typed->gpu_memory && !share ? 1 : share);
    vh_context_set_cuda_stream(context, STREAM_PER_THREAD); /* NOLINT(performance-no-int-to-ptr) */
    /* A context that has started its GPU leaves the start-up out when it chooses a device. Until
     * then it waits for the GPU only with an item that is worth the whole start-up. */
    const gpu_state state = gpu->state;
    const bool lacks_gpu =
        state == GPU_MISSING ||
        (state == GPU_READY && vh_context_set_device(context, VH_DEVICE_CUDA, typed->gpu) != VH_OK);
    return vh_context_set_device(context, lacks_gpu ? VH_DEVICE_CPU : typed->device, typed->gpu);
}

void close_gpu(shared_gpu *gpu) {
    if (gpu->has_thread)
        pthread_join(gpu->thread, NULL);
}
