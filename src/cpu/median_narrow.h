/* Merge networks give the median of a small window, on vectors of outputs along x. They walk along
 * y or z through a sheet, which is a 2D slice of outputs. The brick is a ring buffer of the layers
 * that the sheet reads. The including file defines what median_walk.h needs. */
#include "kernels/median_choice.h"
#include "kernels/median_walk.h"

enum { LANES = VH_LANES(brick_key), LINE_KEYS = 64 / sizeof(brick_key), ROW_BYTES = 2048 };

typedef struct narrow_work {
    median_job job;
    vh_network network;
    int64_t band;                   /* the most rows of a sheet */
    int64_t layers;                 /* in the ring */
    int64_t row_pitch, layer_pitch; /* of the ring, and of a sheet's medians */
    brick_key fillers[2][LANES];
} narrow_work;

typedef struct sheet {
    /* A slice's vectors are at starts[i] + (position & masks[i]). A slice that is smaller than its
     * network is padded equally with least and greatest keys, whose mask is 0. */
    const brick_key *starts[VH_MAX_SLICE];
    int64_t masks[VH_MAX_SLICE];
    int64_t columns, rows, pitch;
    brick_key *medians;
    /* The next input and output voxels, which are prefetched during the walk. */
    const brick_key *next_in, *next_out;
    int64_t volume_pitch;
} sheet;

/* Only the smallest network ever has fewer than three voxels to a slice. */
VH_INLINE void load_slice(lane *slice, const sheet *part, int64_t row, int64_t x, int n) {
    const int64_t position = row * part->pitch + x;
    __builtin_prefetch(part->next_in + row * part->volume_pitch + x, 0, 2);
    __builtin_prefetch(part->next_out + row * part->volume_pitch + x, 0, 2);
    VH_UNROLL
    for (int index = 0; index < n; index++) {
        const bool is_real = index < (n > 3 ? 3 : 1);
        memcpy(&slice[index],
               part->starts[index] + (is_real ? position : position & part->masks[index]),
               sizeof(lane));
    }
}

VH_INLINE void walk_sheet(const sheet *restrict part, int width, int n) {
    for (int64_t x = 0; x < part->columns; x += LANES) {
        struct vh_walk walk = {0};
        for (int64_t row = 0; row < part->rows + width - 1; row += 2) {
            lane slice[VH_MAX_SLICE];
            load_slice(slice, part, row, x, n);
            vh_sort_lanes(slice, n);
            const lane even = vh_walk_even(&walk, slice, width, n);
            load_slice(slice, part, row + 1, x, n);
            vh_sort_lanes(slice, n);
            const lane odd = vh_walk_odd(&walk, slice, width, n);
            /* Rows 0 and 1 get the invalid first outputs, which the real ones then overwrite. */
            brick_key *to = part->medians + vh_max(row - (width - 1), 0) * part->pitch + x;
            memcpy(to, &even, sizeof even);
            memcpy(to + part->pitch, &odd, sizeof odd);
        }
    }
}

/* A network one slice wide sorts the whole window. */
VH_INLINE void sort_sheet(const sheet *restrict part, int n) {
    for (int64_t row = 0; row < part->rows; row++)
        for (int64_t x = 0; x < part->columns; x += LANES) {
            lane window[VH_MAX_SLICE];
            load_slice(window, part, row, x, n);
            vh_sort_lanes(window, n);
            memcpy(part->medians + row * part->pitch + x, &window[n / 2], sizeof(lane));
        }
}

#define DEFINE_SHEET(width, n, ns)                                       \
    static void filter_sheet_##width##_##n(const sheet *restrict part) { \
        if ((width) == 1)                                                \
            sort_sheet(part, n);                                         \
        else                                                             \
            walk_sheet(part, width, n);                                  \
    }
VH_NETWORKS(DEFINE_SHEET)

#define NAME_SHEET(width, n, ns) filter_sheet_##width##_##n,
static void (*const sheet_filters[])(const sheet *) = {VH_NETWORKS(NAME_SHEET)};

static brick_key *ring_layer(const narrow_work *work, brick_key *ring, int64_t layer) {
    return ring + layer % work->layers * work->layer_pitch;
}

static void place_slice(const narrow_work *work, brick_key *ring, int64_t first_layer,
                        sheet *part) {
    const int64_t *radius = work->job.radius;
    const int64_t rows = (2 * radius[work->network.axis] + 1) / work->network.width;
    int index = 0;
    for (int64_t layer = first_layer; layer < first_layer + work->layers; layer++)
        for (int64_t row = 0; row < rows; row++)
            for (int64_t x = 0; x <= 2 * radius[0]; x++, index++) {
                part->starts[index] = ring_layer(work, ring, layer) + row * work->row_pitch + x;
                part->masks[index] = -1;
            }
    for (; index < work->network.n; index++) {
        part->starts[index] = work->fillers[index % 2];
        part->masks[index] = 0;
    }
}

