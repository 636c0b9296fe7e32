/* Finds a 4x4 matrix in a MATLAB file of version 4 or 5, in either byte order. */
#include "io/nifti/spm.h"

#include <string.h>
#include <zlib.h>

/* Version 5's codes for what an element holds. */
enum { INT8 = 1, UINT8, INT16, UINT16, INT32, UINT32, SINGLE, DOUBLE = 9, MATRIX = 14, COMPRESSED };
enum { TEXT_BYTES = 128, COMPLEX_FLAG = 0x800, DOUBLE_CLASS = 6, UINT32_CLASS = 13 };

/* Bytes that are used up from the front. */
typedef struct span {
    const uint8_t *data;
    size_t size;
    bool big_endian;
} span;

/* Takes `size` bytes, or all that are left. */
static span take(span *rest, uint64_t size) {
    const span front = {rest->data, size < rest->size ? size : rest->size, rest->big_endian};
    rest->data += front.size;
    rest->size -= front.size;
    return front;
}

static uint64_t take_bits(span *rest, size_t size) {
    const span bytes = take(rest, size);
    uint64_t bits = 0;
    for (size_t at = 0; at < bytes.size; at++)
        bits = bits << 8 | bytes.data[bytes.big_endian ? at : bytes.size - 1 - at];
    return bits;
}

/* Returns 0 for a type that is not a number. */
static size_t size_of(uint32_t type) {
    static const size_t sizes[] = {0, 1, 1, 2, 2, 4, 4, 4, 0, 8};
    return type <= DOUBLE ? sizes[type] : 0;
}

static double take_number(span *rest, uint32_t type) {
    const uint64_t bits = take_bits(rest, size_of(type));
    const union {
        uint32_t bits;
        float value;
    } single = {(uint32_t)bits};
    const union {
        uint64_t bits;
        double value;
    } wide = {bits};
    switch (type) {
    case INT8:
        return (int8_t)bits;
    case INT16:
        return (int16_t)bits;
    case INT32:
        return (int32_t)bits;
    case SINGLE:
        return single.value;
    case DOUBLE:
        return wide.value;
    default:
        return (double)bits;
    }
}

static bool read_matrix(span numbers, uint32_t type, double matrix[4][4]) {
    if (size_of(type) == 0 || numbers.size < 16 * size_of(type))
        return false;
    for (int at = 0; at < 16; at++)
        matrix[at % 4][at / 4] = take_number(&numbers, type);
    return true;
}

static bool is_named(span text, const char *name) {
    return strnlen((const char *)text.data, text.size) == strlen(name) &&
           memcmp(text.data, name, strlen(name)) == 0;
}

/* A variable starts with five numbers. The decimal digits of the first give the byte order, 0, the
 * type of number, and 0 for a plain matrix. */
static bool find_in_version_4(span rest, const char *name, double matrix[4][4]) {
    static const uint32_t types[10] = {DOUBLE, SINGLE, INT32, INT16, UINT16, UINT8};
    while (rest.size >= 5 * sizeof(uint32_t)) {
        rest.big_endian = rest.data[2] || rest.data[3];
        const uint64_t kind = take_bits(&rest, 4);
        const uint64_t rows = take_bits(&rest, 4), columns = take_bits(&rest, 4);
        const bool is_complex = take_bits(&rest, 4);
        const span text = take(&rest, take_bits(&rest, 4));
        const uint32_t type = types[kind / 10 % 10];
        if (kind / 100 != (rest.big_endian ? 10 : 0) || !type || rows * columns > rest.size)
            return false;
        const span numbers = take(&rest, rows * columns * size_of(type) * (1 + is_complex));
        if (is_named(text, name))
            return kind % 10 == 0 && rows == 4 && columns == 4 && !is_complex &&
                   read_matrix(numbers, type, matrix);
    }
    return false;
}

/* An element of up to four bytes may share a word for its type and size. */
static span take_element(span *rest, uint32_t *type) {
    const uint32_t tag = (uint32_t)take_bits(rest, 4);
    *type = tag & UINT16_MAX;
    if (tag > UINT16_MAX) {
        span word = take(rest, 4);
        return take(&word, tag >> 16);
    }
    const span content = take(rest, take_bits(rest, 4));
    if (*type != COMPRESSED)
        take(rest, -content.size & 7);
    return content;
}

static bool read_variable(span rest, const char *name, double matrix[4][4]) {
    uint32_t type;
    span flags = take_element(&rest, &type);
    span sizes = take_element(&rest, &type);
    const span text = take_element(&rest, &type);
    const span numbers = take_element(&rest, &type);
    const uint64_t kind = take_bits(&flags, 4) & (COMPLEX_FLAG | UINT8_MAX);
    const uint64_t rows = take_bits(&sizes, 4), columns = take_bits(&sizes, 4);
    return is_named(text, name) && kind >= DOUBLE_CLASS && kind <= UINT32_CLASS && rows == 4 &&
           columns == 4 && read_matrix(numbers, type, matrix);
}

static bool find_in_version_5(span rest, const char *name, double matrix[4][4]) {
    take(&rest, TEXT_BYTES);
    while (rest.size > 0) {
        uint32_t type;
        span content = take_element(&rest, &type);
        uint8_t start[512]; /* holds a variable's name and first matrix */
        if (type == COMPRESSED) {
            uLongf size = sizeof start;
            const int code = uncompress(start, &size, content.data, content.size);
            if (code != Z_OK && code != Z_BUF_ERROR)
                return false;
            content = take_element(&(span){start, size, rest.big_endian}, &type);
        }
        if (type == MATRIX && read_variable(content, name, matrix))
            return true;
    }
    return false;
}

bool vh_matlab_matrix(const uint8_t *file, size_t bytes, const char *name, double matrix[4][4]) {
    /* Version 4 has a 0 among its first bytes, where version 5 has text. */
    if (bytes < TEXT_BYTES || memchr(file, 0, 4))
        return find_in_version_4((span){file, bytes, false}, name, matrix);
    const uint8_t *mark = file + TEXT_BYTES - 4;
    const bool big_endian = memcmp(mark, "\1\0MI", 4) == 0;
    return (big_endian || memcmp(mark, "\0\1IM", 4) == 0) &&
           find_in_version_5((span){file, bytes, big_endian}, name, matrix);
}
