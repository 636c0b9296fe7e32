/* Finding and reading the recipes that a chain includes. */
#ifndef VH_CHAIN_RECIPE_H
#define VH_CHAIN_RECIPE_H

#include "chain/words.h"
#include "voxhalo/step_info.h"

#include <sys/types.h>

/* How a message names a place in a recipe. */
#define VH_RECIPE_PLACE "recipe %s, line %d"

typedef struct vh_recipe {
    struct vh_recipe *parent;       /* the one that includes it, or NULL */
    char *name;                     /* a built-in one's, or the path from the working directory */
    const vh_recipe_info *built_in; /* the outermost built-in one that it is or lies in, or NULL */
    dev_t device;                   /* with the inode, which file it is; both 0 if built in */
    ino_t inode;
    size_t bytes; /* of its text and, in the outermost recipe, of all that it has included */
    vh_words words;
    size_t first_step;         /* the word after any version marker */
    const char *const *resume; /* the parser's: the words that follow it, and their end */
    const char *const *resume_end;
} vh_recipe;

/* Reads the recipe of that name on top of `*innermost`, which may be NULL, and makes it the
 * innermost. It has at least one word besides the marker. */
vh_status vh_recipe_enter(vh_context *context, const char *name, vh_recipe **innermost);
/* Frees the innermost recipe; its parent takes its place. */
void vh_recipe_leave(vh_recipe **innermost);

#endif
