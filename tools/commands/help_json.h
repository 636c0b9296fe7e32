/* Describes the commands and steps in JSON. Each json_t that is returned is a new reference. */
#ifndef VH_TOOLS_HELP_JSON_H
#define VH_TOOLS_HELP_JSON_H

#include "../commands.h"

json_t *command_json(const command *described);
json_t *step_info_json(const vh_step_info *step);
json_t *recipe_json(const vh_recipe_info *recipe);

/* Describes the operand of a step if it is an image, and otherwise returns NULL. */
const vh_option_info *image_operand(const vh_step_info *step);

#endif
