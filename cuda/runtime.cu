// Starting CUDA, memory and transfers, and the back end's table.
#include "launch.cuh"

#include <cstdio>

using vh::on_gpu;

static cudaError_t do_nothing(int gpu) {
    return on_gpu(gpu, [] { return cudaFree(nullptr); });
}

vh_status vh::check(vh_context *context, cudaError_t error) {
    if (error == cudaSuccess)
        return VH_OK;
    cudaGetLastError(); /* Clear it, or the next call would report it too. */
    if (error == cudaErrorMemoryAllocation)
        return vh_fail(context, VH_ERROR_MEMORY, "out of GPU memory; free some or use the CPU");
    if (error == cudaErrorStreamCaptureUnsupported || error == cudaErrorStreamCaptureImplicit ||
        error == cudaErrorStreamCaptureInvalidated)
        return vh_fail(context, VH_ERROR_DEVICE,
                       "a CUDA graph is being captured on cuda:%d, and voxhalo cannot be part of "
                       "one, since it waits for its work; call it before or after the capture",
                       context->gpu);
    // A fault in any kernel of the process, the caller's too, makes every later call fail.
    context->gpu_has_fault = context->gpu_started && do_nothing(context->gpu) == error;
    return vh_fail(context, VH_ERROR_DEVICE, "cuda:%d failed: %s; %s", context->gpu,
                   cudaGetErrorString(error),
                   context->gpu_has_fault ? "this process can no longer use it, so start another "
                                            "or use the CPU"
                                          : "use the CPU");
}

static vh_status find_gpu(vh_context *context, int gpu) {
    int count = 0;
    const cudaError_t error = cudaGetDeviceCount(&count);
    if (error != cudaSuccess) {
        cudaGetLastError();
        if (error != cudaErrorInsufficientDriver)
            return vh_fail(context, VH_ERROR_DEVICE, "no GPU: %s; use the CPU",
                           cudaGetErrorString(error));
        return vh_fail(context, VH_ERROR_DEVICE,
                       "no GPU: there is no NVIDIA driver for CUDA %d; install one or use the CPU",
                       CUDART_VERSION / 1000);
    }
    if (gpu < 0 || gpu >= count)
        return vh_fail(context, VH_ERROR_DEVICE, "no GPU cuda:%d: the last one is cuda:%d", gpu,
                       count - 1);
    return VH_OK;
}

static __global__ void probe() {}

vh_status vh_gpu_open(vh_context *context) {
    const int gpu = context->gpu;
    VH_TRY(find_gpu(context, gpu));
    VH_TRY(vh::check(context, vh::retain_gpu(gpu)));
    /* These fail after a fault, or if the build has no code for this card. Failing here lets `auto`
     * fall back to the CPU. */
    VH_TRY(vh::check(context, do_nothing(gpu)));
    cudaFuncAttributes attributes;
    VH_TRY(
        vh::check(context, on_gpu(gpu, [&] { return cudaFuncGetAttributes(&attributes, probe); })));
    return vh::check(context, cudaDeviceGetAttribute(&context->multiprocessors,
                                                     cudaDevAttrMultiProcessorCount, gpu));
}

vh_status vh_gpu_describe(vh_context *context, int gpu, const vh_gpu_info **info) {
    VH_TRY(find_gpu(context, gpu));
    cudaDeviceProp properties;
    VH_TRY(vh::check(context, cudaGetDeviceProperties(&properties, gpu)));
    snprintf(context->described_gpu_name, sizeof context->described_gpu_name, "%s",
             properties.name);
    context->described_gpu = {context->described_gpu_name, properties.totalGlobalMem,
                              properties.major, properties.minor, properties.multiProcessorCount};
    *info = &context->described_gpu;
    return VH_OK;
}

void *vh_gpu_allocate(int gpu, size_t bytes) {
    void *data = nullptr;
    return on_gpu(gpu, [&] { return cudaMalloc(&data, bytes); }) ? nullptr : data;
}

void vh_gpu_release(int gpu, void *data) {
    on_gpu(gpu, [&] { return cudaFree(data); });
}

vh_status vh_gpu_wait(vh_context *context) {
    return vh::on_stream(context, [&] { return cudaStreamSynchronize(vh::stream_of(context)); });
}

vh_status vh_gpu_copy(vh_context *context, void *to, const void *from, size_t bytes) {
    VH_TRY(vh::on_stream(context, [&] {
        return cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, vh::stream_of(context));
    }));
    return vh_gpu_wait(context);
}

static __global__ void copy_kernel(char *to, const char *from) {
    to[threadIdx.x] = from[threadIdx.x];
}

/* A kernel follows the last one a few microseconds sooner than the copy engine does. */
vh_status vh_gpu_copy_to_pinned(vh_context *context, void *to, const void *from, size_t bytes) {
    if (bytes == 0 || bytes > 256)
        return vh_gpu_copy(context, to, from, bytes);
    VH_TRY(vh::launch(context, copy_kernel, {1, static_cast<int>(bytes)}, static_cast<char *>(to),
                      static_cast<const char *>(from)));
    return vh_gpu_wait(context);
}

bool vh_gpu_owns(const vh_context *context, const void *data) {
    cudaPointerAttributes attributes = {};
    if (on_gpu(context->gpu, [&] { return cudaPointerGetAttributes(&attributes, data); }))
        return false;
    return attributes.type == cudaMemoryTypeManaged ||
           (attributes.type == cudaMemoryTypeDevice && attributes.device == context->gpu);
}

void *vh_gpu_pin(int gpu, size_t bytes) {
    void *data = nullptr;
    return on_gpu(gpu, [&] { return cudaMallocHost(&data, bytes); }) ? nullptr : data;
}

void vh_gpu_unpin(int gpu, void *data) {
    on_gpu(gpu, [&] { return cudaFreeHost(data); });
}

bool vh_gpu_is_pinned(int gpu, const void *data) {
    cudaPointerAttributes attributes = {};
    return !on_gpu(gpu, [&] { return cudaPointerGetAttributes(&attributes, data); }) &&
           attributes.type == cudaMemoryTypeHost;
}

void *vh_gpu_open_queue(int gpu) {
    cudaStream_t stream = nullptr;
    const auto create = [&] { return cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking); };
    return on_gpu(gpu, create) ? nullptr : stream;
}

void vh_gpu_close_queue(int gpu, void *queue) {
    on_gpu(gpu, [&] { return cudaStreamDestroy(static_cast<cudaStream_t>(queue)); });
}

int vh_gpu_enqueue(int gpu, void *queue, void *to, const void *from, size_t bytes) {
    const auto stream = static_cast<cudaStream_t>(queue);
    return on_gpu(gpu, [&] { return cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream); });
}

int vh_gpu_drain(int gpu, void *queue) {
    return on_gpu(gpu, [&] { return cudaStreamSynchronize(static_cast<cudaStream_t>(queue)); });
}

vh_status vh_gpu_status(vh_context *context, int failure) {
    return vh::check(context, static_cast<cudaError_t>(failure));
}

#define ENTRY(name) vh::name,

const vh_backend *vh_backend_cuda(void) {
    static const vh_backend table = {VH_MEMORY_CUDA, VH_PRIMITIVES(ENTRY) nullptr};
    return &table;
}
