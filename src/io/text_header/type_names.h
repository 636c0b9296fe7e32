/* The names that a format has for the types of voxels. */
#ifndef VH_IO_TEXT_HEADER_TYPE_NAMES_H
#define VH_IO_TEXT_HEADER_TYPE_NAMES_H

#include "io/text_header/printer.h"
#include "io/text_header/text.h"

/* For each vh_stored_type, its names as vh_span_is takes them. The first is the one to write. */
typedef const char *vh_type_names[VH_STORED_FLOAT64 + 1];

/* Returns NULL for an unknown name. */
const vh_datatype *vh_type_named(vh_span name, const vh_type_names names);
void vh_print_type(vh_printer *out, const vh_datatype *type, const vh_type_names names);

#endif
