/* This header defines the context, and the functions that report errors, notes and results. */
#ifndef VH_CORE_CONTEXT_H
#define VH_CORE_CONTEXT_H

#include "util/clock.h"
#include "util/integers.h"
#include "util/macros.h"
#include "voxhalo/image.h"

VH_BEGIN_C

#define VH_TRY(call)                          \
    do {                                      \
        const vh_status try_status_ = (call); \
        if (try_status_ != VH_OK)             \
            return try_status_;               \
    } while (0)

enum { VH_MESSAGE_SIZE = 2048, VH_MAX_RESULTS = 8, VH_MAX_LIST = 31, VH_MAX_THREADS = 1024 };

typedef struct vh_pool vh_pool;
typedef struct vh_block vh_block;
typedef struct vh_thread_pool vh_thread_pool;
typedef struct vh_ring vh_ring;

/* These sizes control how work is divided (core/transfer.h, gpu_slabs/pass.h,
 * chain/streaming/stream.h, cuda/launch.cuh). They never change a result. */
typedef struct vh_tuning {
    size_t slot_bytes;         /* size of a pinned slot; each thread has two */
    int most_threads;          /* limit on threads that copy to and from the slots */
    size_t pinned_reuses;      /* bytes to transfer before one more byte is pinned */
    size_t slab_bytes;         /* a slab's input and output together, if memory allows */
    int64_t least_slab_voxels; /* slabs no larger than this are not cut again */
    int64_t read_slab_bytes;   /* size of a slab read from a file; 0 for automatic */
    int64_t launch_visits;     /* voxel visits per multiprocessor in one launch */
    int scan_items;            /* items in one call to CUB's scan; at least 2 */
} vh_tuning;

struct vh_context {
    vh_device device;
    int threads;
    vh_thread_pool *thread_pool; /* the threads besides the caller's; made on first use */
    vh_simd simd;

    int gpu; /* see vh_gpu_choose */
    bool gpu_is_named;
    bool gpu_started;
    bool gpu_has_fault; /* CUDA refused all work after the last failure */
    size_t gpu_memory;
    void *stream;
    int multiprocessors;
    vh_gpu_info described_gpu;
    char described_gpu_name[256];

    vh_pool *pools[2]; /* indexed by vh_memory; made on first use */
    vh_block *scratch; /* a stack, newest first */
    vh_ring *ring;     /* made on first use */
    vh_tuning tuning;
    /* A running chain sets this callback, which moves its images to the host to free GPU memory. */
    vh_status (*evict_images)(void *user);
    void *evict_user;

    /* A format may keep the headers of a folder here, from reading its grid to its voxels. */
    void *kept_headers;
    void (*free_headers)(void *headers);

    vh_progress_fn progress;
    void *progress_user;
    double progress_skipped[2]; /* the parts of the task before and after the current pass */
    const char *task;           /* the name passed to the progress callback */
    const char *origin;         /* the current step's place in a recipe, or NULL */
    vh_note_fn note;
    void *note_user;

    vh_report report;
    vh_result results[VH_MAX_RESULTS];
    double *result_values; /* VH_MAX_RESULTS rows of result_capacity, then room for the lists */
    size_t result_capacity;
    struct vh_table *table; /* the report's table, owned by the context */

    char error[VH_MESSAGE_SIZE];
};

void vh_set_error(vh_context *context, const char *format, ...) VH_PRINTF(2);
/* Records the message and evaluates to `status`. It is a macro so that static analysers can see the
 * value. */
#define vh_fail(context, status, ...) (vh_set_error(context, __VA_ARGS__), (status))
#define vh_fail_memory(context) vh_fail(context, VH_ERROR_MEMORY, "out of memory")
#define vh_fail_file(context, path, ...) \
    (vh_set_error(context, __VA_ARGS__), vh_prefix_error(context, "%s", path), VH_ERROR_FILE)

/* Puts "<text>: " before the recorded message. */
void vh_prefix_error(vh_context *context, const char *format, ...) VH_PRINTF(2);
void vh_note(vh_context *context, const char *format, ...) VH_PRINTF(2);
/* Emits a note, prefixed with the current step's name and its place in a recipe, if any. */
void vh_note_step(vh_context *context, const char *format, ...) VH_PRINTF(2);

/* Reports progress on context->task. Returns VH_ERROR_CANCELLED if the caller wants to stop. */
vh_status vh_progress(vh_context *context, double done);

/* Makes later progress count as one of so many equal parts, so that a step with several passes
 * shows one rising fraction. The engine returns to part 0 of 1 after each volume. */
void vh_progress_part(vh_context *context, int64_t part, int64_t parts);
/* Keeps the fraction at the end of the current part, during a short pass that follows it. */
void vh_progress_hold(vh_context *context);

/* Clears the report, with room for results on that many volumes. */
vh_status vh_report_begin(vh_context *context, const char *step, int64_t volumes);
/* Records a result for the current volume. `name` must be a string constant, and a step may use at
 * most VH_MAX_RESULTS names. */
void vh_report_add(vh_context *context, const char *name, double value);
/* Records a list of up to VH_MAX_LIST values for the current volume. A step may have one list, and
 * its length must be the same for every volume. */
void vh_report_add_list(vh_context *context, const char *name, const double *values, size_t count);

/* Frees the headers that are kept, and keeps these, which may be NULL. */
void vh_context_keep_headers(vh_context *context, void *headers, void (*free_headers)(void *));

/* Copies the caller's options over `defaults`. They may be NULL, or from an older release. */
vh_status vh_merge_options(vh_context *context, const void *given, void *defaults, size_t size);

/* Refuses an options struct whose `reserved` field is set. */
vh_status vh_check_reserved(vh_context *context, int32_t reserved);

VH_END_C
#endif
