/* The median for one width of key. A task copies a tile and its halo into a brick of keys, so that
 * the inner loops know nothing of voxel types or borders. */
#include "core/median_walk.h"
#include "cpu/kernels.h"

enum { LANES = VH_LANES(brick_key), BLOCK = 128 / sizeof(brick_key), MAX_BRICK_BYTES = 1 << 20 };

/* uint16 moves down by 32768 to fit a signed key. */
#define BIAS(T) (sizeof(T) == 2 && (T)-1 > 0 ? 32768 : 0)
#define TO_KEY(T, value) ((brick_key)(VH_KEY(T, value) - BIAS(T)))
#define FOR_OWN_TYPE(type, T, ...) \
    VH_FOR_TYPE(                   \
        type, T, if ((sizeof(T) == 4) == (sizeof(brick_key) == 4)) { __VA_ARGS__; })

typedef struct median_work {
    const vh_volume *in;
    const vh_volume *out;
    const int64_t *radius;
    vh_border border;
    vh_tiling tiling;
    int64_t row_pitch, plane_pitch; /* of the brick */
    int64_t brick_keys, worker_keys;
    brick_key *keys;
} median_work;

/* The box is widened to whole blocks and an even height, so every key that is read is defined. */
static void fill_brick(const median_work *work, const vh_box *box, brick_key *brick) {
    const vh_volume *in = work->in;
    const int64_t *radius = work->radius;
    const int64_t nx = in->nx, first = box->start[0] - radius[0];
    const int64_t count = box->length[0] + 2 * radius[0];
    const int64_t spare = vh_round_up(box->length[0], BLOCK) - box->length[0];
    const vh_border border = work->border;
    for (int64_t k = 0; k < box->length[2] + 2 * radius[2]; k++) {
        const int64_t z = vh_border_index(box->start[2] - radius[2] + k, in->nz, border);
        for (int64_t j = 0; j < vh_round_up(box->length[1], 2) + 2 * radius[1]; j++) {
            const int64_t y = vh_border_index(box->start[1] - radius[1] + j, in->ny, border);
            brick_key *restrict to = brick + k * work->plane_pitch + j * work->row_pitch;
            memset(to + count, 0, spare * sizeof *to);
            FOR_OWN_TYPE(in->type, T, {
                if (y < 0 || z < 0) {
                    for (int64_t i = 0; i < count; i++)
                        to[i] = TO_KEY(T, 0);
                    continue;
                }
                const T *row = (const T *)in->data + (z * in->ny + y) * nx;
                VH_LOAD_ROW(T, TO_KEY, to, row, nx, first, count, border);
            });
        }
    }
}

VH_INLINE void load_slice(lane *slice, const brick_key *row, int64_t plane_pitch, int width,
                          int n) {
    VH_UNROLL
    for (int index = 0; index < n; index++)
        memcpy(&slice[index], row + index / width * plane_pitch + index % width, sizeof(lane));
}

/* Walks along y, whose rows are closest in the brick; a slice spans x and z. */
VH_INLINE void walk_plane(const median_work *work, const vh_box *box, const brick_key *brick,
                          brick_key *medians, int width, int n) {
    const int64_t row_pitch = work->row_pitch, plane_pitch = work->plane_pitch;
    const int64_t out_pitch = work->tiling.tile[0], rows = box->length[1] + width - 1;
    for (int64_t x = 0; x < box->length[0]; x += LANES) {
        struct vh_walk walk = {0};
        for (int64_t y = 0; y < rows; y += 2) {
            lane slice[VH_MAX_SLICE];
            load_slice(slice, brick + y * row_pitch + x, plane_pitch, width, n);
            const lane even = vh_walk_even(&walk, slice, width, n);
            load_slice(slice, brick + (y + 1) * row_pitch + x, plane_pitch, width, n);
            const lane odd = vh_walk_odd(&walk, slice, width, n);
            /* Rows 0 and 1 take the meaningless first outputs, and then the real ones. */
            brick_key *to = medians + vh_max(y - (width - 1), 0) * out_pitch + x;
            memcpy(to, &even, sizeof even);
            memcpy(to + out_pitch, &odd, sizeof odd);
        }
    }
}

/* Runs the statement with `v` at each offset of the window, for a block of outputs. */
#define FOR_WINDOW(work, corner, v, statement)                                               \
    for (int64_t k = 0; k <= 2 * (work)->radius[2]; k++)                                     \
        for (int64_t j = 0; j <= 2 * (work)->radius[1]; j++) {                               \
            const brick_key *v = (corner) + k * (work)->plane_pitch + j * (work)->row_pitch; \
            for (const brick_key *last = v + 2 * (work)->radius[0]; v <= last; v++)          \
                for (int x = 0; x < BLOCK; x++) {                                            \
                    statement;                                                               \
                }                                                                            \
        }

