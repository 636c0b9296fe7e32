/* Decoding tables for deflate's Huffman codes (RFC 1951). */
#ifndef VH_IO_GZIP_HUFFMAN_H
#define VH_IO_GZIP_HUFFMAN_H

#include <stdbool.h>
#include <stdint.h>

enum { VH_LONGEST_CODE = 15, VH_LITERAL_CODES = 288, VH_DISTANCE_CODES = 32, VH_PRECODES = 19 };
enum { VH_END_OF_BLOCK = 256 };

/* Each one's value is the number of bits that index its table. The precode is the code of the other
 * two codes' lengths, and lengths of matches share the literals' code. */
typedef enum vh_alphabet { VH_PRECODE = 7, VH_DISTANCES = 9, VH_LITERALS = 11 } vh_alphabet;

/* An entry has, from its low bits up: the bits that the code and its extra bits take (8), the bits
 * of the code alone (4), these flags, and the literal or the least length or distance (16). */
enum {
    VH_ENTRY_LITERAL = 1 << 12,
    VH_ENTRY_END = 1 << 13,
    VH_ENTRY_INVALID = 1 << 14,
    VH_ENTRY_LONG = 1 << 15 /* ask vh_huffman_long_entry */
};

typedef struct vh_huffman {
    uint32_t table[1 << VH_LITERALS];
    uint32_t sorted[VH_LITERAL_CODES];    /* the entries in the order of their codes */
    int32_t limits[VH_LONGEST_CODE + 1];  /* the first code past those of each length */
    int32_t offsets[VH_LONGEST_CODE + 1]; /* from a code to its place in `sorted` */
} vh_huffman;

/* Returns false for just the lengths that zlib refuses. */
bool vh_huffman_build(vh_huffman *code, vh_alphabet alphabet, const uint8_t *lengths, int count);

/* `bits` are the stream's next, the first one lowest. */
static inline uint32_t vh_huffman_entry(const vh_huffman *code, vh_alphabet alphabet,
                                        uint64_t bits) {
    return code->table[bits & ((1U << alphabet) - 1)];
}

uint32_t vh_huffman_long_entry(const vh_huffman *code, vh_alphabet alphabet, uint64_t bits);

static inline unsigned vh_entry_bits(uint32_t entry) {
    return entry & 63;
}

/* Returns the length or distance, with its extra bits added. */
static inline uint32_t vh_entry_value(uint32_t entry, uint64_t bits) {
    const uint64_t own = bits & ((UINT64_C(1) << vh_entry_bits(entry)) - 1);
    return (entry >> 16) + (uint32_t)(own >> (entry >> 8 & 15));
}

#endif
