/* The inside of a chain. */
#ifndef VH_CHAIN_CHAIN_H
#define VH_CHAIN_CHAIN_H

#include "engine/step.h"
#include "voxhalo/chain.h"

/* An image that a stage asks for: a file, one of the caller's, or else a slot. Slot 0 is the
 * chain's input, and slot n the current image after n stages. */
typedef struct vh_source {
    bool given;
    char *path;
    const vh_image *image;
    size_t slot;
} vh_source;

/* One step of a chain, with its options parsed. */
typedef struct vh_stage {
    const vh_step *step;
    vh_any_options options;
    char *operand;
    char *origin;                   /* its place in a recipe, or NULL if it was typed */
    char *recipe_file;              /* that recipe's, or NULL if it is built in */
    const vh_recipe_info *built_in; /* as vh_chain_recipe gives it */
    vh_point *points;
    vh_source sources[VH_MAX_OPTIONS]; /* by option; for `use`, the first */
} vh_stage;

typedef struct vh_added_image {
    struct vh_added_image *earlier;
    vh_image *image;
    size_t slot; /* the chain's length when it was added */
    char name[];
} vh_added_image;

struct vh_chain {
    vh_stage *stages;
    size_t length;
    size_t saves;          /* among the stages */
    vh_added_image *added; /* the latest first */
};

/* Adds an empty stage of that step; NULL when out of memory. */
vh_stage *vh_chain_add_stage(vh_chain *chain, const vh_step *step);
/* Frees the stages after the first `length`. */
void vh_chain_shorten(vh_chain *chain, size_t length);

/* For `as` and vh_chain_add_image. */
vh_status vh_check_image_name(vh_context *context, const char *name);

/* Stores an option's text in the stage. Images and flags are not for this function. */
vh_status vh_parse_value(vh_context *context, vh_stage *stage, const vh_option *option,
                         const char *text);

/* Plans a computing stage, and checks its image arguments against the grid. */
vh_status vh_plan_stage(vh_context *context, const vh_stage *stage, const vh_image *grid,
                        vh_plan *plan);

/* Plans every stage for that input, and checks the chain's files without reading their voxels.
 * `total` gets the work of the steps that a GPU could do, and the result's type and halo. */
vh_status vh_chain_plan(vh_context *context, const vh_chain *chain, const vh_image *input,
                        vh_plan *total);

/* Checks the name of the chain's input, and completes the options with which to read it. */
vh_status vh_chain_reading(vh_context *context, const vh_chain *chain, const char *path,
                           const vh_read_options *options, vh_read_options *reading);

/* Whether the image after that many stages is the chain's input itself. */
bool vh_slot_holds_input(const vh_chain *chain, size_t slot);

/* Reads an image argument with vh_read or vh_read_grid: of a 4D file, the input's `volume`. */
vh_status vh_read_argument(vh_context *context, const char *path, int64_t volume,
                           __typeof__(vh_read) *read, vh_image **out);

/* Puts a stage's place in its recipe, if it has one, before the message of a failure. */
vh_status vh_locate_error(vh_context *context, const vh_stage *stage, vh_status status);

static inline bool vh_stage_takes_images(const vh_stage *stage) {
    for (size_t index = 0; index < VH_MAX_OPTIONS; index++)
        if (stage->sources[index].given)
            return true;
    return false;
}

static inline bool vh_source_is_slot(const vh_source *source) {
    return source->given && !source->path && !source->image;
}

#endif
