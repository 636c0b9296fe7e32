/* All kernels share these helpers for launches and small transfers. */
#pragma once

#include "core/gpu.h"
#include "core/memory.h"
#include "core/transfer.h"
#include "device.cuh"
#include "kernels/backend.h"

#include <cuda_runtime.h>
#include <type_traits>

namespace vh {

constexpr int WARP = 32;
constexpr unsigned ALL_LANES = 0xffffffffU;
/* Every supported card gives a block this much shared memory by default. */
constexpr size_t SHARED_BYTES = 48 << 10;

template <typename T> vh_status scratch(vh_context *context, int64_t count, T **data) {
    return vh_scratch(context, VH_MEMORY_CUDA, count * sizeof(T), data);
}

template <typename T> vh_status clear(vh_context *context, T *data, int64_t count, int byte = 0) {
    return on_stream(context, [&] {
        return cudaMemsetAsync(data, byte, count * sizeof(T), stream_of(context));
    });
}

template <typename T> vh_status zeroed_scratch(vh_context *context, int64_t count, T **data) {
    VH_TRY(scratch(context, count, data));
    return clear(context, *data, count);
}

/* Copies pageable host values to scratch memory. CUDA has read them when this returns. */
template <typename T>
vh_status upload(vh_context *context, const T *values, int64_t count, T **data) {
    VH_TRY(scratch(context, count, data));
    return on_stream(context, [&] {
        return cudaMemcpyAsync(*data, values, count * sizeof(T), cudaMemcpyHostToDevice,
                               stream_of(context));
    });
}

template <typename T>
vh_status download(vh_context *context, const T *data, int64_t count, T *values) {
    return vh_transfer_result(context, values, data, count * sizeof(T));
}

// Grids are one-dimensional, since y and z stop at 65535 blocks.
struct Grid {
    int64_t blocks;
    int threads;
    size_t shared_bytes = 0;
};

/* Returns a grid with a thread for each item. */
inline Grid covering(int64_t items, int threads = 256) {
    return {vh_divide_up(items, threads), threads};
}

/* Returns just enough blocks to fill the GPU, for kernels with a grid-stride loop. */
inline Grid filling(const vh_context *context, int64_t items, int threads = 256) {
    return {vh_min(vh_divide_up(items, threads), context->multiprocessors * (2048 / threads)),
            threads};
}

inline vh_status check_grid(vh_context *context, Grid grid) {
    if (grid.blocks <= INT32_MAX)
        return VH_OK;
    return vh_fail(context, VH_ERROR_MEMORY, "the image is too large for the GPU; use the CPU");
}

template <typename... Parameters, typename... Arguments>
vh_status launch(vh_context *context, void (*kernel)(Parameters...), Grid grid,
                 Arguments... arguments) {
    if (grid.blocks == 0)
        return VH_OK;
    VH_TRY(check_grid(context, grid));
    cudaLaunchConfig_t config = {};
    config.gridDim = static_cast<unsigned>(grid.blocks);
    config.blockDim = grid.threads;
    config.dynamicSmemBytes = grid.shared_bytes;
    config.stream = stream_of(context);
    return on_stream(context, [&] { return cudaLaunchKernelEx(&config, kernel, arguments...); });
}

/* Splits long work into several calls of launch_part(first, count). Each item visits up to `visits`
 * voxels. A running kernel cannot be cancelled, and a display's watchdog kills one that takes
 * seconds. */
template <typename LaunchPart>
vh_status in_parts(vh_context *context, int64_t items, int64_t visits, LaunchPart launch_part) {
    const int64_t most =
        vh_max(1, context->tuning.launch_visits * context->multiprocessors / visits);
    for (int64_t first = 0; first < items; first += most) {
        if (first > 0) {
            VH_TRY(vh_gpu_wait(context));
            VH_TRY(vh_progress(context, static_cast<double>(first) / static_cast<double>(items)));
        }
        VH_TRY(launch_part(first, vh_min(most, items - first)));
    }
    return VH_OK;
}

/* Splits a launch by blocks. The kernel's first parameter is the number of earlier blocks. */
template <typename Kernel, typename... Arguments>
vh_status launch_in_parts(vh_context *context, Kernel kernel, Grid grid, int64_t visits,
                          Arguments... arguments) {
    VH_TRY(check_grid(context, grid));
    return in_parts(context, grid.blocks, visits, [&](int64_t first, int64_t blocks) {
        return launch(context, kernel, {blocks, grid.threads, grid.shared_bytes},
                      static_cast<unsigned>(first), arguments...);
    });
}

/* CUB is called twice: first for the size of its temporary storage, and then to do the work. */
template <typename Call> vh_status run_cub(vh_context *context, Call call) {
    size_t bytes = 0;
    char *storage = nullptr;
    const auto call_cub = [&] {
        cudaGetLastError(); /* Otherwise CUB would report an error left by the caller. */
        return call(storage, bytes);
    };
    VH_TRY(on_stream(context, call_cub));
    VH_TRY(scratch(context, bytes, &storage));
    return on_stream(context, call_cub);
}

__device__ inline int64_t thread_index() {
    return int64_t{blockIdx.x} * blockDim.x + threadIdx.x;
}

__device__ inline int64_t thread_count() {
    return int64_t{gridDim.x} * blockDim.x;
}

/* Adds atomically, and returns the counter's previous value. */
__device__ inline uint64_t add_count(uint64_t *counter, uint64_t amount) {
    return atomicAdd(reinterpret_cast<unsigned long long *>(counter), amount);
}

/* Asks for a line in the L2 cache. The address must be valid. */
__device__ inline void prefetch(const void *address) {
    asm volatile("prefetch.global.L2 [%0];" ::"l"(address));
}

/* Divides numbers from 0 by a multiplication, since a GPU takes long to divide in 64 bits. */
struct Divisor {
    uint64_t divisor, reciprocal;

    explicit Divisor(int64_t by) : divisor(by), reciprocal(UINT64_MAX / by) {}

    __device__ int64_t quotient(int64_t number) const {
        const uint64_t estimate = __umul64hi(number, reciprocal);
        return estimate + (number - estimate * divisor >= divisor);
    }
};

#define VH_DECLARE(entry) std::remove_pointer_t<decltype(vh_backend::entry)> entry;
VH_PRIMITIVES(VH_DECLARE)

} // namespace vh
