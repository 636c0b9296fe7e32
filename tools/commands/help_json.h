/* The descriptions of commands and steps, for programs. Each json_t is a new reference. */
#ifndef VH_TOOLS_HELP_JSON_H
#define VH_TOOLS_HELP_JSON_H

#include "../commands.h"

json_t *command_json(const command *described);
json_t *step_info_json(const vh_step_info *step);
json_t *recipe_json(const vh_recipe_info *recipe);

/* Its help goes on to give the built-in recipes. */
static inline bool is_recipe_step(const vh_step_info *step) {
    return step == vh_step_named("recipe");
}

#endif
