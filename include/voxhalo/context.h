/* A context says where work runs, and holds the last call's error message and results. */
#ifndef VOXHALO_CONTEXT_H
#define VOXHALO_CONTEXT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define VH_VERSION_MAJOR 0
#define VH_VERSION_MINOR 2
#define VH_VERSION_PATCH 0

#define VH_API __attribute__((visibility("default")))

#ifdef __cplusplus
#define VH_BEGIN_C extern "C" {
#define VH_END_C }
#else
#define VH_BEGIN_C
#define VH_END_C
#endif

VH_BEGIN_C

typedef enum vh_status {
    VH_OK = 0,
    VH_ERROR_ARGUMENT = 1, /* invalid for any image, such as an even median width */
    VH_ERROR_DATA = 2,     /* invalid for this image, such as a seed outside it */
    VH_ERROR_FILE = 3,     /* a file cannot be read, understood or written */
    VH_ERROR_DEVICE = 4,   /* no such GPU or instruction set, or the GPU failed */
    VH_ERROR_MEMORY = 5,   /* out of host or GPU memory */
    VH_ERROR_CANCELLED = 6 /* the progress callback returned false */
} vh_status;

typedef enum vh_device {
    VH_DEVICE_AUTO = 0, /* the device that is expected to finish first, with CUDA's start-up */
    VH_DEVICE_CPU = 1,
    VH_DEVICE_CUDA = 2 /* the GPU; a call fails rather than use the CPU */
} vh_device;

typedef enum vh_simd {
    VH_SIMD_SCALAR = 0, /* plain C */
    VH_SIMD_AVX2 = 1,
    VH_SIMD_AVX512 = 2
} vh_simd;

/* A context holds settings, a memory pool and the last error. Only one thread may use a context at
 * a time, but different contexts are independent. A context that has not started CUDA keeps working
 * in a child process after fork(). */
typedef struct vh_context vh_context;

/* Returns the version of the library in use, such as "0.2.0". */
VH_API const char *vh_version(void);

/* Creates a context with VH_DEVICE_AUTO, the default number of threads and the best instruction
 * set. Returns NULL when out of memory. CUDA is not started until it is needed. If no GPU index has
 * been set by then, the context takes vh_gpu_current() and keeps it. Images stay valid after their
 * context is freed. */
VH_API vh_context *vh_context_create(void);
VH_API void vh_context_free(vh_context *context);

/* Returns the one-line message of the last call that failed. The text is valid until the next call
 * on this context. */
VH_API const char *vh_context_error(const vh_context *context);

/* Returns the index of the calling thread's current CUDA device, or 0 if it has none. This does not
 * start CUDA. No call of this library changes the current device. */
VH_API int vh_gpu_current(void);

/* Chooses where steps run. `gpu` is the CUDA index to use whenever the context needs a GPU, such as
 * vh_gpu_current(). VH_DEVICE_CUDA starts that GPU now. Once a GPU has been started, the context
 * keeps it, and another index is an error unless `device` is VH_DEVICE_CPU. */
VH_API vh_status vh_context_set_device(vh_context *context, vh_device device, int gpu);

/* Sets the number of CPU threads, from 1 to 1024, or 0 for the default. The default is the number
 * of cores that this process may run on, limited by its container's CPU quota, SLURM_CPUS_PER_TASK
 * and OMP_NUM_THREADS. The threads also copy data to and from the GPU, through up to 64 MiB of
 * pinned host memory. */
VH_API vh_status vh_context_set_threads(vh_context *context, int threads);
VH_API int vh_context_threads(const vh_context *context);

/* Chooses the CPU's instruction set. Returns VH_ERROR_DEVICE if this processor lacks it. */
VH_API vh_status vh_context_set_simd(vh_context *context, vh_simd simd);
VH_API vh_simd vh_context_simd(const vh_context *context);
/* Returns "scalar", "avx2" or "avx512", or NULL for an unknown value. */
VH_API const char *vh_simd_name(vh_simd simd);

/* Limits the GPU memory that this context's images and temporary buffers may use. 0 allows all free
 * memory. A step that does not fit keeps its images on the host and passes them through the GPU in
 * slabs, with the same result. Steps on connected components still need room for their bit masks
 * and runs. Distances, vh_grow_labels and watersheds need room for whole volumes. If even that does
 * not fit, VH_DEVICE_AUTO uses the CPU, and VH_DEVICE_CUDA returns VH_ERROR_MEMORY with a message
 * that gives the amount needed. */
VH_API void vh_context_set_gpu_memory(vh_context *context, size_t bytes);

/* Sets the cudaStream_t on which GPU work is queued, after the work that is already there. The
 * caller still owns the stream. NULL, the initial value, is CUDA's default stream. Calls wait for
 * their work, so they cannot be part of a CUDA graph. While the stream is being captured, a call
 * that needs it returns VH_ERROR_DEVICE, and changes neither the capture nor the context. */
VH_API void vh_context_set_cuda_stream(vh_context *context, void *stream);

/* The progress callback is called from time to time, on the calling thread. `task` is a step's
 * name, "read" or "write". `done` is the finished fraction of the task's current pass, from 0 to 1.
 * Return false to cancel the call. */
typedef bool (*vh_progress_fn)(void *user, const char *task, double done);
VH_API void vh_context_set_progress(vh_context *context, vh_progress_fn progress, void *user);

/* The note callback receives warnings, for example when a conversion has lost precision. */
typedef void (*vh_note_fn)(void *user, const char *note);
VH_API void vh_context_set_notes(vh_context *context, vh_note_fn note, void *user);

/* A result is a named number that a step found, such as "voxels" or "threshold". Results come in
 * arrays, so this struct, unlike the others, never gains fields. */
typedef struct vh_result {
    const char *name;
    const double *values; /* all values of the first volume, then those of the next */
    size_t count;         /* the number of values in all volumes together */
    size_t per_volume;    /* 1, unless the step says that the result is a list */
} vh_result;

/* A report describes the last step, or the last vh_image_copy. Times are wall-clock milliseconds,
 * and add up to the whole. An upload and a download that overlap share their time in proportion to
 * their bytes. Computing that overlaps a transfer is not counted. */
typedef struct vh_report {
    const char *step;
    vh_device device; /* VH_DEVICE_CPU or VH_DEVICE_CUDA */
    double compute_ms;
    double upload_ms;
    double download_ms;
    const vh_result *results;
    size_t result_count;
    const struct vh_table *table; /* the rows of `stats` or `compare` in a chain, or else NULL */
} vh_report;

/* Returns the report, which is valid until the next step or copy on this context. */
VH_API const vh_report *vh_context_report(const vh_context *context);
/* Returns the first value of the last step's result with that name, or NaN if there is none. */
VH_API double vh_context_result(const vh_context *context, const char *name);

typedef struct vh_gpu_info {
    const char *name;
    size_t memory_bytes;
    int compute_major;
    int compute_minor;
    int multiprocessors;
} vh_gpu_info;

/* Describes a GPU. `*info` is valid until the next call on this context. GPUs are numbered from 0.
 * VH_ERROR_DEVICE ends the list, and its message gives the reason: there is no driver, the build
 * has no CUDA, or no GPU has that index. */
VH_API vh_status vh_gpu_describe(vh_context *context, int gpu, const vh_gpu_info **info);

VH_END_C
#endif
