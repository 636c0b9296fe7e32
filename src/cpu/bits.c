/* Between voxels and bit masks. */
#include "cpu/kernels.h"
#include "cpu/simd.h"

#include <stdatomic.h>

typedef struct selecting {
    const vh_volume *in;
    vh_selection selection;
    const vh_bits *within;
    const vh_bits *out;
} selecting;

/* Integers are compared in their own width, which fits the most into a vector. */
#define IS_BETWEEN(value, least, greatest) \
    ((int)((value) >= (least)) & (int)((value) <= (greatest)))
#define IS_SELECTED(T, value, selection)                                                    \
    (VH_IS_FLOAT(T) ? IS_BETWEEN(VH_KEY(T, value), (selection).least, (selection).greatest) \
                    : IS_BETWEEN(value, (T)(selection).least, (T)(selection).greatest))

VH_INLINE uint64_t select_word(vh_type type, const void *voxels, int64_t first, int count,
                               vh_selection selection) {
    uint8_t flags[64] = {0};
    VH_FOR_TYPE(type, T, {
        const T *from = (const T *)voxels + first;
        for (int bit = 0; bit < count; bit++)
            flags[bit] = IS_SELECTED(T, from[bit], selection);
    });
    return vh_pack_bits(flags) ^ (selection.invert ? UINT64_MAX >> (64 - count) : 0);
}

static void select_rows(void *shared, int64_t first, int64_t end, int worker) {
    const selecting *work = shared;
    const vh_volume in = *work->in;
    const vh_selection selection = work->selection;
    const int64_t row_words = work->out->row_words, full_words = in.nx / 64;
    for (int64_t row = first; row < end; row++) {
        uint64_t *words = work->out->words + row * row_words;
        for (int64_t word = 0; word < full_words; word++)
            words[word] = select_word(in.type, in.data, row * in.nx + word * 64, 64, selection);
        if (in.nx % 64)
            words[full_words] = select_word(in.type, in.data, row * in.nx + full_words * 64,
                                            (int)(in.nx % 64), selection);
        for (int64_t word = 0; work->within && word < row_words; word++)
            words[word] &= work->within->words[row * row_words + word];
    }
}

vh_status VH_CPU(select)(vh_context *context, const vh_volume *in, vh_selection selection,
                         const vh_bits *within, const vh_bits *out) {
    selecting work = {in, selection, within, out};
    return VH_CPU(for_rows)(context, in->nx, in->ny * in->nz, select_rows, &work);
}

vh_status VH_CPU(set_bits)(vh_context *context, const vh_bits *bits, bool clear_first,
                           const int64_t *places, int64_t count) {
    if (clear_first)
        VH_TRY(VH_CPU(clear)(context, bits->words, vh_bits_bytes(bits)));
    for (int64_t index = 0; index < count; index++)
        bits->words[places[index] / 64] |= UINT64_C(1) << places[index] % 64;
    return VH_OK;
}

typedef struct expanding {
    const vh_bits *bits;
    uint8_t *out;
    atomic_int_fast64_t count;
} expanding;

static void expand_rows(void *shared, int64_t first, int64_t end, int worker) {
    expanding *work = shared;
    const vh_bits bits = *work->bits;
    int64_t count = 0;
    for (int64_t row = first; row < end; row++) {
        uint8_t *to = work->out + row * bits.nx;
        for (int64_t x = 0; x < bits.nx; x += 64) {
            const uint64_t word = bits.words[row * bits.row_words + x / 64];
            count += VH_POPCOUNT(word);
            if (x + 64 <= bits.nx) {
                vh_unpack_bits(word, to + x);
                continue;
            }
            uint8_t flags[64];
            vh_unpack_bits(word, flags);
            memcpy(to + x, flags, bits.nx - x);
        }
    }
    work->count += count;
}

vh_status VH_CPU(expand)(vh_context *context, const vh_bits *bits, const vh_volume *out,
                         int64_t *count) {
    expanding work = {.bits = bits, .out = out->data};
    VH_TRY(VH_CPU(for_rows)(context, bits->nx, bits->ny * bits->nz, expand_rows, &work));
    *count = work.count;
    return VH_OK;
}
