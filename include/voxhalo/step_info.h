/* What steps exist and what they take: the source of help texts and language bindings. */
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
    VH_OPTION_FLAG = 9,    /* takes no value, and has no placeholder */
    VH_OPTION_AMOUNT = 10, /* a volume, in millilitres or voxels */
    VH_OPTION_SIDES = 11   /* axes like ij, or sides of the patient like left,right */
} vh_option_kind;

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
} vh_option_info;

typedef struct vh_step_info {
    const char *name;
    const char *operand; /* the bare word that follows the name, like "FILE", or NULL */
    const char *summary; /* one short line */
    const char *details; /* a paragraph that defines the result */
    const char *example; /* steps as they would be typed */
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

VH_END_C
#endif
