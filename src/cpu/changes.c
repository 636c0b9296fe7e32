/* Finding where labels change, and ranking the set bits of a mask. */
#include "cpu/kernels.h"
#include "cpu/simd.h"

typedef struct change_work {
    const vh_volume *in;
    int axis;
    const vh_bits *out;
} change_work;

/* `back` is the distance to the voxels before. The first `skipped` voxels have none. */
VH_INLINE uint64_t changed_word(const vh_volume *in, int64_t first, int64_t back, int skipped,
                                int count) {
    uint8_t flags[64] = {0};
    VH_FOR_LABEL_TYPE(in->type, T, {
        const T *voxels = (const T *)in->data + first;
        for (int bit = skipped; bit < count; bit++)
            flags[bit] = voxels[bit] != voxels[bit - back];
    });
    return vh_pack_bits(flags);
}

static void select_rows(void *shared, int64_t first, int64_t end, int worker) {
    const change_work *work = shared;
    const vh_volume in = *work->in;
    const vh_bits out = *work->out;
    const int64_t back = work->axis == 0 ? 1 : work->axis == 1 ? in.nx : in.nx * in.ny;
    for (int64_t row = first; row < end; row++) {
        const bool is_first = work->axis == 1 ? row % in.ny == 0 : work->axis == 2 && row < in.ny;
        uint64_t *words = out.words + row * out.row_words;
        for (int64_t word = 0; word < out.row_words; word++) {
            const int64_t voxel = row * in.nx + word * 64;
            /* A whole word is faster, even where it reads into the next row. */
            const bool is_whole = voxel > 0 && voxel + 64 <= vh_voxel_count(&in);
            const uint64_t changed = is_first   ? UINT64_MAX
                                     : is_whole ? changed_word(&in, voxel, back, 0, 64)
                                                : changed_word(&in, voxel, back, voxel == 0,
                                                               (int)vh_min(64, in.nx - word * 64));
            words[word] = changed & vh_real_bits(&out, word);
        }
        words[0] |= work->axis == 0;
    }
}

vh_status VH_CPU(select_changes)(vh_context *context, const vh_volume *in, int axis,
                                 const vh_bits *out) {
    return VH_CPU(for_rows)(context, in->nx, in->ny * in->nz, select_rows,
                            &(change_work){in, axis, out});
}

vh_status VH_CPU(rank_bits)(vh_context *context, const vh_bits *bits, vh_ranked_bits *ranked) {
    const int64_t words = vh_bits_word_count(bits);
    uint32_t *before;
    VH_TRY(vh_scratch(context, VH_MEMORY_HOST, words * sizeof *before, &before));
    int64_t count = 0;
    for (int64_t word = 0; word < words; word++) {
        before[word] = (uint32_t)count;
        count += VH_POPCOUNT(bits->words[word]);
    }
    *ranked = (vh_ranked_bits){*bits, before, (uint32_t)vh_min(count, UINT32_MAX)};
    return VH_OK;
}
