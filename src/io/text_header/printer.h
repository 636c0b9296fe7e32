/* Builds the text of a header. */
#ifndef VH_IO_TEXT_HEADER_PRINTER_H
#define VH_IO_TEXT_HEADER_PRINTER_H

#include "core/context.h"

/* It starts as {0}, and its owner frees the text. */
typedef struct vh_printer {
    char *text;
    size_t size, room;
    bool lacks_memory; /* the text is then incomplete */
} vh_printer;

/* Not for floats, which would follow the locale. */
void vh_print(vh_printer *out, const char *format, ...) VH_PRINTF(2);
/* Prints finite numbers with the digits that give them back exactly. */
void vh_print_numbers(vh_printer *out, const double *values, int count, const char *separator);

#endif
