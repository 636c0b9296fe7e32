/* Reads a file's bits from any position, through a buffer of its own. */
#ifndef VH_IO_GZIP_BIT_READER_H
#define VH_IO_GZIP_BIT_READER_H

#include <endian.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

/* The lookahead holds the longest header of a block, which has 563 bytes. */
enum { VH_LOOKAHEAD_BYTES = 1024, VH_BIT_BUFFER_BYTES = 64 << 10 };

typedef struct vh_bit_reader {
    int descriptor;
    int error; /* as from vh_read_at */
    int64_t file_bytes;
    int64_t bit;        /* the next one */
    int64_t start, end; /* the bytes of the file that the buffer has */
    uint8_t buffer[VH_BIT_BUFFER_BYTES + VH_LOOKAHEAD_BYTES];
} vh_bit_reader;

void vh_bits_open(vh_bit_reader *reader, int descriptor, int64_t file_bytes, int64_t bit);

/* Brings VH_LOOKAHEAD_BYTES from `bit` on into the buffer, with zeros past the file's end. Returns
 * false and sets `error` if it cannot, or if `bit` is itself past the end. */
bool vh_bits_fill(vh_bit_reader *reader);

static inline const uint8_t *vh_bits_byte(const vh_bit_reader *reader, int64_t bit) {
    return reader->buffer + ((bit >> 3) - reader->start);
}

static inline uint64_t vh_load_bits(const uint8_t *bytes) {
    uint64_t word;
    memcpy(&word, bytes, sizeof word);
    return le64toh(word);
}

/* Returns at least 57 bits, the first one lowest. */
static inline uint64_t vh_bits_at(const vh_bit_reader *reader, int64_t bit) {
    return vh_load_bits(vh_bits_byte(reader, bit)) >> (bit & 7);
}

/* Takes up to 32 bits. */
static inline uint32_t vh_bits_take(vh_bit_reader *reader, int count) {
    const uint64_t bits = vh_bits_at(reader, reader->bit);
    reader->bit += count;
    return (uint32_t)(bits & ((UINT64_C(1) << count) - 1));
}

#endif
