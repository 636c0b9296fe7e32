/* Reads a file of label names, in any of the forms that docs/labels.md lists. */
#ifndef VH_IO_NAMES_NAMES_FILE_H
#define VH_IO_NAMES_NAMES_FILE_H

#include "core/label_names.h"

/* A file that names no label is refused, so `*out` is not NULL after a success. */
vh_status vh_read_names_file(vh_context *context, const char *path, vh_label_names **out);

#endif
