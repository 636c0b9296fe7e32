#include "io/text_header/marks.h"

#include "io/text_header/text.h"

/* In the order of the bits. */
static const char *const names[] = {"values",       "mask",           "labels",
                                    "no-position",  "no-orientation", "no-spacing-i",
                                    "no-spacing-j", "no-spacing-k"};

unsigned vh_parse_marks(vh_span words) {
    unsigned marks = 0;
    for (vh_span word; (word = vh_next_word(&words)).length > 0;) {
        const int bit = vh_span_index(word, names, VH_COUNT(names));
        marks |= bit < 0 ? 0 : 1U << bit;
    }
    return marks;
}

void vh_print_marks(vh_printer *out, const char *separator, unsigned marks) {
    if (!marks)
        return;
    vh_print(out, VH_OWN_KEY "%s", separator);
    for (size_t bit = 0; bit < VH_COUNT(names); bit++)
        if (marks >> bit & 1)
            vh_print(out, "%s%s", names[bit], marks >> bit == 1 ? "\n" : " ");
}
