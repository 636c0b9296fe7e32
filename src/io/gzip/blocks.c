#include "io/gzip/blocks.h"

#include "util/integers.h"

enum { STORED, FIXED, DYNAMIC };
enum { TYPE_BITS = 3, MOST_LITERAL_CODES = 286, MOST_DISTANCE_CODES = 30 };
enum { REPEAT_LAST = 16, REPEAT_FEW_ZEROS = 17 };
/* Where a dynamic header has the number of its precode's lengths, and those lengths. */
enum { PRECODE_COUNT_BIT = 13, PRECODE_BIT = 17 };
enum { SEARCH_BITS = 32, BYTE_STARTS = 0x01010101, TRIPLE_BITS = 9, TRIPLES = 1 << TRIPLE_BITS };

static bool build_codes(vh_deflate_block *block, const uint8_t *lengths, int literals,
                        int distances) {
    return lengths[VH_END_OF_BLOCK] > 0 &&
           vh_huffman_build(&block->literals, VH_LITERALS, lengths, literals) &&
           vh_huffman_build(&block->distances, VH_DISTANCES, lengths + literals, distances);
}

static bool build_fixed_codes(vh_deflate_block *block) {
    uint8_t lengths[VH_LITERAL_CODES + VH_DISTANCE_CODES];
    memset(lengths, 8, VH_LITERAL_CODES);
    memset(lengths + 144, 9, 256 - 144);
    memset(lengths + 256, 7, 280 - 256);
    memset(lengths + VH_LITERAL_CODES, 5, VH_DISTANCE_CODES);
    return build_codes(block, lengths, VH_LITERAL_CODES, VH_DISTANCE_CODES);
}

static bool read_precode(vh_bit_reader *reader, vh_huffman *precode) {
    static const uint8_t order[VH_PRECODES] = {16, 17, 18, 0, 8,  7, 9,  6, 10, 5,
                                               11, 4,  12, 3, 13, 2, 14, 1, 15};
    uint8_t lengths[VH_PRECODES] = {0};
    const uint32_t count = 4 + vh_bits_take(reader, 4);
    for (uint32_t at = 0; at < count; at++)
        lengths[order[at]] = (uint8_t)vh_bits_take(reader, 3);
    return vh_huffman_build(precode, VH_PRECODE, lengths, VH_PRECODES);
}

static bool read_lengths(vh_bit_reader *reader, const vh_huffman *precode, uint8_t *lengths,
                         uint32_t count) {
    /* Kraft's sum shows most false headers early. Each of the two codes has at most 1. */
    uint32_t sum = 0;
    for (uint32_t at = 0; at < count;) {
        if (sum > 2 << VH_LONGEST_CODE)
            return false;
        const uint32_t entry =
            vh_huffman_entry(precode, VH_PRECODE, vh_bits_at(reader, reader->bit));
        const uint32_t symbol = entry >> 16;
        reader->bit += vh_entry_bits(entry);
        if (symbol < REPEAT_LAST) {
            lengths[at++] = (uint8_t)symbol;
            sum += symbol ? 1U << (VH_LONGEST_CODE - symbol) : 0;
            continue;
        }
        const uint32_t repeats = symbol == REPEAT_LAST        ? 3 + vh_bits_take(reader, 2)
                                 : symbol == REPEAT_FEW_ZEROS ? 3 + vh_bits_take(reader, 3)
                                                              : 11 + vh_bits_take(reader, 7);
        if (at + repeats > count || (symbol == REPEAT_LAST && at == 0))
            return false;
        memset(lengths + at, symbol == REPEAT_LAST ? lengths[at - 1] : 0, repeats);
        at += repeats;
    }
    return true;
}

static bool read_dynamic_codes(vh_bit_reader *reader, vh_deflate_block *block) {
    const int literals = 257 + (int)vh_bits_take(reader, 5);
    const int distances = 1 + (int)vh_bits_take(reader, 5);
    uint8_t lengths[MOST_LITERAL_CODES + MOST_DISTANCE_CODES] = {0};
    vh_huffman *precode = &block->distances; /* which is built last */
    return literals <= MOST_LITERAL_CODES && distances <= MOST_DISTANCE_CODES &&
           read_precode(reader, precode) &&
           read_lengths(reader, precode, lengths, literals + distances) &&
           build_codes(block, lengths, literals, distances);
}

