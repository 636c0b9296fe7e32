/* Finds the order of slices from the numbers in their names. */
#ifndef VH_IO_PNG_SLICE_ORDER_H
#define VH_IO_PNG_SLICE_ORDER_H

#include "core/context.h"

/* Sorts the names of a folder's PNG files. The names must differ only in numbers, of which one
 * rises in even steps, or in one letter that rises in the same way. */
vh_status vh_order_slices(vh_context *context, const char *folder, const char **names, int count);

#endif
