/* Converts the bytes of a text file to UTF-8. */
#ifndef VH_UTIL_DECODING_H
#define VH_UTIL_DECODING_H

#include <iconv.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

/* Windows always starts UTF-16 with its byte order mark. */
static inline bool vh_is_utf16(const char *bytes, size_t size) {
    return size >= 2 && (memcmp(bytes, "\xFF\xFE", 2) == 0 || memcmp(bytes, "\xFE\xFF", 2) == 0);
}

/* Returns a new string, or NULL when out of memory. If `*is_text` is false, it ends at the first 0
 * or wrongly encoded character. */
static inline char *vh_decode(const char *bytes, size_t size, bool *is_text) {
    size_t room = size + size / 2; /* Two bytes of UTF-16 make at most three. */
    char *text = calloc(room + 1, 1);
    iconv_t decoder = iconv_open("UTF-8", vh_is_utf16(bytes, size) ? "UTF-16" : "UTF-8");
    if (decoder == (iconv_t)-1) { /* NOLINT(performance-no-int-to-ptr): iconv's own failure value */
        free(text);
        return NULL;
    }
    if (text) {
        char *from = (char *)bytes, *to = text;
        iconv(decoder, &from, &size, &to, &room);
        *is_text = size == 0 && strlen(text) == (size_t)(to - text);
    }
    iconv_close(decoder);
    return text;
}

#endif