bool vh_read_block_header(vh_bit_reader *reader, vh_deflate_block *block) {
    block->is_final = vh_bits_take(reader, 1);
    const uint32_t type = vh_bits_take(reader, 2);
    block->is_stored = type == STORED;
    if (!block->is_stored)
        return type == FIXED ? build_fixed_codes(block)
                             : type == DYNAMIC && read_dynamic_codes(reader, block);
    reader->bit = vh_round_up(reader->bit, 8);
    block->stored_bytes = vh_bits_take(reader, 16);
    return (block->stored_bytes ^ vh_bits_take(reader, 16)) == UINT16_MAX;
}

void vh_skip_block_padding(vh_bit_reader *reader) {
    const int64_t zeros = vh_round_up(reader->bit + TYPE_BITS, 8) - reader->bit;
    if ((vh_bits_at(reader, reader->bit) & ((1U << zeros) - 1)) == 0)
        reader->bit += zeros - TYPE_BITS;
}

bool vh_is_skipped_final_block(const vh_bit_reader *reader) {
    return reader->bit % 8 != 0 && vh_bits_at(reader, reader->bit) & 1;
}

/* Marks those of a word's first SEARCH_BITS where a dynamic block's type and counts could start. */
static uint32_t dynamic_starts(uint64_t word) {
    const uint64_t four_ones = word & word >> 1 & word >> 2 & word >> 3;
    return (uint32_t)((~word | BYTE_STARTS) & ~word >> 1 & word >> 2 & ~four_ones >> 4 &
                      ~four_ones >> 9);
}

static uint32_t stored_starts(uint64_t word) {
    uint32_t starts = 0;
    for (int bit = 8 - TYPE_BITS; bit < SEARCH_BITS; bit += 8) {
        const uint64_t length = word >> (bit + TYPE_BITS);
        if ((uint16_t)(length ^ length >> 16) == UINT16_MAX && (word >> bit & 7) == 0)
            starts |= 1U << bit;
    }
    return starts;
}

/* Tabulates Kraft's sum for each three lengths of a precode, in 128ths. */
static void tabulate_shares(uint8_t shares[TRIPLES]) {
    shares[0] = 0;
    for (int triple = 1; triple < TRIPLES; triple++)
        shares[triple] = (uint8_t)(shares[triple >> 3] + (128 >> (triple & 7) & 127));
}

/* This quick test leaves about one place in a thousand. */
static bool has_complete_precode(const vh_bit_reader *reader, int64_t bit,
                                 const uint8_t shares[TRIPLES]) {
    const uint64_t count = 4 + (vh_bits_at(reader, bit + PRECODE_COUNT_BIT) & 15);
    const uint64_t lengths =
        vh_bits_at(reader, bit + PRECODE_BIT) & ((UINT64_C(1) << 3 * count) - 1);
    int sum = 0;
    for (int shift = 0; shift < 3 * VH_PRECODES; shift += TRIPLE_BITS)
        sum += shares[lengths >> shift & (TRIPLES - 1)];
    return sum == 128;
}

bool vh_find_block(vh_bit_reader *reader, int64_t end, vh_deflate_block *scratch) {
    uint8_t shares[TRIPLES];
    tabulate_shares(shares);
    const int64_t from = reader->bit;
    for (int64_t first = from / 8 * 8; first < end; first += SEARCH_BITS) {
        reader->bit = first;
        if (!vh_bits_fill(reader))
            return false;
        const uint64_t word = vh_bits_at(reader, first);
        const uint32_t stored = stored_starts(word);
        for (uint32_t starts = dynamic_starts(word) | stored; starts; starts &= starts - 1) {
            const int place = __builtin_ctz(starts);
            const int64_t bit = first + place;
            if (!(stored >> place & 1) && !has_complete_precode(reader, bit, shares))
                continue;
            reader->bit = bit;
            if (bit >= from && bit < end && vh_read_block_header(reader, scratch)) {
                reader->bit = bit;
                return true;
            }
        }
    }
    return false;
}
