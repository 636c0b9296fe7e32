/* The descriptions of commands and steps, for programs. Each function returns a new reference. */
#ifndef VH_TOOLS_HELP_JSON_H
#define VH_TOOLS_HELP_JSON_H

#include "commands.h"

json_t *command_json(const command *described);
json_t *step_info_json(const vh_step_info *step);

#endif
