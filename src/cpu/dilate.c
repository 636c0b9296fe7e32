/* Dilation of a bit mask by a ball, as shifted rows. */
#include "cpu/kernels.h"

typedef struct dilate_work {
    const vh_bits *bits, *out;
    const vh_ball *ball;
} dilate_work;

/* ORs in the row shifted by 1 to 63 bits, in both directions. */
VH_INLINE void widen_row(uint64_t *words, int64_t count, int shift) {
    uint64_t before = 0;
    for (int64_t index = 0; index < count; index++) {
        const uint64_t own = words[index], after = index + 1 < count ? words[index + 1] : 0;
        words[index] =
            own | own << shift | own >> shift | before >> (64 - shift) | after << (64 - shift);
        before = own;
    }
}

/* Each pass may reach one further than all before it, so a long reach takes few. */
static void widen_rows(uint64_t *words, int64_t rows, int64_t pitch, int reach) {
    for (int64_t y = 0; reach > 0 && y < rows; y++)
        widen_row(words + y * pitch, pitch, 1);
    for (int done = 1; done < reach; done += done + 1)
        for (int64_t y = 0; y < rows; y++)
            widen_row(words + y * pitch, pitch, (int)vh_min(done + 1, reach - done));
}

static void merge_words(uint64_t *restrict to, const uint64_t *restrict from, int64_t count) {
    for (int64_t index = 0; index < count; index++)
        to[index] |= from[index];
}

/* The longest spans are ORed in first, so that each widening applies to all spans so far. */
static void dilate_strip(const dilate_work *work, int64_t first_y, int64_t end_y, int64_t z) {
    const vh_bits bits = *work->bits;
    const int64_t pitch = bits.row_words;
    uint64_t *plane = work->out->words + z * bits.ny * pitch;
    memset(plane + first_y * pitch, 0, (end_y - first_y) * pitch * sizeof *plane);
    for (int index = 0; index < work->ball->count; index++) {
        const vh_span span = work->ball->spans[index];
        const int64_t from = vh_max(first_y, -span.y), to = vh_min(end_y, bits.ny - span.y);
        if (z + span.z >= 0 && z + span.z < bits.nz && from < to)
            merge_words(plane + from * pitch,
                        bits.words + ((z + span.z) * bits.ny + from + span.y) * pitch,
                        (to - from) * pitch);
        const int next = index + 1 < work->ball->count ? work->ball->spans[index + 1].half : 0;
        widen_rows(plane + first_y * pitch, end_y - first_y, pitch, span.half - next);
    }
    for (int64_t y = first_y; y < end_y; y++)
        plane[(y + 1) * pitch - 1] &= vh_real_bits(&bits, pitch - 1);
}

static void dilate_rows(void *shared, int64_t first, int64_t end, int worker) {
    const dilate_work *work = shared;
    const int64_t ny = work->bits->ny;
    for (int64_t z = first / ny; z * ny < end; z++)
        dilate_strip(work, vh_max(first - z * ny, 0), vh_min(end - z * ny, ny), z);
}

vh_status VH_CPU(dilate)(vh_context *context, const vh_bits *bits, const vh_ball *ball,
                         const vh_bits *out) {
    dilate_work work = {bits, out, ball};
    return VH_CPU(for_bit_rows)(context, bits, ball->count, dilate_rows, &work);
}
