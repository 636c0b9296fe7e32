/* Answers `voxhalo --complete WORD...`, which the shell completion scripts in packaging/ call. */
#ifndef VH_TOOLS_COMPLETION_H
#define VH_TOOLS_COMPLETION_H

/* `words` holds the command line up to the cursor, without the program's name, and ends with NULL.
 * The last word is unfinished and may be empty. The function prints each possible completion on a
 * line (for --name=value, only the value), with any summary after a tab. A last line ":files" means
 * that the word can also be a path. The array is overwritten. */
void print_completions(const char **words);

#endif
