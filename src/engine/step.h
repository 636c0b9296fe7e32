/* A step is declared once, in a descriptor that drives its C function, parsing, help and tests. */
#ifndef VH_ENGINE_STEP_H
#define VH_ENGINE_STEP_H

#include "core/grid.h"
#include "core/table.h"
#include "kernels/backend.h"
#include "voxhalo/grids.h"
#include "voxhalo/masks.h"
#include "voxhalo/step_info.h"
#include "voxhalo/values.h"

/* An option's field is at `offset` in the step's options struct. Its type depends on the kind:
 *   NUMBER: double                     INTEGER, FLAG (0 or 1), SIDES (vh_side bits): int32_t
 *   CHOICE: an enumeration             AXIS_INTEGERS, INDICES: int32_t[3]
 *   AXIS_LENGTHS: vh_length[3]         points: a vh_point pointer, then a size_t count
 *   IMAGE: a vh_image pointer          AMOUNT: vh_amount
 *   ORIENTATION: char[4]               BOUND: vh_bound
 *   NUMBERS: vh_numbers                LABELS, LABEL_MAP, TEXT: a pointer to their text
 * NaN, NULL, VH_NO_INDEX and a zero count mean "not given". So does 0 as the last of three widths,
 * or in integers that have no default, and -1 in a required choice. */
typedef struct vh_option {
    vh_option_info info;
    size_t offset;
    bool is_operand; /* an image typed as a bare word after the step; it comes last in the list */
    bool takes_nan;  /* a number for which NaN is a value like any other */
    bool counts_voxels;  /* integers that may have the suffix vox */
    bool is_in_mm;       /* numbers that may have the suffix mm */
    bool is_added;       /* a mask that is added to the result, so it must fit in the grid */
    bool takes_any_grid; /* a grid-only image that need not be on the input's lattice */
    vh_status (*check)(vh_context *context, int value); /* replaces an integer's range check */
} vh_option;

/* This has room for the options of any step. */
typedef union vh_any_options {
    unsigned char bytes[256];
    max_align_t alignment;
} vh_any_options;

enum { VH_MAX_OPTIONS = 16 };

/* This says whether a step may run separately on parts of an image, each with its halo. */
typedef enum vh_cut {
    VH_CUT_NEVER,
    VH_CUT_VOXELS, /* the voxels would be the same, but perhaps not its notes, results or errors */
    /* The voxels and notes are the same if no image option is given, and no voxel value causes an
     * error. If the halo is 0, any results are counts that can be summed. */
    VH_CUT_FREELY
} vh_cut;

/* A plan says what a step will do to a grid. It starts with the input's type, content and grid, and
 * keeps the labels if the descriptor has `changes_grid` or `copies_voxels`. */
typedef struct vh_plan {
    vh_type type;
    vh_content content;
    vh_grid_change grid; /* of the result; for a table, the grid on which to measure */
    bool is_provisional; /* the grid is an estimate until `prepare` has run */
    bool joins_volumes;  /* one job reads all volumes, in any encoding, and the result has one */
    vh_cut cut;
    const char *estimates;   /* an option that was left out, and would let the step be cut */
    int64_t halo[3];         /* a filter's radius along each axis */
    double cpu_ns;           /* rough cost per voxel on one SIMD core, to choose a device */
    int whole_bytes;         /* GPU bytes per voxel, if the step cannot run in slabs */
    bool needs_whole;        /* no part of it runs in slabs, and whole_bytes includes its images */
    bool numbers_components; /* the result is to be marked by vh_image_mark_components */
    bool keeps_labels;       /* label numbers keep their meaning, so the result keeps their names */
    /* If the labels come from elsewhere, such as an image option, these are their names. */
    vh_label_names *argument_names;
    bool counts_voxels; /* the step reports the "voxels" of its mask */
    /* These say that the step needs only bits, so that a chain can keep its masks packed. */
    bool writes_bits;     /* its result comes from vh_job_write_mask */
    bool reads_bits;      /* it reads its input only with vh_job_input_mask or vh_job_mask */
    bool reads_mask_bits; /* it reads the masks among its options only with vh_job_mask */
    /* The result is the input's voxels on the plan's grid. If that is the input's own grid, the
     * job's output may be its input, and must then be left alone. */
    bool only_moves;
    bool takes_gaussian; /* it gains by doing the work of a `gaussian` that comes before it */
    bool one_pass; /* one primitive reads the input and writes the output, so slabs can overlap */
} vh_plan;

/* This is the cpu_ns of a Gaussian whose work the next step does. */
#define VH_SPARSE_BLUR_NS 0.7

/* A job is a step's work on one volume. The input, and the label and value images among the
 * options, are in the back end's memory and on the same grid. */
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
    const vh_gaussian_options *gaussian; /* as in vh_execution */
    vh_image *packed_result;             /* the image of `out`, if that is packed */
    /* The result's label names, which start as planned. A step that renumbers labels replaces them
     * with vh_label_names_assign, and must not be VH_CUT_FREELY. Later steps are still planned with
     * the first names, so they can check there that a name exists, but not use its number. */
    vh_label_names **result_names;
    struct vh_outputs *outputs; /* for a step that writes; NULL if only its results are wanted */
} vh_job;

enum { VH_STATE_BYTES = 64 };

/* These are the arguments of a step that writes a file. The images may be in either memory. */
typedef struct vh_writing {
    struct vh_outputs *outputs;
    const char *path;
    const void *options;
    const vh_image *image;
    const struct vh_run *run; /* for a picture, which shows more than the image */
} vh_writing;

