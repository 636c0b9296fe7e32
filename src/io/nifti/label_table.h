/* The NIfTI extension that holds label names: Caret's XML, as TotalSegmentator and Connectome
 * Workbench write it. */
#ifndef VH_IO_NIFTI_LABEL_TABLE_H
#define VH_IO_NIFTI_LABEL_TABLE_H

#include "core/label_names.h"
#include "io/gzip/deflate.h"

/* TotalSegmentator gives its table the code that stands for no particular kind. */
enum { VH_LABEL_TABLE_CODE = 0 };

/* `content` is an extension without its size and code. */
bool vh_is_label_table(int32_t code, vh_bytes content);
/* Fails with VH_ERROR_FILE, and only the cause as its message, if the table is damaged. */
vh_status vh_parse_label_table(vh_context *context, vh_bytes content, vh_label_names **out);
/* Writes the table without a final 0, unless `to` is NULL, and returns its bytes. */
size_t vh_print_label_table(const vh_label_names *names, char *to);

#endif
