/* The separable resamplings work on tiles of the output. They share this pass along x, and a cache
 * of the rows and planes that consecutive outputs have in common. */
#ifndef VH_CPU_RESAMPLE_ROWS_H
#define VH_CPU_RESAMPLE_ROWS_H

#include "cpu/simd.h"
#include "cpu/tiles.h"

enum { VH_WIDEST_TILE = 768, VH_TILE_VECTORS = VH_WIDEST_TILE / VH_LANES(float) };

/* These are a tile's taps along x, as vectors. Each vector's indices count from its own base. */
typedef struct vh_row_taps {
    _Alignas(64) int32_t index[VH_MAX_TAPS][VH_WIDEST_TILE];
    _Alignas(64) float weight[VH_MAX_TAPS][VH_WIDEST_TILE];
    int32_t base[VH_MAX_TAPS][VH_TILE_VECTORS]; /* in the span */
    int64_t width;                              /* rounded up to whole vectors */
    int64_t first, length;  /* the span: the part of an input row that the tile reads */
    int64_t enters, leaves; /* the outputs between these lie inside the input */
    bool is_near;           /* all indices suit vh_permute */
} vh_row_taps;

void VH_CPU(prepare_row_taps)(const vh_separable *how, const vh_tile *tile, vh_row_taps *row);

/* Returns the bytes for a span of 32-bit values, with room for vh_permute to read on. */
static inline size_t vh_span_bytes(const vh_volume *in) {
    return (in->nx + 2 * (int64_t)VH_LANES(float)) * sizeof(float);
}

VH_INLINE vh_floats vh_row_tap(const vh_row_taps *row, bool is_near, const void *span, int tap,
                               int64_t x) {
    const char *from = (const char *)span + row->base[tap][x / VH_LANES(float)] * sizeof(float);
    return is_near ? vh_permute(from, row->index[tap] + x)
                   : vh_gather_floats(from, row->index[tap] + x);
}

/* A cache has a slot for each tap, and knows the input index whose row or plane is in each. */
typedef struct vh_tap_cache {
    int32_t index[VH_MAX_TAPS];
} vh_tap_cache;

#define VH_EMPTY_TAP_CACHE ((vh_tap_cache){{-1, -1, -1, -1}})

/* Gives the slot for one of the taps. Returns true if the caller must fill it first. */
VH_INLINE bool vh_claim_slot(vh_tap_cache *cache, const vh_taps *taps, int count, int tap,
                             int *slot) {
    int unused = 0;
    for (*slot = 0; *slot < count; ++*slot) {
        if (cache->index[*slot] == taps->index[tap])
            return false;
        bool is_used = false;
        for (int other = 0; other < count; other++)
            is_used |= cache->index[*slot] == taps->index[other];
        unused = is_used ? unused : *slot;
    }
    *slot = unused;
    cache->index[unused] = taps->index[tap];
    return true;
}

/* Writes how->outside to the voxels of a row of the tile that lie beyond the input. */
void VH_CPU(fill_outside)(const vh_separable *how, const vh_tile *tile, const vh_row_taps *row,
                          int64_t y, int64_t z, const vh_volume *out);

/* This is VH_CPU(resample) for the interpolations that keep the type. */
vh_status VH_CPU(resample_labels)(vh_context *context, const vh_volume *in, const vh_separable *how,
                                  const vh_volume *out);

#endif
