/* Non-local means by box sums, with the bits of vh_nlm_voxel. For each offset, one box sum of
 * squared differences serves every patch, and each weight serves both of its ends.
 *
 * All arrays have the pitches of the tile with its halo, so a plane is one long row for the loops.
 * What they compute where a row wraps around is added only to the sums of the halo. */
#include "cpu/halo_tile.h"

enum { LANES = VH_LANES(float), TILE_COST = LANES << 22 };

typedef struct nlm_work {
    const vh_volume *in;
    const vh_stencil *stencil;
    float *out;
    int64_t row, plane, planes;
    int64_t margin; /* floats before and after each array, which wrapped rows may touch */
} nlm_work;

/* The first three point at the tile's first voxel, and the others hold planes. */
typedef struct nlm_arrays {
    const float *values;
    float *terms, *weights;
    float *squares; /* a ring of the patch's depth */
    float *lines, *sheets;
} nlm_arrays;

/* Returns the number of floats. With NULL scratch, it only counts them. */
static int64_t lay_out(const nlm_work *work, float *scratch, float *starts[6]) {
    const int64_t depth = 2 * (int64_t)work->stencil->how.nlm.patch[2] + 1;
    const int64_t planes[6] = {work->planes, work->planes, work->planes, depth, 1, 1};
    int64_t floats = work->margin;
    for (int array = 0; array < 6; array++) {
        starts[array] = scratch ? scratch + floats : NULL;
        floats += planes[array] * work->plane + work->margin;
    }
    return floats;
}

VH_INLINE vh_floats sum_taps(const float *first, int64_t step, int radius) {
    vh_floats sum = vh_load(first);
    for (int tap = 1; tap <= 2 * radius; tap++)
        sum += vh_load(first + tap * step);
    return sum;
}

/* Puts a plane's squared differences in the ring, and adds them to the `earlier` planes there. */
VH_INLINE void sum_along_z(const vh_patch_weights *how, const float *values, int64_t offset,
                           const float *const *earlier, int count, float *squares, float *lines,
                           int64_t length) {
    for (int64_t at = 0; at < length; at += LANES) {
        const vh_floats square =
            vh_squared_difference(how, vh_load(values + at), vh_load(values + at + offset));
        vh_store(squares + at, square);
        if (count < 1) {
            vh_store(lines + at, square);
            continue;
        }
        vh_floats sum = vh_load(earlier[0] + at);
        for (int plane = 1; plane < count; plane++)
            sum += vh_load(earlier[plane] + at);
        vh_store(lines + at, sum + square);
    }
}

/* The far end comes first, since it may lie in the same vector, and so has its turn earlier. */
VH_INLINE void add_matches(const vh_patch_weights *how, const nlm_arrays *arrays, int64_t first,
                           int64_t offset, int radius, int64_t length) {
    const float *values = arrays->values + first, *sheets = arrays->sheets;
    float *terms = arrays->terms + first, *weights = arrays->weights + first;
    for (int64_t at = 0; at < length; at += LANES) {
        const int64_t far = at + offset;
        const vh_weighted_sum match = vh_patch_match(how, sum_taps(sheets + at, 1, radius),
                                                     vh_load(values + at), vh_load(values + far));
        vh_store(terms + far, vh_load(terms + far) - match.terms);
        vh_store(weights + far, vh_load(weights + far) + match.weights);
        vh_store(terms + at, vh_load(terms + at) + match.terms);
        vh_store(weights + at, vh_load(weights + at) + match.weights);
    }
}

/* Takes every pair at this offset that has an end in the box. The patch's radii are separate
 * arguments so that they can be constants. */
VH_INLINE void add_offset(const nlm_work *work, const vh_tile *box, const nlm_arrays *arrays,
                          const int shift[3], int radius_x, int radius_y, int radius_z) {
    const vh_patch_weights how = work->stencil->how.nlm;
    const int64_t row = work->row, plane = work->plane, depth = 2 * radius_z + 1;
    const int64_t in_plane = shift[0] + shift[1] * row, offset = in_plane + shift[2] * plane;
    /* Each run starts where it is aligned at the near end. */
    const int64_t first = -vh_round_up(vh_max(in_plane, 0), LANES);
    const int64_t length =
        (box->length[1] - 1) * row + box->length[0] - vh_min(in_plane, 0) - first;
    const int64_t sheet_length = length + 2 * (int64_t)radius_x + LANES;
    const int64_t patch_corner = first - radius_x - radius_y * row;
    for (int64_t z = -shift[2] - radius_z, step = 0; z < box->length[2] + radius_z; z++, step++) {
        const float *earlier[VH_MAX_PATCH - 1] = {NULL};
        const int count = 2 * radius_z;
        for (int index = 0; index < count; index++)
            earlier[index] = arrays->squares + (step + 1 + index) % depth * plane;
        sum_along_z(&how, arrays->values + z * plane + patch_corner, offset, earlier, count,
                    arrays->squares + step % depth * plane, arrays->lines,
                    sheet_length + 2 * row * radius_y);
        if (step < depth - 1)
            continue;
        for (int64_t at = 0; at < sheet_length; at += LANES)
            vh_store(arrays->sheets + at, sum_taps(arrays->lines + at, row, radius_y));
        add_matches(&how, arrays, (z - radius_z) * plane + first, offset, radius_x, length);
    }
}

