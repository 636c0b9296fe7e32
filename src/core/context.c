#include "core/context.h"

#include "core/cores.h"
#include "core/gpu.h"
#include "core/memory.h"
#include "core/parallel.h"
#include "core/table.h"
#include "core/transfer.h"

#include <stdlib.h>
#include <string.h>

#define TEXT(number) #number
#define VERSION_TEXT(major, minor, patch) TEXT(major) "." TEXT(minor) "." TEXT(patch)

static const vh_tuning default_tuning = {.slot_bytes = 2 << 20,
                                         .most_threads = 16,
                                         .pinned_reuses = 16,
                                         .slab_bytes = 256 << 20,
                                         .least_slab_voxels = 1 << 16,
                                         .launch_visits = INT64_C(1) << 31,
                                         .scan_items = 1 << 30};

const char *vh_version(void) {
    return VERSION_TEXT(VH_VERSION_MAJOR, VH_VERSION_MINOR, VH_VERSION_PATCH);
}

static vh_simd best_simd(void) {
#ifdef VH_HAVE_AVX2
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma") ||
        !__builtin_cpu_supports("bmi2"))
        return VH_SIMD_SCALAR;
#ifdef VH_HAVE_AVX512
    if (__builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") &&
        __builtin_cpu_supports("avx512vl"))
        return VH_SIMD_AVX512;
#endif
    return VH_SIMD_AVX2;
#else
    return VH_SIMD_SCALAR;
#endif
}

vh_context *vh_context_create(void) {
    vh_context *context = calloc(1, sizeof *context);
    if (!context)
        return NULL;
    context->threads = vh_default_threads();
    context->simd = best_simd();
    context->tuning = default_tuning;
    context->task = "";
    context->report = (vh_report){.step = "", .device = VH_DEVICE_CPU};
    return context;
}

void vh_context_keep_headers(vh_context *context, void *headers, void (*free_headers)(void *)) {
    if (context->kept_headers)
        context->free_headers(context->kept_headers);
    context->kept_headers = headers;
    context->free_headers = free_headers;
}

void vh_context_free(vh_context *context) {
    if (!context)
        return;
    vh_context_keep_headers(context, NULL, NULL);
    vh_parallel_close(context);
    vh_memory_close(context);
    vh_transfer_close(context);
    free(context->result_values);
    vh_table_free(context->table);
    free(context);
}

vh_status vh_context_set_device(vh_context *context, vh_device device, int gpu) {
    if ((unsigned)device > VH_DEVICE_CUDA || gpu < 0)
        return vh_fail(context, VH_ERROR_ARGUMENT, "unknown device %d with GPU index %d", device,
                       gpu);
    if (context->gpu_started && device == VH_DEVICE_CPU)
        gpu = context->gpu;
    if (context->gpu_started && gpu != context->gpu)
        return vh_fail(context, VH_ERROR_ARGUMENT,
                       "this context already uses cuda:%d; make another for cuda:%d", context->gpu,
                       gpu);
    const int previous = context->gpu;
    const bool was_named = context->gpu_is_named;
    context->gpu = gpu;
    context->gpu_is_named = true;
    const vh_status status = device == VH_DEVICE_CUDA ? vh_gpu_start(context) : VH_OK;
    if (status == VH_OK) {
        context->device = device;
    } else {
        context->gpu = previous;
        context->gpu_is_named = was_named;
    }
    return status;
}

vh_status vh_context_set_threads(vh_context *context, int threads) {
    if (threads < 0 || threads > VH_MAX_THREADS)
        return vh_fail(context, VH_ERROR_ARGUMENT, "the number of threads must be 1 to %d, not %d",
                       VH_MAX_THREADS, threads);
    context->threads = threads ? threads : vh_default_threads();
    return VH_OK;
}

int vh_context_threads(const vh_context *context) {
    return context->threads;
}

const char *vh_simd_name(vh_simd simd) {
    static const char *const names[] = {"scalar", "avx2", "avx512"};
    return (unsigned)simd < VH_COUNT(names) ? names[simd] : NULL;
}

vh_status vh_context_set_simd(vh_context *context, vh_simd simd) {
    if (!vh_simd_name(simd))
        return vh_fail(context, VH_ERROR_ARGUMENT, "unknown instruction set %d", simd);
    if (simd > best_simd())
        return vh_fail(context, VH_ERROR_DEVICE, "this processor has no %s; its best is %s",
                       vh_simd_name(simd), vh_simd_name(best_simd()));
    context->simd = simd;
    return VH_OK;
}

vh_simd vh_context_simd(const vh_context *context) {
    return context->simd;
}

void vh_context_set_gpu_memory(vh_context *context, size_t bytes) {
    context->gpu_memory = bytes;
    vh_memory_apply_limit(context);
}

void vh_context_set_cuda_stream(vh_context *context, void *stream) {
    context->stream = stream;
}

void vh_context_set_progress(vh_context *context, vh_progress_fn progress, void *user) {
    context->progress = progress;
    context->progress_user = user;
}

void vh_context_set_notes(vh_context *context, vh_note_fn note, void *user) {
    context->note = note;
    context->note_user = user;
}

vh_status vh_merge_options(vh_context *context, const void *given, void *defaults, size_t size) {
    if (!given)
        return VH_OK;
    const size_t given_size = *(const size_t *)given;
    if (given_size < sizeof given_size || given_size > size || given_size % sizeof given_size)
        return vh_fail(context, VH_ERROR_ARGUMENT,
                       "struct_size is %zu where this library (%s) has %zu; start from the "
                       "VH_..._OPTIONS initialiser of this or an earlier release",
                       given_size, vh_version(), size);
    memcpy(defaults, given, given_size);
    memcpy(defaults, &size, sizeof size);
    return VH_OK;
}

vh_status vh_check_reserved(vh_context *context, int32_t reserved) {
    return reserved ? vh_fail(context, VH_ERROR_ARGUMENT, "the `reserved` field must be 0") : VH_OK;
}
