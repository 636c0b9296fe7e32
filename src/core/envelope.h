/* The Euclidean distance transform, a column at a time. Shared by the CPU and CUDA.
 *
 * Along x, the nearest unset voxel comes straight from the bits. Along y and then z, each voxel of
 * a column offers a parabola, and the lowest of them gives the answer. Between the passes a voxel
 * holds its whole offsets along x and y, so that nothing is rounded to float until the end. */
#ifndef VH_CORE_ENVELOPE_H
#define VH_CORE_ENVELOPE_H

#include "core/volume.h"

#define VH_NO_OFFSETS UINT32_MAX

/* Columns have fewer than 2^31 voxels, and an x offset with a y offset fits 32 bits. */
typedef struct vh_ruler {
    vh_bits bits;
    double step[3];
    int x_bits;        /* the x offset takes so many low bits, and is never all ones */
    uint32_t *offsets; /* room for a volume; it may be the output unless `negated` */
    bool negated;      /* writes minus the distance, and leaves unset voxels as they are */
} vh_ruler;

/* The x of the nearest unset voxels in earlier and later words of the row, or -1. */
typedef struct vh_flanks {
    int32_t before, after;
} vh_flanks;

VH_INLINE void vh_find_flanks(const vh_bits *bits, int64_t row, vh_flanks *flanks) {
    const uint64_t *words = bits->words + row * bits->row_words;
    flanks += row * bits->row_words;
    int32_t x = -1;
    for (int64_t word = 0; word < bits->row_words; word++) {
        flanks[word].before = x;
        if (~words[word] && word + 1 < bits->row_words)
            x = (int32_t)(word * 64 + VH_HIGHEST_BIT(~words[word]));
    }
    x = -1;
    for (int64_t word = bits->row_words - 1; word >= 0; word--) {
        const uint64_t unset = ~words[word] & vh_real_bits(bits, word);
        flanks[word].after = x;
        if (unset)
            x = (int32_t)(word * 64 + VH_LOWEST_BIT(unset));
    }
}

/* From voxel x to the nearest unset one of its row, given the unset bits of its word. */
VH_INLINE uint32_t vh_row_offset(uint64_t unset, vh_flanks flanks, int32_t x) {
    const uint64_t earlier = unset << (63 - x % 64), later = unset >> x % 64;
    const uint32_t back = earlier              ? (uint32_t)(63 - VH_HIGHEST_BIT(earlier))
                          : flanks.before >= 0 ? (uint32_t)(x - flanks.before)
                                               : VH_NO_OFFSETS;
    const uint32_t ahead = later               ? (uint32_t)VH_LOWEST_BIT(later)
                           : flanks.after >= 0 ? (uint32_t)(flanks.after - x)
                                               : VH_NO_OFFSETS;
    return back < ahead ? back : ahead;
}

/* One pass, with the strides of its columns and of the axis that is neither that nor x. */
typedef struct vh_sweep {
    int axis;
    bool is_last;
    int32_t length;
    int64_t layers;
    int64_t row_stride, layer_stride; /* in rows */
} vh_sweep;

VH_INLINE vh_sweep vh_sweep_along(const vh_bits *bits, int axis) {
    const vh_sweep along_y = {1, bits->nz == 1, (int32_t)bits->ny, bits->nz, 1, bits->ny};
    const vh_sweep along_z = {2, true, (int32_t)bits->nz, bits->ny, bits->ny, 1};
    return axis == 1 ? along_y : along_z;
}

typedef struct __attribute__((aligned(8))) vh_site {
    int32_t position;
    uint32_t offsets;
} vh_site;

/* The sites whose parabolas are lowest somewhere. The latest two stay out of memory. */
typedef struct vh_envelope {
    vh_site *stack;
    int64_t stride;
    int32_t depth;
    vh_site top, below;
    double top_height, below_height;
} vh_envelope;

VH_INLINE double vh_site_height(const vh_ruler *ruler, uint32_t offsets) {
    const double x = (int32_t)(offsets & ((1U << ruler->x_bits) - 1)) * ruler->step[0];
    const double y = (int32_t)(offsets >> ruler->x_bits) * ruler->step[1];
    return x * x + y * y;
}

/* Whether a site is lowest anywhere, between neighbours that far back and ahead: their parabolas
 * cross above its own. */
VH_INLINE bool vh_site_survives(double height, double back, double back_height, double ahead,
                                double ahead_height, double step) {
    return ahead * (height - back_height) + back * (height - ahead_height) <
           back * ahead * (back + ahead) * (step * step);
}

/* The squared distance through a site that many voxels along the column. */
VH_INLINE double vh_site_reach(double height, int32_t along, double step) {
    const double length = along * step;
    return height + length * length;
}

VH_INLINE uint32_t vh_offsets_through(const vh_ruler *ruler, vh_site site, int32_t position) {
    const int32_t along = position - site.position;
    return site.offsets | (uint32_t)(along < 0 ? -along : along) << ruler->x_bits;
}

VH_INLINE float vh_ruler_reading(const vh_ruler *ruler, double squared) {
    return (float)(ruler->negated ? -sqrt(squared) : sqrt(squared));
}

VH_INLINE void vh_envelope_pop(vh_envelope *envelope, const vh_ruler *ruler) {
    envelope->top = envelope->below;
    envelope->top_height = envelope->below_height;
    if (--envelope->depth < 2)
        return;
    envelope->below = envelope->stack[(envelope->depth - 2) * envelope->stride];
    envelope->below_height = vh_site_height(ruler, envelope->below.offsets);
}

/* Positions come in ascending order. */
VH_INLINE void vh_envelope_push(vh_envelope *envelope, const vh_ruler *ruler, double step,
                                int32_t position, uint32_t offsets) {
    if (offsets == VH_NO_OFFSETS)
        return;
    const double height = vh_site_height(ruler, offsets);
    while (envelope->depth >= 2) {
        if (vh_site_survives(
                envelope->top_height, envelope->top.position - envelope->below.position,
                envelope->below_height, position - envelope->top.position, height, step)) {
            envelope->stack[(envelope->depth - 2) * envelope->stride] = envelope->below;
            break;
        }
        vh_envelope_pop(envelope, ruler);
    }
    envelope->depth++;
    envelope->below = envelope->top;
    envelope->below_height = envelope->top_height;
    envelope->top.position = position;
    envelope->top.offsets = offsets;
    envelope->top_height = height;
}

/* Leaves the nearest site on top and gives the squared distance. Positions come in descending
 * order, after the last push. */
VH_INLINE double vh_envelope_seek(vh_envelope *envelope, const vh_ruler *ruler, double step,
                                  int32_t position) {
    if (envelope->depth == 0)
        return INFINITY;
    double least = vh_site_reach(envelope->top_height, position - envelope->top.position, step);
    while (envelope->depth >= 2) {
        const double squared =
            vh_site_reach(envelope->below_height, position - envelope->below.position, step);
        if (squared > least)
            break;
        least = squared;
        vh_envelope_pop(envelope, ruler);
    }
    return least;
}

/* Stores what a set voxel gets from this pass. */
VH_INLINE void vh_envelope_answer(vh_envelope *envelope, const vh_ruler *ruler,
                                  const vh_sweep *sweep, int32_t position, int64_t index,
                                  float *out) {
    const double squared = vh_envelope_seek(envelope, ruler, ruler->step[sweep->axis], position);
    if (sweep->is_last)
        out[index] = vh_ruler_reading(ruler, squared);
    else
        ruler->offsets[index] = envelope->depth == 0
                                    ? VH_NO_OFFSETS
                                    : vh_offsets_through(ruler, envelope->top, position);
}

#endif
