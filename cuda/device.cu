/* Switches the thread's current device through the driver's context stack. The runtime API cannot
 * do this: a query starts CUDA, and restoring with cudaSetDevice creates a context on GPU 0 for a
 * thread that had none, and replaces one that the caller made through the driver. */
#include "device.cuh"

#include <cuda.h>

#include <dlfcn.h>
#include <link.h>

namespace vh {
namespace {

// The program must start without a driver, so this looks only for one that is loaded already.
void *loaded_driver() {
    static thread_local void *handle;
    static thread_local unsigned long long loads_seen;
    if (handle)
        return handle;
    /* A failed dlopen searches the disk, so retry only after another library has been loaded. */
    unsigned long long loads = 0;
    dl_iterate_phdr(
        [](dl_phdr_info *first, size_t, void *count) {
            *static_cast<unsigned long long *>(count) = first->dlpi_adds;
            return 1;
        },
        &loads);
    if (loads != loads_seen)
        handle = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
    loads_seen = loads;
    return handle;
}

#define FIND(name) reinterpret_cast<decltype(&name)>(dlsym(loaded_driver(), #name))

struct Driver {
    decltype(&cuCtxGetDevice) current_device = FIND(cuCtxGetDevice);
    decltype(&cuDevicePrimaryCtxRetain) retain = FIND(cuDevicePrimaryCtxRetain);
    decltype(&cuCtxPushCurrent_v2) push = FIND(cuCtxPushCurrent_v2);
    decltype(&cuCtxPopCurrent_v2) pop = FIND(cuCtxPopCurrent_v2);
    decltype(&cuThreadExchangeStreamCaptureMode) exchange_capture_mode =
        FIND(cuThreadExchangeStreamCaptureMode);
};

/* Call this only once the driver is loaded. */
const Driver &driver() {
    static const Driver functions;
    return functions;
}

/* The primary context that this thread retained last. */
thread_local struct {
    int gpu;
    CUcontext context;
} primary;

/* The driver and the runtime use the same error codes. */
cudaError_t error_of(CUresult result) {
    return static_cast<cudaError_t>(result);
}

cudaError_t push_gpu(int gpu) {
    const cudaError_t error = primary.context && primary.gpu == gpu ? cudaSuccess : retain_gpu(gpu);
    return error == cudaSuccess ? error_of(driver().push(primary.context)) : error;
}

int exchange_capture_mode(int wanted) {
    auto mode = static_cast<CUstreamCaptureMode>(wanted);
    driver().exchange_capture_mode(&mode);
    return mode;
}

} // namespace

/* The reference is never released, like the runtime's own. */
cudaError_t retain_gpu(int gpu) {
    if (!loaded_driver())
        return cudaErrorInsufficientDriver;
    CUcontext context;
    const int callers_mode = exchange_capture_mode(CU_STREAM_CAPTURE_MODE_RELAXED);
    const cudaError_t error = error_of(driver().retain(&context, gpu));
    exchange_capture_mode(callers_mode);
    if (error == cudaSuccess)
        primary = {gpu, context};
    return error;
}

/* In the default mode, an allocation or a wait invalidates any stream capture in the process, even
 * an unrelated one. */
DeviceGuard::DeviceGuard(int gpu) : error(push_gpu(gpu)) {
    if (error == cudaSuccess)
        callers_capture_mode = exchange_capture_mode(CU_STREAM_CAPTURE_MODE_RELAXED);
}

DeviceGuard::~DeviceGuard() {
    if (error != cudaSuccess)
        return;
    exchange_capture_mode(callers_capture_mode);
    CUcontext popped;
    driver().pop(&popped);
}

} // namespace vh

int vh_gpu_current(void) {
    CUdevice gpu;
    return vh::loaded_driver() && vh::driver().current_device(&gpu) == CUDA_SUCCESS ? gpu : 0;
}
