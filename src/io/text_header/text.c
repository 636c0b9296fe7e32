#include "io/text_header/text.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { FIRST_BYTES = 4096 };

/* Moves `header->bytes` over the whole lines among the `size` bytes that have been read. */
static void pass_lines(const vh_header_syntax *syntax, vh_header_text *header, int64_t size) {
    while (!header->is_closed) {
        const char *line = header->text + header->bytes;
        const char *end = memchr(line, '\n', size - header->bytes);
        if (!end)
            return;
        header->bytes = end + 1 - header->text;
        header->is_closed = syntax->is_last_line(vh_span_trim((vh_span){line, end - line}));
    }
}

int vh_load_header(int descriptor, const vh_header_syntax *syntax, vh_header_text *header) {
    *header = (vh_header_text){.text = NULL};
    for (int64_t size = 0; !header->is_closed;) {
        if (size == VH_MAX_HEADER_BYTES)
            return EFBIG;
        const int64_t room = vh_min(2 * size + FIRST_BYTES, VH_MAX_HEADER_BYTES);
        char *larger = realloc(header->text, room + 1);
        if (!larger)
            return ENOMEM;
        header->text = larger;
        const ssize_t got = pread(descriptor, larger + size, room - size, size);
        if (got < 0 && errno != EINTR)
            return errno;
        if (got == 0) {
            header->bytes = size;
            break;
        }
        for (const int64_t end = size + got; size < end; size++)
            if (!larger[size]) /* It would hide the rest of the header. */
                larger[size] = '?';
        larger[size] = '\0';
        pass_lines(syntax, header, size);
    }
    header->text[header->bytes] = '\0';
    return 0;
}

vh_status vh_read_header_text(const vh_reading *reading, const vh_header_syntax *syntax,
                              vh_header_text *header) {
    vh_context *context = reading->context;
    if (reading->input->gzip)
        return vh_fail_file(context, reading->path, "its header is gzipped; gunzip the file first");
    const int error = vh_load_header(reading->input->descriptor, syntax, header);
    if (error == ENOMEM)
        return vh_fail_memory(context);
    if (error == EFBIG)
        return vh_fail_file(context, reading->path,
                            "the header does not end within %d MiB; export the image again",
                            VH_MAX_HEADER_BYTES >> 20);
    return error ? vh_fail_file(context, reading->path, "cannot be read: %s", strerror(error))
                 : VH_OK;
}

vh_status vh_refuse_field(const vh_reading *reading, const char *field, const char *expected) {
    return vh_fail_file(reading->context, reading->path,
                        "the header's `%s` must be %s; correct it, or export the image again",
                        field, expected);
}

/* Takes the next letter that counts, in lower case, or gives -1 at the end. */
static int next_letter(vh_span *text) {
    while (text->length > 0) {
        const unsigned char letter = *text->text++;
        text->length--;
        if (letter != ' ' && letter != '-' && letter != '_')
            return letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter;
    }
    return -1;
}

static bool is_same_name(vh_span a, vh_span b) {
    for (int letter; (letter = next_letter(&a)) == next_letter(&b);)
        if (letter < 0)
            return true;
    return false;
}

bool vh_span_is(vh_span text, const char *names) {
    for (size_t length;; names += length + 1) {
        length = strcspn(names, "|");
        if (is_same_name(text, (vh_span){names, length}))
            return true;
        if (!names[length])
            return false;
    }
}

int vh_span_index(vh_span text, const char *const *entries, size_t count) {
    for (size_t index = 0; index < count; index++)
        if (entries[index] && vh_span_is(text, entries[index]))
            return (int)index;
    return -1;
}

bool vh_span_real(vh_span text, double *value) {
    if (vh_span_number(text, value))
        return true;
    const bool is_infinite = vh_span_is(text, "inf|+inf|infinity|+infinity");
    *value = !is_infinite ? NAN : text.text[0] == '-' ? -INFINITY : INFINITY;
    return is_infinite || vh_span_is(text, "nan|+nan|nan(ind)");
}

bool vh_span_reals(vh_span text, int count, double *values) {
    for (int at = 0; at < count; at++)
        if (!vh_span_real(vh_next_word(&text), &values[at]))
            return false;
    return vh_next_word(&text).length == 0;
}

bool vh_span_integers(vh_span text, int count, int64_t least, int64_t *values) {
    for (int at = 0; at < count; at++) {
        double value;
        if (!vh_span_number(vh_next_word(&text), &value) || value != floor(value) ||
            value < (double)least || value > 0x1p53)
            return false;
        values[at] = (int64_t)value;
    }
    return vh_next_word(&text).length == 0;
}

#define SPELLINGS(prefix) prefix "meter|" prefix "meters|" prefix "metre|" prefix "metres"

double vh_unit_millimetres(vh_span unit) {
    static const struct {
        const char *names;
        double millimetres;
    } units[] = {{"|?|???|mm|" SPELLINGS("milli"), 1},
                 {"cm|" SPELLINGS("centi"), 10},
                 {"m|" SPELLINGS(""), 1000},
                 {"um|\u00b5m|\u03bcm|micron|microns|" SPELLINGS("micro"), 1e-3},
                 {"nm|" SPELLINGS("nano"), 1e-6}};
    for (size_t at = 0; at < VH_COUNT(units); at++)
        if (vh_span_is(unit, units[at].names))
            return units[at].millimetres;
    return 0;
}
