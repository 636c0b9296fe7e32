/* The starts and lines of UTF-8 text. */
#ifndef VH_UTIL_TEXT_H
#define VH_UTIL_TEXT_H

#include <stdbool.h>
#include <string.h>

#define VH_BYTE_ORDER_MARK "\xEF\xBB\xBF"

static inline bool vh_starts_with(const char *text, const char *start) {
    return strncmp(text, start, strlen(start)) == 0;
}

static inline const char *vh_skip_byte_order_mark(const char *text) {
    return vh_starts_with(text, VH_BYTE_ORDER_MARK) ? text + strlen(VH_BYTE_ORDER_MARK) : text;
}

/* A line ends with LF, CR LF or CR. */
static inline bool vh_ends_line(const char *at) {
    return *at == '\n' || (*at == '\r' && at[1] != '\n');
}

static inline size_t vh_count_lines(const char *text) {
    size_t lines = 1;
    for (; *text; text++)
        lines += vh_ends_line(text);
    return lines;
}

#endif
