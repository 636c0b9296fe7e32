/* The order of slices, from the numbers in their names. */
#ifndef VH_IO_PNG_SERIES_H
#define VH_IO_PNG_SERIES_H

#include "core/context.h"

/* Sorts the names of a folder's PNG files. Refuses them unless they differ only in numbers of which
 * one rises in even steps, or in one letter that does. */
vh_status vh_order_slices(vh_context *context, const char *folder, const char **names, int count);

#endif
