/* File names and their parts. */
#ifndef VH_UTIL_NAMES_H
#define VH_UTIL_NAMES_H

#include <limits.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define VH_SLICE_FIELD "{k}"
#define VH_LABEL_FIELD "{label}"

/* Tells whether the name has that ending, in any letter case. */
bool vh_name_ends(const char *path, const char *ending);
/* Does the same, but allows a further ".gz". */
bool vh_name_has_format(const char *path, const char *ending);
size_t vh_length_without_gz(const char *path);

/* Returns what follows the last slash. */
const char *vh_base_name(const char *path);
/* Gives what comes before the last slash, or ".". The path must be shorter than PATH_MAX. */
void vh_folder_name(const char *path, char folder[PATH_MAX]);

/* Returns how often `part`, which must not be empty, occurs in the text. */
size_t vh_count_text(const char *text, const char *part);

#endif
