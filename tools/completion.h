/* What the shells' scripts in packaging/ ask: voxhalo --complete WORD... */
#ifndef VH_TOOLS_COMPLETION_H
#define VH_TOOLS_COMPLETION_H

/* `words` follow the command's name up to the cursor, and end with NULL. The last is unfinished,
 * and may be empty. Prints a line for each word that it could become (for --name=value, each
 * value), with any summary after a tab, and then ":files" if it could also be a path. */
void print_completions(const char *const *words);

#endif
