/* This is the median of any window. Bytes are counted directly, and wider keys are ranked first. */
#include "cpu/median_histograms.h"

enum { IS_RANKED = sizeof(brick_key) > 1, MAX_RANKED_VOXELS = 1 << 19 };

typedef struct wide_work {
    median_job job;
    size_t keys_at, medians_at, values_at, indices_at; /* in scratch, after the histograms' own */
} wide_work;

static vh_brick brick_for(const median_job *job, const int64_t outputs[3]) {
    const int64_t *radius = job->radius;
    return (vh_brick){{outputs[0], outputs[1], outputs[2]},
                      {2 * radius[0] + 1, 2 * radius[1] + 1, 2 * radius[2] + 1}};
}

/* Keys within 255 of the least, as those of masks and labels are, need no ranks. */
static void count_near_keys(const wide_work *work, const vh_brick *brick, const brick_key *keys,
                            brick_key least, char *scratch, brick_key *restrict medians) {
    const int64_t voxels = vh_brick_voxels(brick), outputs = vh_brick_outputs(brick);
    uint8_t *bytes = (uint8_t *)scratch + work->values_at;
    uint8_t *middles = (uint8_t *)scratch + work->indices_at;
    for (int64_t at = 0; at < voxels; at++)
        bytes[at] = (uint8_t)(keys[at] - least);
    VH_CPU(count_medians)(brick, bytes, scratch, middles, NULL);
    for (int64_t at = 0; at < outputs; at++)
        medians[at] = (brick_key)(least + middles[at]);
}

/* Keys are sorted relative to their minimum, which often takes fewer radix passes. */
static void rank_keys(const wide_work *work, const vh_brick *brick, const brick_key *keys,
                      char *scratch, brick_key *restrict medians) {
    const int64_t voxels = vh_brick_voxels(brick), outputs = vh_brick_outputs(brick);
    uint32_t *values = (uint32_t *)(scratch + work->values_at);
    uint32_t *indices = (uint32_t *)(scratch + work->indices_at);
    brick_key least = GREATEST_KEY, greatest = LEAST_KEY;
    for (int64_t at = 0; at < voxels; at++) {
        least = (brick_key)(keys[at] < least ? keys[at] : least);
        greatest = (brick_key)(keys[at] > greatest ? keys[at] : greatest);
    }
    const uint32_t range = (uint32_t)greatest - (uint32_t)least;
    if (range == 0) {
        memcpy(medians, keys, outputs * sizeof *medians);
        return;
    }
    if (range <= UINT8_MAX) {
        count_near_keys(work, brick, keys, least, scratch, medians);
        return;
    }
    for (int64_t at = 0; at < voxels; at++)
        values[at] = (uint32_t)keys[at] - (uint32_t)least;
    VH_CPU(rank_medians)(brick, values, range, scratch, indices);
    for (int64_t at = 0; at < outputs; at++)
        medians[at] = keys[indices[at]];
}

static void filter_wide_tile(const void *shared, const vh_tile *box, void *memory) {
    const wide_work *work = shared;
    char *scratch = memory;
    const vh_brick brick = brick_for(&work->job, box->length);
    const int64_t row = vh_brick_length(&brick, 0), *outputs = brick.outputs;
    brick_key *keys = (brick_key *)(scratch + work->keys_at);
    brick_key *medians = (brick_key *)(scratch + work->medians_at);
    const vh_tile whole = with_halo(&work->job, *box);
    fill_brick(&work->job, &whole, (key_grid){keys, {1, row, row * vh_brick_length(&brick, 1)}});
    if (IS_RANKED)
        rank_keys(work, &brick, keys, scratch, medians);
    else
        VH_CPU(count_medians)(&brick, (uint8_t *)keys, scratch, (uint8_t *)medians, NULL);
    store_medians(&work->job, box, (key_grid){medians, {1, outputs[0], outputs[0] * outputs[1]}});
}

/* Small tiles spend more on halos, and large ones more on ranking. So a ranked brick has about 32
 * (3D) or 96 (2D) voxels on a side, unless its window is long. */
static int64_t tile_length(int64_t halo, bool solid) {
    if (!IS_RANKED)
        return solid ? vh_max(64, 4 * halo) : vh_min(vh_max(256, 6 * halo), 1024);
    return vh_min(vh_max((solid ? 32 : 96) - halo, 3 * halo / 2), 256);
}

/* Halves the side that is longest for its halo, since sets of ranks grow faster than the brick. */
static void limit_brick(const int64_t radius[3], int64_t tile[3]) {
    while ((tile[0] + 2 * radius[0]) * (tile[1] + 2 * radius[1]) * (tile[2] + 2 * radius[2]) >
           MAX_RANKED_VOXELS) {
        int best = 0;
        for (int axis = 1; axis < 3; axis++)
            if (tile[best] == 1 ||
                (tile[axis] > 1 && tile[axis] * radius[best] > tile[best] * radius[axis]))
                best = axis;
        tile[best] = vh_divide_up(tile[best], 2);
    }
}

static vh_tile_hints wide_tiles(const int64_t radius[3]) {
    const bool solid = (radius[0] > 0 || IS_RANKED) && radius[1] > 0 && radius[2] > 0;
    vh_tile_hints hints = {.multiple = {1, 1, 1}, .least_voxels = 1 << 12};
    for (int axis = 0; axis < 3; axis++) {
        hints.halo[axis] = 2 * radius[axis];
        hints.most[axis] = radius[axis] > 0 ? tile_length(hints.halo[axis], solid) : 1;
    }
    /* Keep rows long enough to fetch efficiently, and give a 1D window several rows. */
    hints.most[0] = vh_max(hints.most[0], 32);
    hints.halo[0] += 4;
    if (radius[1] == 0 && radius[2] == 0)
        hints.most[1] = 32;
    if (IS_RANKED)
        limit_brick(radius, hints.most);
    return hints;
}

static vh_status wide_median(vh_context *context, const median_job *job) {
    const vh_tile_hints hints = wide_tiles(job->radius);
    const vh_tiling tiling = VH_CPU(choose_tiles)(context, job->in, &hints);
    const vh_brick brick = brick_for(job, tiling.tile);
    const int64_t voxels = vh_brick_voxels(&brick), outputs = vh_brick_outputs(&brick);
    wide_work work = {.job = *job};
    size_t bytes = IS_RANKED ? VH_CPU(rank_scratch)(&brick) : VH_CPU(count_scratch)(&brick);
    work.keys_at = vh_layout_offset(&bytes, voxels * sizeof(brick_key));
    work.medians_at = vh_layout_offset(&bytes, outputs * sizeof(brick_key));
    if (IS_RANKED) {
        work.values_at = vh_layout_offset(&bytes, voxels * sizeof(uint32_t));
        work.indices_at = vh_layout_offset(&bytes, outputs * sizeof(uint32_t));
    }
    return VH_CPU(for_tiles)(context, &tiling, bytes, filter_wide_tile, &work);
}
