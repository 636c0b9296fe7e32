/* Counting, bounding, combining and transposing bit masks. */
#include "cpu/kernels.h"

#include <stdatomic.h>

typedef struct count_work {
    const vh_bits *bits;
    atomic_int_fast64_t total;
} count_work;

static void count_rows(void *shared, int64_t first, int64_t end, int worker) {
    count_work *work = shared;
    const vh_bits bits = *work->bits;
    int64_t count = 0;
    for (int64_t index = first * bits.row_words; index < end * bits.row_words; index++)
        count += VH_POPCOUNT(bits.words[index]);
    work->total += count;
}

vh_status VH_CPU(count)(vh_context *context, const vh_bits *bits, int64_t *count) {
    count_work work = {.bits = bits};
    VH_TRY(VH_CPU(for_bit_rows)(context, bits, 1, count_rows, &work));
    *count = work.total;
    return VH_OK;
}

typedef struct box_work {
    const vh_bits *bits;
    vh_box *boxes; /* one for each worker */
} box_work;

static void bound_rows(void *shared, int64_t first, int64_t end, int worker) {
    const box_work *work = shared;
    const vh_bits bits = *work->bits;
    vh_box box = work->boxes[worker];
    for (int64_t row = first, y = first % bits.ny, z = first / bits.ny; row < end; row++, y++) {
        z += y == bits.ny;
        y = y == bits.ny ? 0 : y;
        const uint64_t *words = bits.words + row * bits.row_words;
        int64_t low = 0, high = bits.row_words - 1;
        while (low <= high && !words[low])
            low++;
        if (low > high)
            continue;
        while (!words[high])
            high--;
        box = vh_box_join(box, (vh_box){{64 * low + VH_LOWEST_BIT(words[low]), y, z},
                                        {64 * high + VH_HIGHEST_BIT(words[high]), y, z}});
    }
    work->boxes[worker] = box;
}

vh_status VH_CPU(bounding_box)(vh_context *context, const vh_bits *bits, vh_box *box) {
    const int workers = VH_CPU(row_workers)(context, bits->nx, bits->ny * bits->nz);
    box_work work = {.bits = bits};
    *box = (vh_box)VH_EMPTY_BOX;
    VH_TRY(VH_CPU(worker_copies)(context, workers, box, sizeof *box, &work.boxes));
    VH_TRY(VH_CPU(for_rows)(context, bits->nx, bits->ny * bits->nz, bound_rows, &work));
    for (int worker = 0; worker < workers; worker++)
        *box = vh_box_join(*box, work.boxes[worker]);
    return VH_OK;
}

typedef struct logic_work {
    vh_logic logic;
    vh_bits out;
} logic_work;

/* The kind is a separate argument so that a loop can have it as a constant. */
VH_INLINE void combine_as(vh_logic_kind kind, logic_work work, int64_t first, int64_t end) {
    work.logic.kind = kind;
    int64_t y = first % work.out.ny, z = first / work.out.ny;
    for (int64_t row = first; row < end; row++) {
        for (int64_t word = 0; word < work.out.row_words; word++) {
            const int64_t index = row * work.out.row_words + word;
            const bool is_empty = kind == VH_LOGIC_SURFACE && !work.logic.a.words[index];
            work.out.words[index] =
                is_empty ? 0 : vh_logic_word(&work.logic, &work.out, index, word, y, z);
        }
        y = y + 1 < work.out.ny ? y + 1 : 0;
        z += y == 0;
    }
}

/* These kinds ignore where a word lies, so short rows cost nothing more and the loops vectorise. */
static void combine_words(const logic_work *work, int64_t first, int64_t end) {
    const uint64_t *a = work->logic.a.words, *b = work->logic.b.words;
    const uint64_t flips = work->logic.kind == VH_LOGIC_SUBTRACT ? UINT64_MAX : 0;
    uint64_t *out = work->out.words;
    if (work->logic.kind == VH_LOGIC_OR)
        for (int64_t index = first; index < end; index++)
            out[index] = a[index] | b[index];
    else
        for (int64_t index = first; index < end; index++)
            out[index] = a[index] & (b[index] ^ flips);
}