typedef struct vh_step {
    vh_step_info info;
    const vh_option *options;
    size_t option_count;
    const void *defaults;         /* the public options struct */
    const vh_table_layout *table; /* for VH_STEP_TABLE, unless it only reports results */
    /* For a step that writes and has `run`: where its options have the file's name, as text. */
    size_t path_offset;
    /* How a step without --per-label takes several labels, as the start of a list of remedies. */
    const char *labels_advice;
    bool takes_mask;   /* its input is a mask or labels, so files are read as labels */
    bool changes_grid; /* it takes the image to another grid, and keeps any labels */
    bool
        copies_voxels; /* it stays on the grid, and leaves most values and any labels as they are */
    bool stores_image; /* it writes the image itself, so that later steps can read the file */
    bool host_only;    /* it gets the CPU back end, whatever the device of the other steps */

    /* This optional function says whether the options override `takes_mask`, so that the input and
     * the image arguments are read as values. */
    bool (*takes_values)(const void *options);
    /* This optional function says whether the options make a step that changes the grid take its
     * input as labels. Otherwise the steps after it decide how a file is read. */
    bool (*takes_labels)(const void *options);
    /* This optional function checks the rules between options, after each has passed its own check.
     * It may only test whether an image is NULL. */
    vh_status (*check)(vh_context *context, const void *options);
    /* This sees the grid but no voxels. It may run more than once, so it must not emit notes. */
    vh_status (*plan)(vh_context *context, const void *options, const vh_image *grid,
                      vh_plan *plan);
    /* This optional function gives the input's grid the result's geometry, if that is on another
     * lattice. The plan's grid then only says its size. */
    void (*place_result)(vh_context *context, const void *options, vh_image *grid);
    /* This optional function may change the options so that the step also does the work of the one
     * that follows it in a chain. It returns whether it has. */
    bool (*fuse)(void *options, const struct vh_step *next);
    /* This optional function sees all volumes before the result is allocated, and may change the
     * plan's grid. */
    vh_status (*prepare)(const vh_job *job, vh_plan *plan);
    /* This processes one volume. Only a step of the kind VH_STEP_IMAGE has a job->out. */
    vh_status (*run)(const vh_job *job);
    /* A step of the kind VH_STEP_WRITE has only this function, unless it computes what it writes.
     * Then it is planned and run like any other, and adds its files to job->outputs. */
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

static inline bool vh_option_is_text(const vh_option *option) {
    const vh_option_kind kind = option->info.kind;
    return kind == VH_OPTION_LABELS || kind == VH_OPTION_LABEL_MAP || kind == VH_OPTION_TEXT;
}

/* Returns whether the engine runs the step. A chain carries out the others itself. */
static inline bool vh_step_computes(const vh_step *step) {
    return step->run != NULL;
}

/* Returns whether it writes the image, or what it computes from that. A preview does neither. */
static inline bool vh_step_saves(const vh_step *step) {
    return step->stores_image || step->path_offset > 0;
}

void vh_step_defaults(const vh_step *step, vh_any_options *options);

vh_status vh_check_integer(vh_context *context, const vh_option *option, int32_t value);
/* Runs all the checks that need no image. */
vh_status vh_step_check(vh_context *context, const vh_step *step, const void *options);

/* Plans a checked step. Neither the grid nor the image options need voxels. `paths` is NULL, or
 * gives for each option the file that its image came from, if any, for use in messages. */
vh_status vh_step_plan(vh_context *context, const vh_step *step, const void *options,
                       const char *const *paths, const vh_image *grid, vh_plan *plan);

/* Refuses an image of 16-bit floats. */
vh_status vh_refuse_encoding(vh_context *context, const vh_image *image);

/* Applies a change to a grid. The affine, the qform and the sform are updated together, so that
 * every voxel stays where it was in the patient. */
void vh_change_grid(vh_image *grid, const vh_grid_change *change);
/* Does the same for a grid on another lattice. */
void vh_change_lattice(vh_image *grid, const vh_lattice_change *change);
/* Gives a grid the size and geometry of `like`. It keeps its own volumes and their timing. */
void vh_take_grid(vh_image *grid, const vh_image *like);

static inline vh_label_names *vh_planned_names(const vh_plan *plan, const vh_image *input) {
    return plan->keeps_labels ? input->label_names : plan->argument_names;
}

/* Returns the grid, type, content and borrowed label names of a planned step's result. */
vh_image vh_result_grid(vh_context *context, const vh_step *step, const void *options,
                        const vh_plan *plan, const vh_image *input);

/* An execution is one application of a checked step to an image. */
typedef struct vh_execution {
    const vh_step *step;
    const void *options;
    const char *const *paths; /* as for vh_step_plan */
    /* NULL, or a blur that the step is to apply first, because its plan has `takes_gaussian`. */
    const vh_gaussian_options *gaussian;
    vh_memory memory; /* where to work; it becomes the host if the CPU has to take over */
    vh_image *input;  /* a reference, replaced by one in the memory that the step used */
    /* This optional image has the result's type and size. The step writes directly into it if it is
     * in the step's memory and overlaps no input. */
    vh_image *into;
    bool may_pack;  /* the result may be a packed image */
    bool may_share; /* the result may share the input's voxels */
    bool for_host;  /* the result is wanted on the host, so its download may overlap the work */
    struct vh_outputs *outputs; /* as in vh_job */
    vh_image *result;           /* a new reference; NULL unless the step makes an image */
} vh_execution;

/* Runs the step on the back end that vh_route chooses, and adds to the current report. */
vh_status vh_step_run(vh_context *context, vh_execution *execution);

/* Implements each step's public function. `out` is NULL for a step that gives no image. Any
 * files are committed. */
vh_status vh_step_call(vh_context *context, const vh_step *step, const vh_image *image,
                       const void *options, vh_image **out);

#endif
