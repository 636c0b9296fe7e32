/* Conversions between voxels and bit masks. */
#include "cpu/kernels.h"
#include "cpu/simd.h"

#include <stdatomic.h>

typedef struct select_work {
    const vh_volume *in;
    vh_selection selection;
    const vh_bits *within;
    const vh_bits *out;
} select_work;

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
    return vh_pack_bits(flags) ^ (selection.invert ? UINT64_MAX : 0);
}

/* A row's last word is fastest as 64 whole voxels, which run on into the next rows. This returns
 * the first of the rows before `end` for which they would also run past that. */
static int64_t first_row_without_room(int64_t nx, int64_t end) {
    return end - vh_divide_up(63 - (nx + 63) % 64, nx);
}

/* The type is a separate argument so that the loops have it as a constant. */
VH_INLINE void select_as(vh_type type, const select_work *work, int64_t first, int64_t end) {
    const vh_volume in = *work->in;
    const vh_selection selection = work->selection;
    const int64_t row_words = work->out->row_words, tight = first_row_without_room(in.nx, end);
    const uint64_t last_bits = vh_real_bits(work->out, row_words - 1);
    for (int64_t row = first; row < end; row++) {
        uint64_t *words = work->out->words + row * row_words;
        const uint64_t *within = work->within ? work->within->words + row * row_words : NULL;
        const int64_t full_words = row < tight ? row_words : in.nx / 64;
        for (int64_t word = 0; word < full_words; word++) {
            const uint64_t allowed = within ? within[word] : UINT64_MAX;
            words[word] = allowed ? allowed & select_word(type, in.data, row * in.nx + word * 64,
                                                          64, selection)
                                  : 0;
        }
        if (full_words < row_words)
            words[full_words] = (within ? within[full_words] : UINT64_MAX) &
                                select_word(type, in.data, row * in.nx + full_words * 64,
                                            (int)(in.nx % 64), selection);
        words[row_words - 1] &= last_bits;
    }
}

static void select_rows(void *shared, int64_t first, int64_t end, int worker) {
    const select_work *work = shared;
    switch (work->in->type) {
    case VH_UINT8:
        select_as(VH_UINT8, work, first, end);
        break;
    case VH_INT16:
        select_as(VH_INT16, work, first, end);
        break;
    case VH_UINT16:
        select_as(VH_UINT16, work, first, end);
        break;
    case VH_INT32:
        select_as(VH_INT32, work, first, end);
        break;
    default:
        select_as(VH_FLOAT32, work, first, end);
    }
}

vh_status VH_CPU(select)(vh_context *context, const vh_volume *in, vh_selection selection,
                         const vh_bits *within, const vh_bits *out) {
    select_work work = {in, selection, within, out};
    return VH_CPU(for_rows)(context, in->nx, in->ny * in->nz, select_rows, &work);
}

typedef struct non_zero_work {
    const vh_volume *in;
    const vh_bits *out;
    atomic_int any, all;
} non_zero_work;

/* T is the integer that holds a voxel's bit pattern. `any` and `all` have a lane for each bit of
 * the word, so that the reduction across lanes happens only once for a task. */
#define DEFINE_NON_ZERO_ROWS(name, T, IS_SET)                                   \
    VH_INLINE uint64_t name##_word(const T *voxels, T any[64], T all[64]) {     \
        uint8_t flags[64] = {0};                                                \
        for (int bit = 0; bit < 64; bit++) {                                    \
            T value;                                                            \
            memcpy(&value, voxels + bit, sizeof value);                         \
            const T where_set = IS_SET(value) ? (T)-1 : 0;                      \
            flags[bit] = where_set & 1;                                         \
            any[bit] |= value & where_set;                                      \
            all[bit] &= value | ~where_set;                                     \
        }                                                                       \
        return vh_pack_bits(flags);                                             \
    }                                                                           \
    static void name(void *shared, int64_t first, int64_t end, int worker) {    \
        non_zero_work *work = shared;                                           \
        const int64_t nx = work->in->nx, row_words = work->out->row_words;      \
        const int64_t tight = first_row_without_room(nx, end);                  \
        T any[64] = {0}, all[64], last[64] = {0};                               \
        memset(all, 0xff, sizeof all);                                          \
        for (int64_t row = first; row < end; row++) {                           \
            const T *voxels = (const T *)work->in->data + row * nx;             \
            uint64_t *words = work->out->words + row * row_words;               \
            const int64_t full_words = row < tight ? row_words : nx / 64;       \
            for (int64_t word = 0; word < full_words; word++)                   \
                words[word] = name##_word(voxels + word * 64, any, all);        \
            if (full_words < row_words) {                                       \
                memcpy(last, voxels + full_words * 64, nx % 64 * sizeof *last); \
                words[full_words] = name##_word(last, any, all);                \
            }                                                                   \
            words[row_words - 1] &= vh_real_bits(work->out, row_words - 1);     \
        }                                                                       \
        for (int lane = 1; lane < 64; lane++) {                                 \
            any[0] |= any[lane];                                                \
            all[0] &= all[lane];                                                \
        }                                                                       \
        work->any |= any[0];                                                    \
        work->all &= all[0];                                                    \
    }

#define IS_NOT_ZERO(value) ((value) != 0)
DEFINE_NON_ZERO_ROWS(non_zero_uint8, uint8_t, IS_NOT_ZERO)
DEFINE_NON_ZERO_ROWS(non_zero_int16, int16_t, IS_NOT_ZERO)
DEFINE_NON_ZERO_ROWS(non_zero_uint16, uint16_t, IS_NOT_ZERO)
DEFINE_NON_ZERO_ROWS(non_zero_int32, int32_t, IS_NOT_ZERO)
DEFINE_NON_ZERO_ROWS(non_zero_float32, int32_t, vh_float_bits_are_set)

vh_status VH_CPU(select_non_zero)(vh_context *context, const vh_volume *in, const vh_bits *out,
                                  vh_value_bits *found) {
    static const vh_rows_fn by_type[] = {non_zero_uint8, non_zero_int16, non_zero_uint16,
                                         non_zero_int32, non_zero_float32};
    non_zero_work work = {in, out, 0, -1};
    VH_TRY(VH_CPU(for_rows)(context, in->nx, in->ny * in->nz, by_type[in->type], &work));
    if (found)
        *found = (vh_value_bits){work.any, work.all};
    return VH_OK;
}

typedef struct expand_work {
    const vh_bits *bits;
    uint8_t *out;
    atomic_int_fast64_t count;
} expand_work;

static void expand_rows(void *shared, int64_t first, int64_t end, int worker) {
    expand_work *work = shared;
    const vh_bits bits = *work->bits;
    const int64_t tight = first_row_without_room(bits.nx, end);
    int64_t count = 0;
    for (int64_t row = first; row < end; row++) {
        uint8_t *to = work->out + row * bits.nx;
        for (int64_t x = 0; x < bits.nx; x += 64) {
            const uint64_t word = bits.words[row * bits.row_words + x / 64];
            count += VH_POPCOUNT(word);
            if (row < tight || x + 64 <= bits.nx) {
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
    expand_work work = {.bits = bits, .out = out->data};
    VH_TRY(VH_CPU(for_rows)(context, bits->nx, bits->ny * bits->nz, expand_rows, &work));
    *count = work.count;
    return VH_OK;
}
