/* Voxels that are written as decimal numbers, or as pairs of hex digits. */
#include "io/text_header/layout.h"

#include "core/unrounded.h"

#include <stdio.h>
#include <string.h>

enum { BUFFER_BYTES = 16 << 10, LONGEST_NUMBER = 64 };

typedef struct scanner {
    vh_input *input;
    vh_status status; /* a failure ends the text */
    int64_t at, size;
    unsigned char buffer[BUFFER_BYTES];
} scanner;

static int next_byte(scanner *text) {
    vh_input *input = text->input;
    if (text->at == text->size && text->status == VH_OK) {
        text->status =
            vh_progress(input->context, (double)input->position / (double)input->file_bytes);
        if (text->status == VH_OK)
            text->status = vh_input_read_some(input, text->buffer, BUFFER_BYTES, &text->size);
        text->at = 0;
    }
    return text->status == VH_OK && text->at < text->size ? text->buffer[text->at++] : EOF;
}

static bool is_separator(int byte) {
    return byte == ' ' || byte == ',' || (byte >= '\t' && byte <= '\r');
}

static int skip_separators(scanner *text) {
    int byte = next_byte(text);
    while (is_separator(byte))
        byte = next_byte(text);
    return byte;
}

static vh_status refuse(const scanner *text, const char *cause) {
    return text->status != VH_OK
               ? text->status
               : vh_fail_file(text->input->context, text->input->path, "%s", cause);
}

static const char truncated[] = "the file is truncated; copy or download it again";

static vh_status next_number(scanner *text, double *value) {
    char word[LONGEST_NUMBER + 1];
    size_t length = 0;
    int byte = skip_separators(text);
    for (; byte != EOF && !is_separator(byte) && length < LONGEST_NUMBER; byte = next_byte(text))
        word[length++] = (char)(byte ? byte : '?');
    word[length] = '\0';
    if (byte == EOF)
        return refuse(text, length == 0 ? truncated
                                        : "the text ends within a number, so the file may be "
                                          "truncated; if it is whole, add a line end to it");
    if (length == LONGEST_NUMBER || !vh_span_real((vh_span){word, length}, value))
        return refuse(text, "a voxel's text is not a number; export the image again");
    return VH_OK;
}

/* Returns false if the type cannot hold the value. */
static bool store(const vh_datatype *type, double value, char *to) {
    const vh_stored_type numbers = type->numbers;
    if (numbers == VH_STORED_FLOAT64) {
        memcpy(to, &value, sizeof value);
        return true;
    }
    if (numbers == VH_STORED_FLOAT32) {
        const float narrow = vh_round_to_float(value);
        memcpy(to, &narrow, sizeof narrow);
        return !isinf(narrow) || isinf(value);
    }
    const bool is_signed = numbers == VH_STORED_INT8 || numbers == VH_STORED_INT16 ||
                           numbers == VH_STORED_INT32 || numbers == VH_STORED_INT64;
    const double end = ldexp(1, 8 * type->bytes - is_signed);
    if (value != floor(value) || value >= end || value < (is_signed ? -end : 0))
        return false;
    const uint64_t bits = is_signed ? (uint64_t)(int64_t)value : (uint64_t)value;
    const size_t low = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? sizeof bits - type->bytes : 0;
    memcpy(to, (const char *)&bits + low, type->bytes);
    return true;
}

static vh_status read_numbers(scanner *text, const vh_datatype *type, int64_t count, char *to) {
    for (int64_t at = 0; at < count; at++) {
        double value = 0;
        VH_TRY(next_number(text, &value));
        if (!store(type, value, to + at * type->bytes))
            return refuse(text, "a voxel does not fit the header's type; correct the type, or "
                                "export the image again");
    }
    return VH_OK;
}

static vh_status read_hex(scanner *text, int64_t bytes, uint8_t *to) {
    static const char digits[] = "0123456789abcdef0123456789ABCDEF";
    for (int64_t at = 0; at < 2 * bytes; at++) {
        const int byte = skip_separators(text);
        const char *digit = byte > 0 ? strchr(digits, byte) : NULL;
        if (!digit)
            return refuse(text, byte == EOF
                                    ? truncated
                                    : "the voxels are not hex digits; export the image again");
        to[at / 2] = (uint8_t)((at % 2 ? to[at / 2] << 4 : 0) | (digit - digits) % 16);
    }
    return VH_OK;
}

vh_status vh_read_text_voxels(vh_input *input, const vh_layout *layout, int64_t count, void *to) {
    const vh_datatype *type = layout->stored.type;
    scanner text = {.input = input};
    VH_TRY(layout->encoding == VH_DATA_HEX ? read_hex(&text, count * type->bytes, to)
                                           : read_numbers(&text, type, count, to));
    if (skip_separators(&text) != EOF)
        return refuse(&text, "more text follows the voxels, so the header's sizes may be wrong; "
                             "correct them, or export the image again");
    return text.status;
}
