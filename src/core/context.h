/* The inside of a context, and the errors, notes and results that pass through it. */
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

/* How work is cut up (core/transfer.h, gpu_slabs/pass.h, chain/streaming/stream.h,
 * cuda/launch.cuh). It changes no result. */
typedef struct vh_tuning {
    size_t slot_bytes;         /* of each pinned slot; a thread has two */
    int most_threads;          /* that copy to and from the slots */
    size_t pinned_reuses;      /* a byte is pinned once this many have been transferred for it */
    size_t slab_bytes;         /* a slab's input and output together, if memory allows */
    int64_t least_slab_voxels; /* slabs no larger than this are not cut again */
    int64_t read_slab_bytes;   /* of a slab that is read from a file; 0 to go by the threads */
    int64_t launch_visits;     /* to voxels, by one multiprocessor, before progress is reported */
    int scan_items;            /* in one call to CUB's scan; at least 2 */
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

    vh_pool *pools[2]; /* by vh_memory; made on first use */
    vh_block *scratch; /* a stack, newest first */
    vh_ring *ring;     /* made on first use */
    vh_tuning tuning;
    /* While a chain runs a step: moves the chain's images to the host, to make room on the GPU. */
    vh_status (*vacate_gpu)(void *user);
    void *vacate_user;

    vh_progress_fn progress;
    void *progress_user;
    const char *task;   /* what progress calls the work at hand */
    const char *origin; /* where in a recipe the step at hand stands, or NULL */
    vh_note_fn note;
    void *note_user;

    vh_report report;
    vh_result results[VH_MAX_RESULTS];
    double *result_values; /* VH_MAX_RESULTS rows of result_capacity, then room for the lists */
    size_t result_capacity;
    struct vh_table *table; /* the report's, which the context owns */

    char error[VH_MESSAGE_SIZE];
};

void vh_set_error(vh_context *context, const char *format, ...) VH_PRINTF(2);
/* Records the message and yields `status`. A macro, so that analysers see which status it is. */
#define vh_fail(context, status, ...) (vh_set_error(context, __VA_ARGS__), (status))
#define vh_fail_memory(context) vh_fail(context, VH_ERROR_MEMORY, "out of memory")
#define vh_fail_file(context, path, ...) \
    (vh_set_error(context, __VA_ARGS__), vh_prefix_error(context, "%s", path), VH_ERROR_FILE)

/* Puts "<text>: " before the recorded message. */
void vh_prefix_error(vh_context *context, const char *format, ...) VH_PRINTF(2);
void vh_note(vh_context *context, const char *format, ...) VH_PRINTF(2);
/* A note about the step at hand, which it names with its place in any recipe. */
void vh_note_step(vh_context *context, const char *format, ...) VH_PRINTF(2);

/* Reports progress on context->task; VH_ERROR_CANCELLED if the caller wants to stop. */
vh_status vh_progress(vh_context *context, double done);

/* Clears the report, with room for results on that many volumes. */
vh_status vh_report_begin(vh_context *context, const char *step, int64_t volumes);
/* Gives the result of that constant name its one value for the current volume. A step has at most
 * VH_MAX_RESULTS names. */
void vh_report_add(vh_context *context, const char *name, double value);
/* The same for a step's one list, which has as many values, up to VH_MAX_LIST, in every volume. */
void vh_report_add_list(vh_context *context, const char *name, const double *values, size_t count);

/* Lays a caller's options, which may be NULL or from an older release, over `defaults`. */
vh_status vh_merge_options(vh_context *context, const void *given, void *defaults, size_t size);

/* Refuses an options struct whose `reserved` field is set. */
vh_status vh_check_reserved(vh_context *context, int32_t reserved);

VH_END_C
#endif
