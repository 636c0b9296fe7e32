#include "io/text_header/printer.h"

#include <float.h>
#include <locale.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

static bool make_room(vh_printer *out, size_t bytes) {
    if (out->size + bytes > out->room) {
        const size_t room = 2 * (out->size + bytes) + 1024;
        char *larger = realloc(out->text, room);
        if (!larger)
            return false;
        out->text = larger;
        out->room = room;
    }
    return true;
}

void vh_print(vh_printer *out, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const int length = vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    out->lacks_memory |= length < 0 || !make_room(out, (size_t)length + 1);
    if (out->lacks_memory)
        return;
    va_start(arguments, format);
    out->size += vsnprintf(out->text + out->size, out->room - out->size, format, arguments);
    va_end(arguments);
}

void vh_print_numbers(vh_printer *out, const double *values, int count, const char *separator) {
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    out->lacks_memory |= !plain;
    if (!plain)
        return;
    locale_t former = uselocale(plain);
    for (int at = 0; at < count; at++) {
        char text[32];
        for (int digits = DBL_DIG; digits <= DBL_DECIMAL_DIG; digits++) {
            snprintf(text, sizeof text, "%.*g", digits, values[at] == 0 ? 0 : values[at]);
            if (strtod(text, NULL) == values[at])
                break;
        }
        vh_print(out, "%s%s", at ? separator : "", text);
    }
    uselocale(former);
    freelocale(plain);
}