static vh_tile layer_of(vh_tile box, int axis, int64_t layer) {
    box.start[axis] += layer;
    box.length[axis] = 1;
    return box;
}

/* Returns the voxel of the volume that is nearest to the box's first corner. */
static const brick_key *corner_of(const vh_volume *volume, const vh_tile *box) {
    const int64_t y = vh_max(0, vh_min(box->start[1], volume->ny - 1));
    const int64_t z = vh_max(0, vh_min(box->start[2], volume->nz - 1));
    return (const brick_key *)volume->data + (z * volume->ny + y) * volume->nx +
           vh_max(0, box->start[0]);
}

/* Lanes and rows past the band's end read stale keys, and their outputs are discarded. */
static void filter_band(const narrow_work *work, const vh_tile *band, brick_key *ring) {
    const median_job *job = &work->job;
    const int axis = work->network.axis, across = 3 - axis;
    const vh_tile whole = with_halo(job, *band);
    const int64_t pitch = work->row_pitch;
    sheet part = {.columns = band->length[0],
                  .rows = band->length[axis],
                  .pitch = pitch,
                  .medians = ring + work->layers * work->layer_pitch,
                  .volume_pitch = job->in->nx * (axis == 1 ? 1 : job->in->ny)};
    for (int64_t layer = 0; layer < whole.length[across]; layer++) {
        vh_tile source = layer_of(whole, across, layer);
        fill_brick(job, &source, (key_grid){ring_layer(work, ring, layer), {1, pitch, pitch}});
        const int64_t first_layer = layer + 1 - work->layers;
        if (first_layer < 0)
            continue;
        const vh_tile done = layer_of(*band, across, first_layer);
        if (band->length[across] > 1)
            source.start[across]++;
        else
            source.start[axis] += part.rows;
        part.next_in = corner_of(job->in, &source);
        part.next_out = corner_of(job->out, &done);
        place_slice(work, ring, first_layer, &part);
        sheet_filters[work->network.index](&part);
        store_medians(job, &done, (key_grid){part.medians, {1, pitch, pitch}});
    }
}

static void filter_narrow_tile(const void *shared, const vh_tile *box, void *scratch) {
    const narrow_work *work = shared;
    const int axis = work->network.axis;
    for (int64_t first = 0; first < box->length[axis]; first += work->band) {
        vh_tile band = *box;
        band.start[axis] += first;
        band.length[axis] = vh_min(work->band, box->length[axis] - first);
        filter_band(work, &band, scratch);
    }
}

/* Returns an odd number of cache lines, so that a walk's rows do not share cache sets. */
static int64_t spread_pitch(int64_t keys) {
    return (vh_divide_up(keys, LINE_KEYS) | 1) * LINE_KEYS;
}

static vh_status narrow_median(vh_context *context, const median_job *job, vh_network network) {
    const int64_t *radius = job->radius;
    const int axis = network.axis, across = 3 - axis;
    /* Long bands amortise the start of a walk. The smallest networks gain more from the cache. */
    narrow_work work = {.job = *job,
                        .network = network,
                        .band = network.n > 3 ? 48 : 16,
                        .layers = 2 * radius[across] + 1};
    vh_tile_hints hints = {.most = {ROW_BYTES / sizeof(brick_key)},
                           .multiple = {LINE_KEYS, 1, 1},
                           .halo = {LINE_KEYS, radius[1], radius[2]},
                           .least_voxels = (1 << 20) / (network.width * network.n)};
    hints.most[axis] = 192;
    hints.most[across] = 32;
    hints.multiple[axis] = 2;
    hints.halo[axis] = 2 * radius[axis];
    const vh_tiling tiling = VH_CPU(choose_tiles)(context, job->in, &hints);

    work.band = vh_min(work.band, tiling.tile[axis]);
    work.row_pitch = spread_pitch(tiling.tile[0] + 2 * radius[0]);
    work.layer_pitch = spread_pitch(work.row_pitch * (work.band + 2 * radius[axis]));
    for (int index = 0; index < LANES; index++) {
        work.fillers[0][index] = LEAST_KEY;
        work.fillers[1][index] = GREATEST_KEY;
    }
    return VH_CPU(for_tiles)(context, &tiling,
                             (work.layers + 1) * work.layer_pitch * sizeof(brick_key),
                             filter_narrow_tile, &work);
}
