/* What an image says of itself that neither format has a field for. Outputs list these as words
 * under the key VH_OWN_KEY. */
#ifndef VH_IO_TEXT_HEADER_MARKS_H
#define VH_IO_TEXT_HEADER_MARKS_H

#include "io/names/parsers.h"
#include "io/text_header/printer.h"

enum {
    VH_MARK_VALUES = 1,
    VH_MARK_MASK = 2,
    VH_MARK_LABELS = 4,
    VH_MARK_NO_POSITION = 8,
    VH_MARK_NO_ORIENTATION = 16,
    VH_MARK_NO_SPACING = 32 /* along i; the next two bits are for j and k */
};

/* Unknown words are ignored. */
unsigned vh_parse_marks(vh_span words);
/* Prints the whole line, if there is any mark. `separator` follows the key. */
void vh_print_marks(vh_printer *out, const char *separator, unsigned marks);

#endif