/* Any window: halves each output's range of keys until only the median is left. */
static void bisect_block(const median_work *work, const brick_key *corner, brick_key *medians) {
    const int64_t *radius = work->radius;
    const brick_key half =
        (brick_key)((2 * radius[0] + 1) * (2 * radius[1] + 1) * (2 * radius[2] + 1) / 2);
    brick_key low[BLOCK], high[BLOCK];
    memcpy(low, corner, sizeof low);
    memcpy(high, corner, sizeof high);
    FOR_WINDOW(work, corner, v, low[x] = v[x] < low[x] ? v[x] : low[x];
               high[x] = v[x] > high[x] ? v[x] : high[x])
    while (memcmp(low, high, sizeof low) != 0) {
        brick_key middle[BLOCK], above[BLOCK] = {0};
        for (int x = 0; x < BLOCK; x++)
            middle[x] =
                (brick_key)(low[x] +
                            (brick_key)((unsigned_key)((unsigned_key)high[x] - low[x]) / 2));
        FOR_WINDOW(work, corner, v, above[x] += v[x] > middle[x])
        for (int x = 0; x < BLOCK; x++) {
            if (above[x] > half)
                low[x] = (brick_key)(middle[x] + 1);
            else
                high[x] = middle[x];
        }
    }
    memcpy(medians, low, sizeof low);
}

static void filter_plane(const median_work *work, const vh_box *box, const brick_key *brick,
                         brick_key *medians) {
    const int64_t *radius = work->radius;
    if (!vh_median_has_network(radius)) {
        for (int64_t y = 0; y < box->length[1]; y++)
            for (int64_t x = 0; x < box->length[0]; x += BLOCK)
                bisect_block(work, brick + y * work->row_pitch + x,
                             medians + y * work->tiling.tile[0] + x);
    } else if (radius[0] == 1 && radius[2] == 0) {
        walk_plane(work, box, brick, medians, 3, 3);
    } else if (radius[0] == 1) {
        walk_plane(work, box, brick, medians, 3, 9);
    } else if (radius[2] == 0) {
        walk_plane(work, box, brick, medians, 5, 5);
    } else {
        walk_plane(work, box, brick, medians, 5, 25);
    }
}

static void filter_tile(void *shared, int64_t task, int worker) {
    const median_work *work = shared;
    const vh_volume *out = work->out;
    const vh_box box = vh_tile_at(&work->tiling, task);
    brick_key *brick = work->keys + worker * work->worker_keys;
    brick_key *medians = brick + work->brick_keys;
    fill_brick(work, &box, brick);
    const int64_t width = box.length[0];
    for (int64_t k = 0; k < box.length[2]; k++) {
        filter_plane(work, &box, brick + k * work->plane_pitch, medians);
        for (int64_t j = 0; j < box.length[1]; j++) {
            const brick_key *from = medians + j * work->tiling.tile[0];
            const int64_t row = (box.start[2] + k) * out->ny + box.start[1] + j;
            FOR_OWN_TYPE(out->type, T, {
                T *restrict to = (T *)out->data + row * out->nx + box.start[0];
                for (int64_t i = 0; i < width; i++)
                    to[i] = VH_FROM_KEY(T, from[i] + BIAS(T));
            });
        }
    }
}

static void measure_brick(median_work *work) {
    const int64_t *tile = work->tiling.tile;
    work->row_pitch = tile[0] + 2 * work->radius[0];
    work->plane_pitch = work->row_pitch * (tile[1] + 2 * work->radius[1]);
    work->brick_keys = vh_round_up(work->plane_pitch * (tile[2] + 2 * work->radius[2]), BLOCK);
    work->worker_keys = work->brick_keys + tile[0] * tile[1];
}

vh_status MEDIAN(vh_context *context, const vh_volume *in, const int64_t radius[3],
                 vh_border border, const vh_volume *out) {
    median_work work = {.in = in, .out = out, .radius = radius, .border = border};
    /* Bisection does so much for each voxel that small tiles cost nothing and share out better. */
    const bool walks = vh_median_has_network(radius);
    work.tiling = (vh_tiling){{in->nx, in->ny, in->nz},
                              {vh_min(vh_round_up(in->nx, BLOCK), 256),
                               vh_min(vh_round_up(in->ny, 2), walks ? 64 : 16),
                               vh_min(in->nz, walks ? 8 : 4)}};
    int64_t *tile = work.tiling.tile;
    measure_brick(&work);
    if (work.brick_keys * sizeof(brick_key) > MAX_BRICK_BYTES) {
        tile[0] = BLOCK;
        tile[1] = 2;
        tile[2] = 1;
        measure_brick(&work);
    }
    const int64_t tasks = vh_tile_count(&work.tiling);
    VH_TRY(vh_scratch(context, VH_MEMORY_HOST,
                      vh_workers(context, tasks) * work.worker_keys * sizeof(brick_key),
                      &work.keys));
    return vh_parallel(context, tasks, filter_tile, &work);
}
