/* Grey dilation by the passes of kernels/grey.h, one output row at a time. A tile walks along z
 * with a ring of planes of keys. If the ring would be large, all tiles share the whole volume's
 * keys. */
#include "core/image.h"
#include "cpu/tiles.h"

enum {
    BLOCK_BYTES = 128,      /* the part of a row that stays in registers */
    ROW_BYTES = 2048,       /* of a tile, so that a small ball's rows fit the first cache */
    RING_BYTES = 320 << 10, /* suits the second cache */
    MOST_RING_BYTES = 2 << 20,
    MOST_TASK_LOADS = 1 << 27 /* keeps a task short, even in plain C */
};

/* Rows of keys, each with the ball's reach on both sides. An integer's key has its own type. */
typedef struct key_planes {
    char *data;
    int64_t x, y;         /* of the first key */
    int64_t pitch, plane; /* in bytes */
    int64_t z_mask;       /* plane z is at z & z_mask */
} key_planes;

typedef struct grey_work {
    const vh_volume *in, *out;
    const vh_grey_ball *ball;
    vh_grey_pass *passes;
    int pass_count;
    int64_t size;      /* of a key */
    int64_t slack;     /* bytes around rows, which passes read for results that nothing uses */
    int64_t row_bytes; /* of a tile, with its halo */
    key_planes keys;   /* the whole volume's; or without data, the layout of each tile's ring */
} grey_work;

typedef struct tile_memory {
    const char **sources;
    char *rows[2], *ring;
} tile_memory;

#define KEY_CASE(type, c_type, key_type, least, ...) \
    VH_TYPE_CASE(type, c_type, T, typedef key_type K; enum {LEAST = least}; __VA_ARGS__)

/* Runs the statements with T as the voxel's type, K as the key's, and LEAST as the least key. */
#define FOR_KEY_TYPE(type, ...)                                      \
    switch (type) {                                                  \
        KEY_CASE(VH_UINT8, uint8_t, uint8_t, 0, __VA_ARGS__)         \
        KEY_CASE(VH_INT16, int16_t, int16_t, INT16_MIN, __VA_ARGS__) \
        KEY_CASE(VH_UINT16, uint16_t, uint16_t, 0, __VA_ARGS__)      \
        KEY_CASE(VH_INT32, int32_t, int32_t, INT32_MIN, __VA_ARGS__) \
    default:                                                         \
        KEY_CASE(VH_FLOAT32, float, int32_t, INT32_MIN, __VA_ARGS__) \
    }

static char *key_row(const key_planes *keys, int64_t y, int64_t z) {
    return keys->data + (z & keys->z_mask) * keys->plane + (y - keys->y) * keys->pitch;
}

static void load_row(const grey_work *work, const key_planes *keys, int64_t y, int64_t z) {
    const vh_volume *in = work->in;
    const int64_t count = keys->pitch / work->size, start = (z * in->ny + y) * in->nx + keys->x;
    const int64_t first = vh_max(-keys->x, 0), end = vh_min(in->nx - keys->x, count);
    const int32_t flip = -(int32_t)work->ball->erodes;
    FOR_KEY_TYPE(in->type, {
        const T *restrict from = in->data;
        K *restrict to = (K *)key_row(keys, y, z);
        for (int64_t at = 0; at < first; at++)
            to[at] = LEAST;
        for (int64_t at = first; at < end; at++)
            to[at] = (K)(VH_KEY(T, from[start + at]) ^ flip);
        for (int64_t at = end; at < count; at++)
            to[at] = LEAST;
    });
}

static void store_row(const grey_work *work, const char *row, int64_t start, int64_t count) {
    const int32_t flip = -(int32_t)work->ball->erodes;
    FOR_KEY_TYPE(work->in->type, {
        const K *restrict from = (const K *)row;
        T *restrict to = (T *)work->out->data + start;
        for (int64_t at = 0; at < count; at++)
            to[at] = VH_FROM_KEY(T, from[at] ^ flip);
    });
}

/* Writes the greatest of the sources' keys, for the blocks from byte `first` until `end`. */
static void join_rows(vh_type type, const char *const *sources, int count, int64_t first,
                      int64_t end, char *row) {
    FOR_KEY_TYPE(type, {
        enum { KEYS = BLOCK_BYTES / sizeof(T) };
        for (int64_t at = first; at < end; at += BLOCK_BYTES) {
            K best[KEYS];
            for (int key = 0; key < KEYS; key++)
                best[key] = LEAST;
            for (int source = 0; source < count; source++) {
                const K *from = (const K *)(sources[source] + at);
                for (int key = 0; key < KEYS; key++)
                    best[key] = from[key] > best[key] ? from[key] : best[key];
            }
            for (int key = 0; key < KEYS; key++)
                ((K *)(row + at))[key] = best[key];
        }
    });
}

static void dilate_row(const grey_work *work, const key_planes *keys, const tile_memory *memory,
                       const vh_tile *box, int64_t y, int64_t z) {
    const vh_volume *in = work->in;
    const int64_t size = work->size, reach = work->ball->reach[0];
    const int64_t inset = box->start[0] - reach - keys->x;
    const char **sources = memory->sources;
    char *row = memory->rows[0];
    for (int index = 0; index < work->pass_count; index++) {
        const vh_grey_pass *pass = &work->passes[index];
        int count = 0;
        for (; count < pass->tap_count; count++)
            sources[count] = row + pass->taps[count] * size;
        for (int number = pass->first; number < pass->end; number++) {
            const vh_chord chord = work->ball->chords[number];
            if ((uint64_t)(y + chord.y) < (uint64_t)in->ny &&
                (uint64_t)(z + chord.z) < (uint64_t)in->nz)
                sources[count++] = key_row(keys, y + chord.y, z + chord.z) +
                                   (inset + vh_chord_centre(chord)) * size;
        }
        row = memory->rows[index % 2];
        join_rows(in->type, sources, count,
                  (reach - pass->margin) * size / BLOCK_BYTES * BLOCK_BYTES,
                  (reach + box->length[0] + pass->margin) * size, row);
    }
    store_row(work, row + reach * size, (z * in->ny + y) * in->nx + box->start[0], box->length[0]);
}

