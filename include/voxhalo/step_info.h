/* Descriptions of the steps and their options, from which help and language bindings are made. */
#ifndef VOXHALO_STEP_INFO_H
#define VOXHALO_STEP_INFO_H

#include "voxhalo/context.h"

VH_BEGIN_C

typedef enum vh_option_kind {
    VH_OPTION_NUMBER = 0,
    VH_OPTION_INTEGER = 1,
    VH_OPTION_CHOICE = 2,
    VH_OPTION_AXIS_INTEGERS = 3, /* one value, or one for each axis */
    VH_OPTION_AXIS_LENGTHS = 4,  /* likewise, in millimetres or voxels */
    VH_OPTION_VOXEL_POINT = 5,   /* points may be repeated */
    VH_OPTION_RAS_POINT = 6,
    VH_OPTION_LPS_POINT = 7,
    VH_OPTION_IMAGE = 8,
    VH_OPTION_FLAG = 9,         /* takes no value, and has no placeholder */
    VH_OPTION_AMOUNT = 10,      /* a volume, in millilitres or voxels */
    VH_OPTION_SIDES = 11,       /* axes like ij, or sides of the patient like left,right */
    VH_OPTION_INDICES = 12,     /* a whole number for each axis; a 2D image needs only two */
    VH_OPTION_ORIENTATION = 13, /* three letters like RAS */
    VH_OPTION_BOUND = 14,       /* a number, or a percentile like 99.5% */
    VH_OPTION_NUMBERS = 15,     /* up to VH_MAX_NUMBERS, with commas between */
    VH_OPTION_LABELS = 16,      /* numbers, ranges and names of labels, like 1,3-5,liver */
    VH_OPTION_LABEL_MAP = 17,   /* the same with a new number for each, like 3-5=1,liver=2 */
    VH_OPTION_TEXT = 18         /* any text, as one word */
} vh_option_kind;

/* What a step takes from an image argument. docs/grids.md says how the first two are placed on the
 * grid of the step's input. */
typedef enum vh_image_role {
    VH_ROLE_LABELS = 0,   /* a mask or labels, which are 0 beyond their own extent */
    VH_ROLE_VALUES = 1,   /* values, which must cover the voxels that the step needs */
    VH_ROLE_OWN_GRID = 2, /* the image as it is, on any grid */
    VH_ROLE_GRID_ONLY = 3 /* its grid alone, so only the header of a file is read */
} vh_image_role;

typedef struct vh_option_info {
    const char *name; /* without the dashes */
    vh_option_kind kind;
    const char *placeholder; /* its value in a usage line, like "S" or "i,j,k" */
    const char *summary;
    const char *default_text; /* as it would be typed; NULL if there is none */
    bool required;
    double min; /* the range of each number, for the numeric kinds */
    double max;
    const char *const *choices; /* ends with NULL; for VH_OPTION_CHOICE only */
    vh_image_role role;         /* for VH_OPTION_IMAGE only */
} vh_option_info;

/* What a step does in a chain. */
typedef enum vh_step_kind {
    VH_STEP_IMAGE = 0,  /* computes a new current image, perhaps on another grid */
    VH_STEP_TABLE = 1,  /* measures the current image, and passes it on */
    VH_STEP_WRITE = 2,  /* writes a file, whose name is the operand, and passes the image on */
    VH_STEP_NAME = 3,   /* names the current image */
    VH_STEP_RECALL = 4, /* makes a named image or a file the current image */
    VH_STEP_RECIPE = 5, /* stands for the steps of a recipe */
    VH_STEP_CHECK = 6   /* tests the current image, and passes it on */
} vh_step_kind;

typedef struct vh_step_info {
    const char *name;
    const char *operand; /* the bare word that follows the name, like "FILE", or NULL */
    const char *summary; /* one short line */
    const char *details; /* a paragraph that defines the result */
    const char *example; /* steps as they would be typed */
    vh_step_kind kind;
    bool rounds_stored_values; /* it computes its image from vh_image_stored_values, if there are
                                  any */
} vh_step_info;

/* A built-in recipe. */
typedef struct vh_recipe_info {
    const char *name;
    const char *text; /* as a recipe file would hold it */
} vh_recipe_info;

/* Constant descriptions, counted from 0; NULL past the end, or for an unknown name. */
VH_API const vh_step_info *vh_step_at(size_t index);
VH_API const vh_step_info *vh_step_named(const char *name);
VH_API const vh_option_info *vh_step_option_at(const vh_step_info *step, size_t index);
VH_API const vh_recipe_info *vh_recipe_at(size_t index);
VH_API const vh_recipe_info *vh_recipe_named(const char *name);

/* The heading under which the help lists a step, like "Filters". vh_step_at gives the steps of a
 * group one after another. The headings are for people to read, and may change. */
VH_API const char *vh_step_group(const vh_step_info *step);

typedef enum vh_word_role {
    VH_WORD_NONE = 0,
    VH_WORD_STEP = 1,
    VH_WORD_OPERAND = 2,
    VH_WORD_OPTION = 3, /* a flag, or an option whose value is the next word */
    VH_WORD_VALUE = 4,  /* an option's value, alone or as --name=value */
    VH_WORD_UNKNOWN_STEP = 5,
    VH_WORD_UNKNOWN_OPTION = 6
} vh_word_role;

/* The part that the latest word plays among the words of a chain. It starts as VH_STEP_WORD. */
typedef struct vh_step_word {
    vh_word_role role;
    /* VH_WORD_OPERAND or VH_WORD_VALUE if one must come next, or else VH_WORD_NONE. */
    vh_word_role awaits;
    const vh_step_info *step; /* NULL before the first step, and after an unknown one */
    /* The option that the word names or gives a value. For an operand that is an image, and for the
     * step word before it, this describes that image. Otherwise it is NULL. */
    const vh_option_info *option;
    size_t value_at; /* where the value begins in the word: after "--name=", or else 0 */
} vh_step_word;

/* clang-format off */
#define VH_STEP_WORD {VH_WORD_NONE, VH_WORD_NONE, NULL, NULL, 0}
/* clang-format on */

/* Moves on to the next word, as vh_chain_append does. It judges no value and opens no recipe, so it
 * also serves for templates and unfinished lines. A word that starts with two dashes is always an
 * option, even where an operand or a value was awaited. */
VH_API void vh_read_step_word(vh_step_word *word, const char *text);

VH_END_C
#endif
