/* Makes deflate streams block by block, with zlib or bit by bit. */
#ifndef VH_TESTS_DEFLATE_STREAMS_H
#define VH_TESTS_DEFLATE_STREAMS_H

#include <stddef.h>
#include <stdint.h>
#include <zlib.h>

enum { MOST_STREAM_BYTES = 4 << 20 };
/* As zlib's window bits. */
enum { RAW_STREAM = -MAX_WBITS, ZLIB_STREAM = MAX_WBITS, GZIP_STREAM = MAX_WBITS + 16 };

typedef enum block_kind {
    NOISY_BLOCKS,
    SKEWED_BLOCKS, /* with codes of up to 15 bits */
    STORED_BLOCKS,
    FIXED_BLOCKS,
    REPEATING_BLOCKS,
    DECOY_BLOCKS, /* stored ones that hold deflate streams, at any bit */
    MIXED_BLOCKS
} block_kind;

typedef struct byte_string {
    size_t size;
    uint8_t data[MOST_STREAM_BYTES];
} byte_string;

void append_bytes(byte_string *to, const void *bytes, size_t size);

/* Appends a member whose content is `parts` parts of up to `part_bytes`. Each ends a block. */
void append_member(byte_string *to, int wrapping, block_kind kind, int parts, uint32_t part_bytes,
                   uint64_t *random);

/* Writes bits after the first `*bit` of `to`. A Huffman code goes in with its bits reversed. */
void put_bits(byte_string *to, size_t *bit, uint32_t value, int count);

#endif
