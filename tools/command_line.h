/* Splits the command line into a command, its operands, its options and its steps. */
#ifndef VH_TOOLS_COMMAND_LINE_H
#define VH_TOOLS_COMMAND_LINE_H

#include "commands.h"

/* `words` ends with NULL and leaves out the program's name. It is reordered, and `args` then points
 * into it. */
exit_status parse_command_line(const char **words, const command **chosen, arguments *args);

/* Finds a flag, like --json, that must take effect even if the rest of the line is invalid. */
bool has_word(const char *const *words, const char *wanted);

#endif
