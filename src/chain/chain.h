/* These are the private types and functions of a chain. */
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
    bool begins_built_in;           /* it is the first step of that recipe */
    size_t made_at; /* the slot in which the image that it leaves was computed or read */
    vh_point *points;
    char *texts[VH_MAX_OPTIONS];       /* by option, for those whose field points to text */
    vh_source sources[VH_MAX_OPTIONS]; /* by option; what a stage recalls is the first */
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
    size_t capacity;
    size_t saves; /* among the stages */
    bool has_preview;
    vh_added_image *added;       /* the latest first */
    vh_label_names *label_names; /* for its label maps, or NULL */
    char *names_file;            /* where they were read, or NULL */
};

/* Adds an empty stage of that step. It returns NULL when out of memory. */
vh_stage *vh_chain_add_stage(vh_chain *chain, const vh_step *step);
/* Frees the stages after the first `length`. */
void vh_chain_shorten(vh_chain *chain, size_t length);

/* Checks a name that is given by `as` or vh_chain_add_image. */
vh_status vh_check_image_name(vh_context *context, const char *name);

/* Stores an option's text in the stage. It does not handle images or flags. */
vh_status vh_parse_value(vh_context *context, vh_stage *stage, const vh_option *option,
                         const char *text);

/* Puts the stage's images, which are given by option, into a copy of its options. `paths` gets the
 * files that they come from. */
void vh_stage_bind(const vh_stage *stage, const vh_image *const *images, vh_any_options *options,
                   const char **paths);

/* Puts a stage's place in its recipe, if it has one, before the message of a failure. */
vh_status vh_locate_error(vh_context *context, const vh_stage *stage, vh_status status);

/* Returns the slot in which a slot's image was computed or read. That is 0 for the input. */
static inline size_t vh_made_at(const vh_chain *chain, size_t slot) {
    return slot ? chain->stages[slot - 1].made_at : 0;
}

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
