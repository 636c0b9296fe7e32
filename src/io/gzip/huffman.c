#include "io/gzip/huffman.h"

#include <string.h>

enum { LONGEST_MATCH_CODE = 285, LAST_DISTANCE_CODE = 29 };

/* Codes are packed from their highest bit, and everything else from the lowest. */
static uint32_t reversed16(uint32_t bits) {
    bits = (bits & 0x5555) << 1 | (bits >> 1 & 0x5555);
    bits = (bits & 0x3333) << 2 | (bits >> 2 & 0x3333);
    bits = (bits & 0x0f0f) << 4 | (bits >> 4 & 0x0f0f);
    return __builtin_bswap16((uint16_t)bits);
}

/* After the first two groups of codes, each group has one more extra bit. */
static uint32_t range_entry(uint32_t index, uint32_t group, uint32_t least) {
    const uint32_t extra = index < group ? 0 : index / group - 1;
    const uint32_t base = index < group ? index : (group + index % group) << extra;
    return (least + base) << 16 | extra;
}

static uint32_t meaning(vh_alphabet alphabet, uint32_t symbol) {
    if (alphabet == VH_DISTANCES)
        return symbol <= LAST_DISTANCE_CODE ? range_entry(symbol, 2, 1) : VH_ENTRY_INVALID;
    if (symbol < VH_END_OF_BLOCK)
        return symbol << 16 | VH_ENTRY_LITERAL;
    if (symbol == VH_END_OF_BLOCK)
        return VH_ENTRY_END;
    if (symbol < LONGEST_MATCH_CODE)
        return range_entry(symbol - VH_END_OF_BLOCK - 1, 4, 3);
    return symbol == LONGEST_MATCH_CODE ? 258 << 16 : VH_ENTRY_INVALID;
}

/* The table doubles for each length, so that a code is written once. */
static void fill_table(vh_huffman *code, vh_alphabet alphabet) {
    code->table[0] = VH_ENTRY_LONG;
    for (int length = 1; length <= (int)alphabet; length++) {
        const size_t half = (size_t)1 << (length - 1);
        memcpy(code->table + half, code->table, half * sizeof *code->table);
        for (int32_t word = 2 * code->limits[length - 1]; word < code->limits[length]; word++)
            code->table[reversed16(word) >> (16 - length)] =
                code->sorted[word + code->offsets[length]];
    }
}

bool vh_huffman_build(vh_huffman *code, vh_alphabet alphabet, const uint8_t *lengths, int count) {
    int counts[VH_LONGEST_CODE + 1] = {0}, places[VH_LONGEST_CODE + 1], used = 0;
    for (int symbol = 0; symbol < count; symbol++)
        counts[lengths[symbol]]++;
    code->limits[0] = 0;
    for (int length = 1; length <= VH_LONGEST_CODE; length++) {
        const int32_t first = 2 * code->limits[length - 1];
        code->limits[length] = first + counts[length];
        code->offsets[length] = used - first;
        places[length] = used;
        used += counts[length];
    }
    const bool is_complete = code->limits[VH_LONGEST_CODE] == 1 << VH_LONGEST_CODE;
    const bool may_be_incomplete = alphabet != VH_PRECODE && used <= 1 && used == counts[1];
    if (!is_complete && !may_be_incomplete)
        return false;
    for (int symbol = 0; symbol < count; symbol++) {
        const uint32_t length = lengths[symbol];
        if (length > 0)
            code->sorted[places[length]++] = meaning(alphabet, symbol) + (length << 8) + length;
    }
    fill_table(code, alphabet);
    return true;
}

uint32_t vh_huffman_long_entry(const vh_huffman *code, vh_alphabet alphabet, uint64_t bits) {
    const int32_t ahead = (int32_t)reversed16((uint16_t)bits);
    for (int length = (int)alphabet + 1; length <= VH_LONGEST_CODE; length++) {
        const int32_t word = ahead >> (16 - length);
        if (word < code->limits[length])
            return code->sorted[word + code->offsets[length]];
    }
    return VH_ENTRY_INVALID;
}
