/* Finds the option that a typed word names, as --name or as --name=value. */
#ifndef VH_TOOLS_OPTION_NAMES_H
#define VH_TOOLS_OPTION_NAMES_H

#include "options.h"

/* Among the commands' own; OPTION_COUNT if there is none. */
option_id option_named(const char *word);
/* In any letter case, as the library has it; NULL if there is none, or no step. */
const vh_option_info *step_option_named(const vh_step_info *step, const char *word);

#endif
