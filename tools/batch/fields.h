/* What {fields} stand for: the list's columns, and else the parts of the input's path. */
#ifndef VH_TOOLS_BATCH_FIELDS_H
#define VH_TOOLS_BATCH_FIELDS_H

#include "cohort.h"
#include "template.h"

/* Refuses a field that stands for nothing. */
exit_status check_fields(const cohort *of);

/* Its value in that word and row, where `input` is the file as it was found. */
void field_value(const cohort *of, const script_word *word, const piece *field, size_t row,
                 const char *input, char value[PATH_MAX]);

/* Turns the backslashes of a path that was written on Windows into slashes. */
void turn_backslashes(char *path);

#endif
