/* The built-in recipes, which cmake/recipes.cmake takes from the folder recipes. */
#include "core/context.h"
#include "voxhalo/step_info.h"

#include <strings.h>

static const vh_recipe_info recipes[] = {
#include "recipes.inc"
};

const vh_recipe_info *vh_recipe_at(size_t index) {
    return index < VH_COUNT(recipes) ? &recipes[index] : NULL;
}

const vh_recipe_info *vh_recipe_named(const char *name) {
    for (size_t index = 0; index < VH_COUNT(recipes); index++)
        if (strcasecmp(recipes[index].name, name) == 0)
            return &recipes[index];
    return NULL;
}