static void invert_rows(const logic_work *work, int64_t first, int64_t end) {
    const int64_t pitch = work->out.row_words;
    const uint64_t *a = work->logic.a.words, last_bits = vh_real_bits(&work->out, pitch - 1);
    uint64_t *out = work->out.words;
    for (int64_t index = first * pitch; index < end * pitch; index++)
        out[index] = ~a[index];
    for (int64_t row = first; last_bits != UINT64_MAX && row < end; row++)
        out[(row + 1) * pitch - 1] &= last_bits;
}

/* Where a small mask goes back into its image, most rows lie beyond it. */
static void crop_rows(const logic_work *work, int64_t first, int64_t end) {
    const vh_bits in = work->logic.a, out = work->out;
    const int64_t *origin = work->logic.origin, pitch = out.row_words;
    for (int64_t z = first / out.ny; z * out.ny < end; z++) {
        const int64_t from = vh_max(first, z * out.ny), to = vh_min(end, (z + 1) * out.ny);
        memset(out.words + from * pitch, 0, (to - from) * pitch * sizeof *out.words);
        const int64_t top = z * out.ny - origin[1];
        if (z + origin[2] >= 0 && z + origin[2] < in.nz && vh_max(from, top) < to)
            combine_as(VH_LOGIC_CROP, *work, vh_max(from, top), vh_min(to, top + in.ny));
    }
}

static void combine_rows(void *shared, int64_t first, int64_t end, int worker) {
    const logic_work *work = shared;
    if (work->logic.kind == VH_LOGIC_INVERT)
        invert_rows(work, first, end);
    else if (work->logic.kind == VH_LOGIC_EMPTY)
        memset(work->out.words + first * work->out.row_words, 0,
               (end - first) * work->out.row_words * sizeof *work->out.words);
    else if (work->logic.kind == VH_LOGIC_SURFACE)
        combine_as(VH_LOGIC_SURFACE, *work, first, end);
    else if (work->logic.kind == VH_LOGIC_CROP)
        crop_rows(work, first, end);
    else
        combine_words(work, first * work->out.row_words, end * work->out.row_words);
}

/* Exchanges the two off-diagonal quarters of a square of bits, then those of each quarter. */
static void transpose_square(uint64_t rows[64]) {
    uint64_t low = UINT32_MAX;
#pragma GCC unroll 6
    for (int side = 32; side > 0; side /= 2) {
        for (int first = 0; first < 64; first += 2 * side) {
            for (int row = first; row < first + side; row++) {
                const uint64_t differing = (rows[row] >> side ^ rows[row + side]) & low;
                rows[row] ^= differing << side;
                rows[row + side] ^= differing;
            }
        }
        low ^= low << side / 2;
    }
}

/* Here a row is a band of 64 rows of the output, which is a column of the input's words. */
static void transpose_bands(void *shared, int64_t first, int64_t end, int worker) {
    const logic_work *work = shared;
    const vh_bits in = work->logic.a, out = work->out;
    for (int64_t band = first; band < end; band++) {
        const int64_t z = band / in.row_words, column = band % in.row_words;
        for (int64_t word = 0; word < out.row_words; word++) {
            uint64_t square[64] = {0};
            for (int64_t y = word * 64; y < vh_min(word * 64 + 64, in.ny); y++)
                square[y % 64] = in.words[(z * in.ny + y) * in.row_words + column];
            transpose_square(square);
            for (int64_t y = column * 64; y < vh_min(column * 64 + 64, out.ny); y++)
                out.words[(z * out.ny + y) * out.row_words + word] = square[y % 64];
        }
    }
}

vh_status VH_CPU(logic)(vh_context *context, const vh_logic *logic, const vh_bits *out) {
    logic_work work = {*logic, *out};
    if (logic->kind == VH_LOGIC_TRANSPOSE)
        return VH_CPU(for_rows)(context, 64 * out->nx, logic->a.row_words * out->nz,
                                transpose_bands, &work);
    const int passes = logic->kind == VH_LOGIC_SURFACE ? 16 : logic->kind == VH_LOGIC_CROP ? 4 : 1;
    return VH_CPU(for_bit_rows)(context, out, passes, combine_rows, &work);
}