/* Returns the bytes that a tile needs. With NULL scratch, it only measures. */
static size_t lay_out(const grey_work *work, void *scratch, tile_memory *memory) {
    size_t total = 0;
    memory->sources = vh_layout_pointer(
        scratch, &total, (work->ball->count + VH_MAX_GREY_TAPS) * sizeof *memory->sources);
    vh_layout_offset(&total, work->slack);
    for (int turn = 0; turn < 2; turn++)
        memory->rows[turn] = vh_layout_pointer(scratch, &total, work->row_bytes);
    memory->ring = vh_layout_pointer(scratch, &total, (work->keys.z_mask + 1) * work->keys.plane);
    return total + work->slack;
}

static void dilate_tile(const void *shared, const vh_tile *box, void *scratch) {
    const grey_work *work = shared;
    const int64_t *reach = work->ball->reach;
    tile_memory memory;
    lay_out(work, scratch, &memory);
    key_planes keys = work->keys;
    int64_t loaded = work->in->nz;
    if (!keys.data) {
        keys.data = memory.ring;
        keys.x = box->start[0] - reach[0];
        keys.y = vh_max(box->start[1] - reach[1], 0);
        loaded = vh_max(box->start[2] - reach[2], 0);
    }
    const int64_t end_y = box->start[1] + box->length[1];
    for (int64_t z = box->start[2]; z < box->start[2] + box->length[2]; z++) {
        for (; loaded < vh_min(z + reach[2] + 1, work->in->nz); loaded++)
            for (int64_t y = keys.y; y < vh_min(end_y + reach[1], work->in->ny); y++)
                load_row(work, &keys, y, loaded);
        for (int64_t y = box->start[1]; y < end_y; y++)
            dilate_row(work, &keys, &memory, box, y, z);
    }
}

static void load_rows(void *shared, int64_t first, int64_t end, int worker) {
    const grey_work *work = shared;
    for (int64_t row = first; row < end; row++)
        load_row(work, &work->keys, row % work->in->ny, row / work->in->ny);
}

static int64_t pitch_for(const grey_work *work, int64_t width) {
    return vh_round_up((width + 2 * work->ball->reach[0]) * work->size, 64);
}

static vh_status load_volume(vh_context *context, grey_work *work) {
    const vh_volume *in = work->in;
    const int64_t pitch = pitch_for(work, in->nx);
    char *data;
    VH_TRY(vh_scratch(context, VH_MEMORY_HOST, pitch * in->ny * in->nz + 2 * work->slack, &data));
    work->keys = (key_planes){.data = data + work->slack,
                              .x = -work->ball->reach[0],
                              .pitch = pitch,
                              .plane = pitch * in->ny,
                              .z_mask = -1};
    return VH_CPU(for_rows)(context, in->nx, in->ny * in->nz, load_rows, work);
}

static vh_tiling tile_volume(const vh_context *context, const grey_work *work, int64_t depth) {
    const int64_t *reach = work->ball->reach;
    const int64_t width = vh_min(work->in->nx, vh_max(ROW_BYTES / work->size, 8 * reach[0]));
    const int64_t pitch = pitch_for(work, width);
    const int64_t loads = work->ball->count + VH_MAX_GREY_TAPS * work->pass_count;
    const int64_t rows = vh_max(MOST_TASK_LOADS / (loads * pitch / work->size), 1);
    const int64_t height =
        vh_min(vh_max(RING_BYTES / (depth * pitch) - 2 * reach[1], 2 * reach[1] + 8),
               vh_max(rows / vh_min(depth, work->in->nz), 1));
    return VH_CPU(choose_tiles)(context, work->in,
                                &(vh_tile_hints){.most = {width, height, rows / height},
                                                 .multiple = {64 / work->size, 1, 1},
                                                 .halo = {2 * reach[0] + 64, reach[1], reach[2]},
                                                 .least_voxels = vh_divide_up(1 << 20, loads)});
}

vh_status VH_CPU(dilate_values)(vh_context *context, const vh_volume *in, const vh_grey_ball *ball,
                                const vh_volume *out) {
    grey_work work = {.in = in, .out = out, .ball = ball, .size = (int64_t)vh_type_size(in->type)};
    VH_TRY(vh_list_grey_passes(context, ball, &work.passes, &work.pass_count));
    int64_t depth = 1;
    while (depth < vh_min(2 * ball->reach[2] + 1, in->nz))
        depth *= 2;
    const vh_tiling tiling = tile_volume(context, &work, depth);
    const int64_t pitch = pitch_for(&work, tiling.tile[0]);
    work.slack = vh_round_up(ball->reach[0] * work.size, 64) + BLOCK_BYTES;
    work.row_bytes = vh_round_up(pitch, BLOCK_BYTES);
    work.keys = (key_planes){.pitch = pitch,
                             .plane = pitch * vh_min(tiling.tile[1] + 2 * ball->reach[1], in->ny),
                             .z_mask = depth - 1};
    if (depth * work.keys.plane > MOST_RING_BYTES)
        VH_TRY(load_volume(context, &work));
    return VH_CPU(for_tiles)(context, &tiling, lay_out(&work, NULL, &(tile_memory){0}), dilate_tile,
                             &work);
}
