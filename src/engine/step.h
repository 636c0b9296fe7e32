/* A step's descriptor: the one declaration behind its C function, parsing, help and tests. */
#ifndef VH_ENGINE_STEP_H
#define VH_ENGINE_STEP_H

#include "core/image.h"
#include "kernels/backend.h"
#include "voxhalo/masks.h"
#include "voxhalo/step_info.h"

/* The field at `offset` in the step's options is, by kind: a double; an int32_t; an enumeration;
 * three int32_t; three vh_length; a vh_point pointer and then a size_t count; an image pointer; an
 * int32_t 0 or 1; a vh_amount; an int32_t of vh_side bits. NaN, NULL and a zero count mean "not
 * given", as do a last width of 0 and a 0 in an integer that has no default. */
typedef struct vh_option {
    vh_option_info info;
    size_t offset;
    bool is_operand; /* an image typed as a bare word after the step; it comes last in the list */
    bool takes_nan;  /* a number for which NaN is a value like any other */
    bool counts_voxels; /* integers that may be typed with vox after them */
    vh_status (*check)(vh_context *context, int value); /* for an integer, in place of its range */
} vh_option;

/* Room for any step's options. */
typedef union vh_any_options {
    unsigned char bytes[192];
    max_align_t alignment;
} vh_any_options;

enum { VH_MAX_OPTIONS = 16 };

/* Whether a step may be run on parts of an image, each with its halo. */
typedef enum vh_cut {
    VH_CUT_NEVER,
    VH_CUT_VOXELS, /* the voxels would be the same, but perhaps not its notes, results or errors */
    /* Without image options the notes are the same too, nothing fails for its values, and if the
     * halo is 0 any results are counts that add. */
    VH_CUT_FREELY
} vh_cut;

/* What a step will do to a given grid. It starts as the input's type and content. */
typedef struct vh_plan {
    vh_type type;
    vh_content content;
    vh_cut cut;
    int64_t halo[3]; /* for a filter, how far from an output its inputs lie */
    double cpu_ns;   /* roughly, for a voxel on one core with SIMD; only to choose a device */
    double
        cpu_only_ns; /* in a chain's total: the rest, from the first step too large for the GPU */
    int whole_bytes; /* for a voxel, if the GPU must hold all of them at once */
    bool numbers_components; /* the result is to be marked by vh_image_mark_components */
    bool one_pass; /* one primitive reads the input and writes the output, so slabs can overlap */
} vh_plan;

/* One volume's work. The input, and images among the options, are in the back end's memory and on
 * one grid. */
typedef struct vh_job {
    vh_context *context;
    const vh_backend *backend;
    const struct vh_step *step; /* NULL in a measurement */
    const void *options;
    const vh_plan *plan;
    const vh_image *image;
    int64_t volume;
    vh_volume in, out;
} vh_job;

typedef struct vh_step {
    vh_step_info info;
    const vh_option *options;
    size_t option_count;
    const void *defaults; /* the public options struct */
    bool takes_mask;      /* so a file is read as labels */

    /* Rules between options, after each has passed on its own. Images may only be compared with
     * NULL. Optional. */
    vh_status (*check)(vh_context *context, const void *options);
    /* Sees the grid, but no voxel. It runs more than once, so it leaves notes to `run`. */
    vh_status (*plan)(vh_context *context, const void *options, const vh_image *grid,
                      vh_plan *plan);
    vh_status (*run)(const vh_job *job);
} vh_step;

#define VH_STEP_OPTIONS(array) .options = (array), .option_count = VH_COUNT(array)

extern const vh_step vh_step_gaussian, vh_step_median, vh_step_rescale, vh_step_window, vh_step_nan,
    vh_step_threshold, vh_step_hysteresis, vh_step_grow, vh_step_grow_labels, vh_step_binarize,
    vh_step_label, vh_step_keep, vh_step_fill, vh_step_dilate, vh_step_erode, vh_step_open,
    vh_step_close, vh_step_distance, vh_step_and, vh_step_or, vh_step_subtract, vh_step_invert,
    vh_step_mask;
/* These have no `run`: they move images about, which only a chain can do. */
extern const vh_step vh_step_as, vh_step_use, vh_step_save, vh_step_recipe;

/* Descriptors begin with their public part. */
static inline const vh_step *vh_step_of(const vh_step_info *info) {
    return (const vh_step *)info;
}

static inline void *vh_option_field(const vh_option *option, const void *options) {
    return (char *)options + option->offset;
}

static inline const vh_image **vh_option_image(const vh_option *option, const void *options) {
    return option->info.kind == VH_OPTION_IMAGE ? vh_option_field(option, options) : NULL;
}

void vh_step_defaults(const vh_step *step, vh_any_options *options);

vh_status vh_check_integer(vh_context *context, const vh_option *option, int32_t value);
/* Everything that can be said without an image. */
vh_status vh_step_check(vh_context *context, const vh_step *step, const void *options);

/* Plans a checked step. Images among the options need no voxels either. */
vh_status vh_step_plan(vh_context *context, const vh_step *step, const void *options,
                       const vh_image *grid, vh_plan *plan);

/* Runs a checked step in `*memory` or as vh_route finds room, adding to the current report.
 * `*input` is a reference, and is exchanged for one where the step had it. `into` is used for the
 * result if it is in that memory too, and may be NULL; `*result` is a new reference either way. */
vh_status vh_step_run(vh_context *context, const vh_step *step, const void *options,
                      vh_memory *memory, vh_image **input, vh_image *into, vh_image **result);

/* For a result that is wanted on the host: whether the step is best run on the GPU in slabs, whose
 * upload and download overlap. vh_step_run does so if `into` is on the host as well. */
bool vh_step_streams(const vh_context *context, const vh_image *input, const vh_plan *plan);

/* Visits the job's volumes in turn, with progress and timing, and releases each one's scratch. */
vh_status vh_job_walk(vh_job *job, int64_t volumes, vh_status (*visit)(vh_job *job, void *shared),
                      void *shared);

/* The body of each step's public function. */
vh_status vh_step_call(vh_context *context, const vh_step *step, const vh_image *image,
                       const void *options, vh_image **out);
/* The same for a step whose `run` only reports results, and leaves job->out alone. */
vh_status vh_step_ask(vh_context *context, const vh_step *step, const vh_image *image,
                      const void *options);

/* Where to work on an image whose steps add up to `total`, which has the last one's type. */
vh_memory vh_choose_memory(vh_context *context, const vh_image *input, const vh_plan *total);

#endif