static void write_means(const nlm_work *work, const vh_tile *box, const nlm_arrays *arrays) {
    const vh_volume *in = work->in;
    for (int64_t z = 0; z < box->length[2]; z++) {
        for (int64_t y = 0; y < box->length[1]; y++) {
            const int64_t row = (box->start[2] + z) * in->ny + box->start[1] + y;
            float *out = work->out + row * in->nx + box->start[0];
            for (int64_t x = 0; x < box->length[0]; x += LANES) {
                const int64_t at = z * work->plane + y * work->row + x;
                const vh_weighted_sum sum = {vh_load(arrays->terms + at),
                                             vh_load(arrays->weights + at)};
                vh_store_result(
                    out + x,
                    vh_patch_mean(&work->stencil->how.nlm, vh_load(arrays->values + at), sum),
                    box->length[0] - x);
            }
        }
    }
}

static void filter_tile(const void *shared, const vh_tile *box, void *scratch) {
    const nlm_work *work = shared;
    const vh_patch_weights *how = &work->stencil->how.nlm;
    float *starts[6];
    memset(scratch, 0, lay_out(work, scratch, starts) * sizeof(float));
    for (int64_t at = 0; at < work->planes * work->plane; at++)
        starts[2][at] = 1;
    const int64_t misalignment = work->stencil->radius[0] % LANES;
    const float *values =
        VH_CPU(load_halo_tile)(work->in, box, box->length[0], work->stencil->radius, work->row,
                               work->plane, starts[0] - misalignment);
    const int64_t first = values - starts[0];
    const nlm_arrays arrays = {values,    starts[1] + first, starts[2] + first,
                               starts[3], starts[4],         starts[5]};
    const int *patch = how->patch;
    VH_FOR_HALF_BOX(how->search, x, y, z) {
        const int shift[3] = {x, y, z};
        if (patch[0] == 1 && patch[1] == 1 && patch[2] == 1)
            add_offset(work, box, &arrays, shift, 1, 1, 1);
        else
            add_offset(work, box, &arrays, shift, patch[0], patch[1], patch[2]);
    }
    write_means(work, box, &arrays);
}

vh_status VH_CPU(nlm)(vh_context *context, const vh_volume *in, const vh_stencil *stencil,
                      const vh_volume *out) {
    const int *search = stencil->how.nlm.search;
    const int64_t radius[3] = {stencil->radius[0], stencil->radius[1], stencil->radius[2]};
    const int64_t offsets =
        (int64_t)(2 * search[0] + 1) * (2 * search[1] + 1) * (2 * search[2] + 1);
    vh_tile_hints hints = {.most = {138, in->nz > 1 ? 32 : 64, 32},
                           .multiple = {1, 1, 1},
                           .halo = {2 * radius[0], radius[1], radius[2]},
                           .least_voxels = 1 << 10};
    VH_CPU(limit_tile)(&hints, in, TILE_COST / offsets);
    const vh_tiling tiling = VH_CPU(choose_tiles)(context, in, &hints);
    nlm_work work = {.in = in,
                     .stencil = stencil,
                     .out = out->data,
                     .row = vh_round_up(tiling.tile[0] + 2 * radius[0], LANES),
                     .planes = tiling.tile[2] + 2 * radius[2],
                     .margin = 4 * (int64_t)LANES};
    /* The extra vectors keep the planes of the ring apart, and out of the same cache sets. */
    work.plane = work.row * (tiling.tile[1] + 2 * radius[1]) + 3 * (int64_t)LANES;
    float *starts[6];
    return VH_CPU(for_tiles)(context, &tiling, lay_out(&work, NULL, starts) * sizeof(float),
                             filter_tile, &work);
}
