/* The file that holds the voxels of a detached header. */
#ifndef VH_IO_TEXT_HEADER_DATA_FILE_H
#define VH_IO_TEXT_HEADER_DATA_FILE_H

#include "io/text_header/text.h"

/* Gives the path of the file that a header names. It refuses one that is missing or outside the
 * header's folder, and a list or pattern of files. */
vh_status vh_find_data_file(vh_context *context, const char *header, vh_span name,
                            char path[PATH_MAX]);
/* Does the work of a format's `visit_companions`. */
int vh_visit_data_file(const vh_header_syntax *syntax, const char *header, vh_file_fn visit,
                       void *user);

/* Gives the data file of an output, if that has the `ending` of a detached header. */
bool vh_data_output(const char *output, const char *ending, char path[PATH_MAX]);
/* Refuses such an output if its data file could not be read back, or is another header's. */
vh_status vh_check_data_output(vh_context *context, const char *output, const char *ending);

#endif
