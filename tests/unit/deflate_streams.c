#include "deflate_streams.h"

#include "harness.h"

#include <stdbool.h>

enum { MOST_PART_BYTES = 256 << 10, MEMORY_LEVEL = 8 };

void append_bytes(byte_string *to, const void *bytes, size_t size) {
    memcpy(to->data + to->size, bytes, size);
    to->size += size;
}

void put_bits(byte_string *to, size_t *bit, uint32_t value, int count) {
    for (int at = 0; at < count; at++, ++*bit) {
        if (*bit / 8 == to->size)
            to->data[to->size++] = 0;
        to->data[*bit / 8] |= (value >> at & 1) << *bit % 8;
    }
}

static void fill_noise(uint8_t *part, uint32_t size, uint64_t *random) {
    for (uint32_t at = 0; at < size; at++)
        part[at] = (uint8_t)(at % 2 ? random_below(random, 2) : random_below(random, 40));
}

/* Returns the size. */
static uint32_t fill_decoy(uint8_t *part, uint32_t size, uint64_t *random) {
    static uint8_t content[MOST_PART_BYTES];
    fill_noise(content, size, random);
    z_stream stream = {.next_in = content, .avail_in = size, .avail_out = MOST_PART_BYTES};
    stream.next_out = part;
    deflateInit2(&stream, 1, Z_DEFLATED, RAW_STREAM, 1, Z_DEFAULT_STRATEGY);
    deflatePrime(&stream, (int)random_below(random, 8), 0);
    deflate(&stream, random_below(random, 2) ? Z_FINISH : Z_SYNC_FLUSH);
    deflateEnd(&stream);
    return (uint32_t)stream.total_out;
}

static uint32_t fill_part(uint8_t *part, uint32_t size, block_kind kind, uint64_t *random) {
    if (kind == DECOY_BLOCKS)
        return fill_decoy(part, size, random);
    fill_noise(part, size, random);
    if (kind == REPEATING_BLOCKS)
        for (uint32_t period = 1 + random_below(random, 12), at = period; at < size; at++)
            part[at] = part[at - period];
    if (kind == SKEWED_BLOCKS)
        for (uint32_t at = 0; at < size; at++)
            part[at] = (uint8_t)__builtin_ctz(random_below(random, 1 << 20) | 1 << 20);
    return size;
}

void append_member(byte_string *to, int wrapping, block_kind kind, int parts, uint32_t part_bytes,
                   uint64_t *random) {
    static const int flushes[] = {Z_BLOCK, Z_BLOCK, Z_BLOCK, Z_PARTIAL_FLUSH, Z_SYNC_FLUSH};
    static uint8_t part[MOST_PART_BYTES];
    z_stream stream = {.next_out = to->data + to->size,
                       .avail_out = (uInt)(MOST_STREAM_BYTES - to->size)};
    deflateInit2(&stream, 1, Z_DEFLATED, wrapping, MEMORY_LEVEL, Z_DEFAULT_STRATEGY);
    for (int index = 0; index < parts; index++) {
        const block_kind own = kind == MIXED_BLOCKS ? random_below(random, MIXED_BLOCKS) : kind;
        const bool is_stored = own == STORED_BLOCKS || own == DECOY_BLOCKS;
        deflateParams(&stream, is_stored ? 0 : 1 + (int)random_below(random, 5),
                      own == FIXED_BLOCKS    ? Z_FIXED
                      : own == SKEWED_BLOCKS ? Z_HUFFMAN_ONLY
                                             : Z_DEFAULT_STRATEGY);
        stream.next_in = part;
        stream.avail_in = fill_part(part, 1 + random_below(random, part_bytes), own, random);
        if (index < parts - 1)
            deflate(&stream, flushes[random_below(random, sizeof flushes / sizeof *flushes)]);
    }
    ck_assert_int_eq(deflate(&stream, Z_FINISH), Z_STREAM_END);
    to->size += stream.total_out;
    deflateEnd(&stream);
}
