/* A step's descriptor: the one declaration behind its C function, parsing, help and tests. */
#ifndef VH_ENGINE_STEP_H
#define VH_ENGINE_STEP_H

#include "core/image.h"
#include "core/table.h"
#include "kernels/backend.h"
#include "voxhalo/grids.h"
#include "voxhalo/masks.h"
#include "voxhalo/step_info.h"

/* The field at `offset` in the step's options is, by kind: a double; an int32_t; an enumeration;
 * three int32_t; three vh_length; a vh_point pointer and then a size_t count; an image pointer; an
 * int32_t 0 or 1; a vh_amount; an int32_t of vh_side bits; three int32_t; four chars. NaN, NULL,
 * VH_NO_INDEX and a zero count mean "not given", as do a last width of 0 and a 0 in an integer that
 * has no default. */
typedef struct vh_option {
    vh_option_info info;
    size_t offset;
    bool is_operand; /* an image typed as a bare word after the step; it comes last in the list */
    bool takes_nan;  /* a number for which NaN is a value like any other */
    bool counts_voxels; /* integers that may be typed with vox after them */
    bool is_added; /* a mask whose voxels join the result, so that none may lie outside its grid */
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

/* What a step will do to a given grid. It starts with the input's type, content and grid. */
typedef struct vh_plan {
    vh_type type;
    vh_content content;
    vh_grid_change grid; /* of the result; for a table, the grid on which to measure */
    bool is_provisional; /* `prepare` will settle the grid; until then it is a rough one */
    vh_cut cut;
    int64_t halo[3]; /* for a filter, how far from an output its inputs lie */
    double cpu_ns;   /* roughly, for a voxel on one core with SIMD; only to choose a device */
    int whole_bytes; /* for a voxel, if the GPU must hold all of them at once */
    bool numbers_components; /* the result is to be marked by vh_image_mark_components */
    bool counts_voxels;      /* the step reports the "voxels" of its mask */
    bool one_pass; /* one primitive reads the input and writes the output, so slabs can overlap */
} vh_plan;

/* One volume's work. The input, and the labels and values among the options, are in the back end's
 * memory and on one grid. */
typedef struct vh_job {
    vh_context *context;
    const vh_backend *backend;
    const struct vh_step *step;
    const void *options;
    const vh_plan *plan;
    const vh_image *image;
    const vh_image *given_image; /* these two hold the images before they were placed, */
    const void *given_options;   /* with their own extents and stored values */
    void *state;                 /* VH_STATE_BYTES that start as 0 and last for all volumes */
    int64_t volume, volumes;
    vh_volume in, out;
} vh_job;

enum { VH_STATE_BYTES = 64 };

/* What a step that writes a file is given. Its images may be in either memory. */
typedef struct vh_writing {
    struct vh_outputs *outputs;
    const char *path;
    const void *options;
    const vh_image *image;
    const vh_image *background; /* for a picture: the scan that the image lies on, or NULL */
} vh_writing;

typedef struct vh_step {
    vh_step_info info;
    const vh_option *options;
    size_t option_count;
    const void *defaults;         /* the public options struct */
    const vh_table_layout *table; /* for VH_STEP_TABLE, unless it only reports results */
    bool takes_mask;              /* its input is a mask or labels, so a file is read as labels */
    bool changes_grid; /* it may put the voxels on another grid; labels stay what they were */
    bool stores_image; /* it writes the image itself, so that later steps can read the file */
    bool host_only;    /* it gets the CPU back end, whatever the device of the other steps */

    /* Optional. Whether these options make it take its input and its images as values after all. */
    bool (*takes_values)(const void *options);
    /* Optional. Checks the rules between options, after each has passed on its own. Images may only
     * be compared with NULL. */
    vh_status (*check)(vh_context *context, const void *options);
    /* Sees the grid, but no voxel. It runs more than once, so it leaves notes to `run`. */
    vh_status (*plan)(vh_context *context, const void *options, const vh_image *grid,
                      vh_plan *plan);
    /* Optional. Sees all volumes before the result exists, and may change the plan's grid. */
    vh_status (*prepare)(const vh_job *job, vh_plan *plan);
    /* Works on one volume. A step of the kind VH_STEP_TABLE has no job->out. */
    vh_status (*run)(const vh_job *job);
    /* A step of the kind VH_STEP_WRITE has only this. */
    vh_status (*write)(vh_context *context, const vh_writing *writing);
} vh_step;

#define VH_STEP_OPTIONS(array) .options = (array), .option_count = VH_COUNT(array)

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

/* Whether the engine runs the step. A chain carries out the other kinds itself. */
static inline bool vh_step_computes(const vh_step *step) {
    return step->info.kind == VH_STEP_IMAGE || step->info.kind == VH_STEP_TABLE;
}

void vh_step_defaults(const vh_step *step, vh_any_options *options);

vh_status vh_check_integer(vh_context *context, const vh_option *option, int32_t value);
/* Everything that can be said without an image. */
vh_status vh_step_check(vh_context *context, const vh_step *step, const void *options);

/* Plans a checked step. Images among the options need no voxels either. `paths` is NULL, or has for
 * each option the file that its image comes from, if any, for messages. */
vh_status vh_step_plan(vh_context *context, const vh_step *step, const void *options,
                       const char *const *paths, const vh_image *grid, vh_plan *plan);

/* Puts a grid through a change. The affine, the qform and the sform move together, so that every
 * voxel stays where it was in the patient. */
void vh_change_grid(vh_image *grid, const vh_grid_change *change);

/* One application of a checked step. */
typedef struct vh_execution {
    const vh_step *step;
    const void *options;
    const char *const *paths; /* as for vh_step_plan */
    vh_memory memory;         /* where to work; it becomes the host if the CPU has to take over */
    vh_image *input;          /* a reference, which is exchanged for one where the step had it */
    /* Optional, and of the result's type and size. It takes the result if it is in the memory in
     * which the step works, and overlaps no input. */
    vh_image *into;
    bool for_host;    /* the result is wanted on the host, so its download may overlap the work */
    vh_image *result; /* a new reference; NULL for a table */
} vh_execution;

/* Runs the step wherever vh_route finds room, and adds to the current report. */
vh_status vh_step_run(vh_context *context, vh_execution *execution);

/* The body of each step's public function. `out` is NULL for a step that gives a table. */
vh_status vh_step_call(vh_context *context, const vh_step *step, const vh_image *image,
                       const void *options, vh_image **out);

#endif
