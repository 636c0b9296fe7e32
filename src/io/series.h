/* A series is an output whose name has a field, and stands for numbered files: the slices of a
 * volume, or the meshes of its labels. */
#ifndef VH_IO_SERIES_H
#define VH_IO_SERIES_H

#include "voxhalo/formats.h"

#include <limits.h>

/* These are the numbers of the files that a series gets. */
typedef struct vh_series {
    int64_t count;
    const int32_t *labels; /* in rising order; NULL for slices, which count from 0 */
} vh_series;

bool vh_is_series(const char *output);
bool vh_series_has(const vh_series *series, int64_t number);

/* Puts the number in each field of the file's name. Returns false if the result is too long. */
bool vh_series_name(const char *output, int64_t number, char path[PATH_MAX]);
/* Returns the number that stands for the field in a file's name, with any padding and letter case,
 * or -1. */
int64_t vh_series_number(const char *output, const char *name);

#endif
