/* These wrappers call CUDA without changing the calling thread's CUDA state. */
#pragma once

#include "core/gpu.h"

#include <cuda_runtime.h>

namespace vh {

// Turns a CUDA result into a status, with a message.
vh_status check(vh_context *context, cudaError_t error);

inline cudaStream_t stream_of(const vh_context *context) {
    return static_cast<cudaStream_t>(context->stream);
}

/* Retains the GPU's primary context, and creates it if needed. The runtime must have found the GPU
 * first. */
cudaError_t retain_gpu(int gpu);

/* While a guard exists, its GPU is the thread's current device, and the thread's calls cannot
 * invalidate a capture on another stream. */
class DeviceGuard {
  public:
    explicit DeviceGuard(int gpu);
    DeviceGuard(const DeviceGuard &) = delete;
    DeviceGuard &operator=(const DeviceGuard &) = delete;
    ~DeviceGuard();

    const cudaError_t error;

  private:
    int callers_capture_mode;
};

/* Makes a call on that GPU from any thread, and clears any error so that later calls do not see
 * it. */
template <typename Call> cudaError_t on_gpu(int gpu, Call call) {
    const DeviceGuard guard(gpu);
    const cudaError_t error = guard.error == cudaSuccess ? call() : guard.error;
    if (error != cudaSuccess)
        cudaGetLastError();
    return error;
}

// Makes a call that uses the context's stream, unless that is being captured: the work would be
// recorded and not done, and waiting for it would invalidate the capture.
template <typename Call> vh_status on_stream(vh_context *context, Call call) {
    const auto unless_captured = [&] {
        cudaStreamCaptureStatus capture;
        const cudaError_t error = cudaStreamIsCapturing(stream_of(context), &capture);
        if (error != cudaSuccess)
            return error;
        return capture == cudaStreamCaptureStatusNone ? call() : cudaErrorStreamCaptureUnsupported;
    };
    return check(context, on_gpu(context->gpu, unless_captured));
}

} // namespace vh
