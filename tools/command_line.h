/* Sorts the typed words into a command, its operand, its options and its steps. */
#ifndef VH_TOOLS_COMMAND_LINE_H
#define VH_TOOLS_COMMAND_LINE_H

#include "commands.h"

/* `words` ends with NULL and leaves out the program's name. `typed` points into it afterwards. */
exit_status parse_command_line(const char **words, const command **chosen, arguments *args);

/* For the flags that must hold even when the rest of the line is wrong. */
bool has_word(const char *const *words, const char *wanted);

#endif
