/* Grey dilation by the passes of kernels/grey.h, one output row at a time. A tile walks along z
 * with a ring of planes of keys. If the ring would be large, all tiles share the whole volume's
 * keys.
 *
 * A nested ball is first folded along z: fold n is the greatest of the planes within n of the
 * output's. Of the equal chords that lie above each other, one in a fold then stands for all. */
#include "cpu/simd.h"
#include "cpu/tiles.h"

enum {
    BLOCK_BYTES = 128,      /* the part of a row that stays in registers */
    ROW_BYTES = 2048,       /* of a tile, so that a small ball's rows fit the first cache */
    RING_BYTES = 320 << 10, /* suits the second cache */
    MOST_RING_BYTES = 4 << 20,
    MOST_FOLD_BYTES = 16 << 20,
    MOST_TASK_LOADS = 1 << 27 /* keeps a task short, even in plain C */
};

/* Rows of keys, each with the ball's reach on both sides. A key is as wide as its voxel. */
typedef struct key_planes {
    char *data;
    int64_t x, y;           /* of the first key */
    int64_t pitch, plane;   /* in bytes */
    int64_t y_mask, z_mask; /* -1, or one less than the length of a ring */
} key_planes;

typedef struct grey_work {
    const vh_volume *in, *out;
    vh_grey_ball ball; /* if there are folds, each chord's z is the number of its fold */
    vh_grey_pass *passes;
    int pass_count;
    int32_t flip;      /* turns uint16 into int16, and an erosion into a dilation */
    int64_t size;      /* of a key */
    int64_t slack;     /* bytes around rows, which passes read for results that nothing uses */
    int64_t row_bytes; /* of a tile, with its halo */
    key_planes keys;   /* the whole volume's; or without data, the layout of each tile's ring */
    key_planes folds;  /* the layout of each tile's folds; all 0 if there are none */
} grey_work;

typedef struct tile_memory {
    const char **sources;
    char *rows[2], *least, *ring, *folds;
} tile_memory;

#define KEY_CASE(type, c_type, key_type, ...) \
    VH_TYPE_CASE(type, c_type, T, typedef key_type K; (void)sizeof(T); __VA_ARGS__)

/* Runs the statements with T as the voxel's type, and K as the key's. */
#define FOR_KEY_TYPE(type, ...)                           \
    switch (type) {                                       \
        KEY_CASE(VH_UINT8, uint8_t, uint8_t, __VA_ARGS__) \
    case VH_UINT16:                                       \
        KEY_CASE(VH_INT16, int16_t, int16_t, __VA_ARGS__) \
        KEY_CASE(VH_INT32, int32_t, int32_t, __VA_ARGS__) \
    default:                                              \
        KEY_CASE(VH_FLOAT32, float, int32_t, __VA_ARGS__) \
    }

static void fill_least(const grey_work *work, char *row, int64_t from, int64_t until) {
    const int32_t least = work->size == 1 ? 0 : work->size == 2 ? INT16_MIN : INT32_MIN;
    FOR_KEY_TYPE(work->in->type, {
        for (int64_t at = from; at < until; at++)
            ((K *)row)[at] = (K)least;
    });
}

static char *key_row(const key_planes *keys, int64_t y, int64_t z) {
    return keys->data + (z & keys->z_mask) * keys->plane +
           ((y - keys->y) & keys->y_mask) * keys->pitch;
}

static void load_row(const grey_work *work, const key_planes *keys, int64_t y, int64_t z) {
    const vh_volume *in = work->in;
    const int64_t count = keys->pitch / work->size, start = (z * in->ny + y) * in->nx + keys->x;
    const int64_t first = vh_max(-keys->x, 0), end = vh_min(in->nx - keys->x, count);
    const int32_t flip = work->flip;
    char *row = key_row(keys, y, z);
    fill_least(work, row, 0, first);
    FOR_KEY_TYPE(in->type, {
        const T *restrict from = in->data;
        K *restrict to = (K *)row;
        for (int64_t at = first; at < end; at++)
            to[at] = (K)(VH_KEY(T, from[start + at]) ^ flip);
    });
    fill_least(work, row, end, count);
}

static void store_row(const grey_work *work, const char *row, int64_t start, int64_t count) {
    const int32_t flip = work->flip;
    FOR_KEY_TYPE(work->in->type, {
        const K *restrict from = (const K *)row;
        T *restrict to = (T *)work->out->data + start;
        for (int64_t at = 0; at < count; at++)
            to[at] = VH_FROM_KEY(T, from[at] ^ flip);
    });
}

/* Unrolled, a block's vectors stay in registers. Plain C's loops are left to become vectors. */
#if defined(VH_ISA_AVX2) || defined(VH_ISA_AVX512)
#define BLOCK_LOOP _Pragma("GCC unroll 4")
#else
#define BLOCK_LOOP VH_VECTOR_LOOP
#endif

#define JOIN_BLOCKS(lane, lane_max)                                                 \
    for (int64_t at = first; at < end; at += BLOCK_BYTES) {                         \
        lane best[BLOCK_BYTES / sizeof(lane)], next;                                \
        BLOCK_LOOP for (size_t part = 0; part < VH_COUNT(best); part++)             \
            memcpy(&best[part], sources[0] + at + part * sizeof next, sizeof next); \
        for (int source = 1; source < count; source++) {                            \
            const char *from = sources[source] + at;                                \
            BLOCK_LOOP for (size_t part = 0; part < VH_COUNT(best); part++) {       \
                memcpy(&next, from + part * sizeof next, sizeof next);              \
                best[part] = lane_max(best[part], next);                            \
            }                                                                       \
        }                                                                           \
        BLOCK_LOOP for (size_t part = 0; part < VH_COUNT(best); part++)             \
            memcpy(row + at + part * sizeof next, &best[part], sizeof next);        \
    }

/* Writes the greatest of the sources' keys, for the blocks from byte `first` until `end`. */
static void join_rows(int64_t size, const char *const *sources, int count, int64_t first,
                      int64_t end, char *row) {
    if (size == 1)
        JOIN_BLOCKS(vh_uint8s, vh_max8)
    else if (size == 2)
        JOIN_BLOCKS(vh_int16s, vh_max16)
    else
        JOIN_BLOCKS(vh_int32s, vh_max32)
}

static void fold_row(const grey_work *work, const key_planes *keys, const key_planes *folds,
                     int64_t y, int64_t z) {
    const int64_t inset = (folds->x - keys->x) * work->size;
    const char *last = key_row(keys, y, z) + inset;
    for (int64_t fold = 0; fold <= work->ball.reach[2]; fold++) {
        const char *sources[3] = {last};
        int count = 1;
        if (fold > 0 && z - fold >= 0)
            sources[count++] = key_row(keys, y, z - fold) + inset;
        if (fold > 0 && z + fold < work->in->nz)
            sources[count++] = key_row(keys, y, z + fold) + inset;
        char *row = key_row(folds, y, fold);
        join_rows(work->size, sources, count, 0, work->row_bytes, row);
        last = row;
    }
}

/* Returns the keys of a tile's results in the row (y, z) of `keys`. */
static const char *dilate_row(const grey_work *work, const key_planes *keys,
                              const tile_memory *memory, const vh_tile *box, int64_t y, int64_t z) {
    const vh_volume *in = work->in;
    const int64_t size = work->size, reach = work->ball.reach[0];
    const int64_t inset = box->start[0] - reach - keys->x;
    const char **sources = memory->sources;
    char *row = memory->rows[0];
    for (int index = 0; index < work->pass_count; index++) {
        const vh_grey_pass *pass = &work->passes[index];
        int count = 0;
        for (; count < pass->tap_count; count++)
            sources[count] = row + pass->taps[count] * size;
        for (int number = pass->first; number < pass->end; number++) {
            const vh_chord chord = work->ball.chords[number];
            if ((uint64_t)(y + chord.y) < (uint64_t)in->ny &&
                (uint64_t)(z + chord.z) < (uint64_t)in->nz)
                sources[count++] = key_row(keys, y + chord.y, z + chord.z) +
                                   (inset + vh_chord_centre(chord)) * size;
        }
        if (count == 0) /* On a sheared grid, all the longest chords can miss the volume. */
            sources[count++] = memory->least;
        row = memory->rows[index % 2];
        join_rows(size, sources, count, (reach - pass->margin) * size / BLOCK_BYTES * BLOCK_BYTES,
                  (reach + box->length[0] + pass->margin) * size, row);
    }
    return row + reach * size;
}

/* Returns the bytes that a tile needs. With NULL scratch, it only measures. */
static size_t lay_out(const grey_work *work, void *scratch, tile_memory *memory) {
    size_t total = 0;
    memory->sources = vh_layout_pointer(
        scratch, &total, (work->ball.count + VH_MAX_GREY_TAPS) * sizeof *memory->sources);
    vh_layout_offset(&total, work->slack);
    for (int turn = 0; turn < 2; turn++)
        memory->rows[turn] = vh_layout_pointer(scratch, &total, work->row_bytes);
    memory->least = vh_layout_pointer(scratch, &total, work->row_bytes);
    const int64_t depth = work->keys.data ? 0 : work->keys.z_mask + 1;
    memory->ring = vh_layout_pointer(scratch, &total, depth * work->keys.plane);
    memory->folds =
        vh_layout_pointer(scratch, &total, (work->ball.reach[2] + 1) * work->folds.plane);
    return total + work->slack;
}

__attribute__((nonnull)) static void dilate_tile(const void *shared, const vh_tile *box,
                                                 void *scratch) {
    const grey_work *work = shared;
    const int64_t *reach = work->ball.reach;
    tile_memory memory;
    lay_out(work, scratch, &memory);
    fill_least(work, memory.least, 0, work->row_bytes / work->size);
    const int64_t first_y = vh_max(box->start[1] - reach[1], 0);
    const int64_t end_y = box->start[1] + box->length[1];
    key_planes keys = work->keys;
    int64_t loaded = work->in->nz;
    if (!keys.data) {
        keys.data = memory.ring;
        keys.x = box->start[0] - reach[0];
        keys.y = first_y;
        loaded = vh_max(box->start[2] - reach[2], 0);
    }
    key_planes folds = work->folds;
    folds.data = memory.folds;
    folds.x = box->start[0] - reach[0];
    for (int64_t z = box->start[2]; z < box->start[2] + box->length[2]; z++) {
        for (; loaded < vh_min(z + reach[2] + 1, work->in->nz); loaded++)
            for (int64_t y = keys.y; y < vh_min(end_y + reach[1], work->in->ny); y++)
                load_row(work, &keys, y, loaded);
        for (int64_t y = box->start[1], folded = first_y; y < end_y; y++) {
            for (; folds.plane && folded < vh_min(y + reach[1] + 1, work->in->ny); folded++)
                fold_row(work, &keys, &folds, folded, z);
            const char *row = folds.plane ? dilate_row(work, &folds, &memory, box, y, 0)
                                          : dilate_row(work, &keys, &memory, box, y, z);
            store_row(work, row, (z * work->in->ny + y) * work->in->nx + box->start[0],
                      box->length[0]);
        }
    }
}

static void load_rows(void *shared, int64_t first, int64_t end, int worker) {
    const grey_work *work = shared;
    for (int64_t row = first; row < end; row++)
        load_row(work, &work->keys, row % work->in->ny, row / work->in->ny);
}

static int64_t pitch_for(const grey_work *work, int64_t width) {
    return vh_round_up((width + 2 * work->ball.reach[0]) * work->size, 64);
}

static vh_status load_volume(vh_context *context, grey_work *work) {
    const vh_volume *in = work->in;
    const int64_t pitch = pitch_for(work, in->nx);
    char *data;
    VH_TRY(vh_scratch(context, VH_MEMORY_HOST, pitch * in->ny * in->nz + 2 * work->slack, &data));
    work->keys = (key_planes){.data = data + work->slack,
                              .x = -work->ball.reach[0],
                              .pitch = pitch,
                              .plane = pitch * in->ny,
                              .y_mask = -1,
                              .z_mask = -1};
    return VH_CPU(for_rows)(context, in->nx, in->ny * in->nz, load_rows, work);
}

/* Returns a power of two that holds the window of that reach. */
static int64_t ring_length(int64_t reach, int64_t size) {
    int64_t length = 1;
    while (length < vh_min(2 * reach + 1, size))
        length *= 2;
    return length;
}

/* Keeps the first chord of each length at each y, which is the farthest from z = 0. */
static vh_status fold_ball(vh_context *context, vh_grey_ball *ball) {
    vh_chord *kept;
    int64_t *lengths;
    const size_t bytes = (2 * ball->reach[1] + 1) * sizeof *lengths;
    VH_TRY(vh_scratch(context, VH_MEMORY_HOST, ball->count * sizeof *kept, &kept));
    VH_TRY(vh_scratch(context, VH_MEMORY_HOST, bytes, &lengths));
    memset(lengths, 0, bytes);
    int count = 0;
    for (int index = 0; index < ball->count; index++) {
        const vh_chord chord = ball->chords[index];
        int64_t *length = &lengths[chord.y + ball->reach[1]];
        if (*length != vh_chord_length(chord))
            kept[count++] = (vh_chord){chord.first, chord.last, chord.y, -chord.z};
        *length = vh_chord_length(chord);
    }
    ball->chords = kept;
    ball->count = count;
    return VH_OK;
}

static vh_tiling tile_volume(const vh_context *context, const grey_work *work, int64_t width,
                             int64_t depth) {
    const int64_t *reach = work->ball.reach;
    const int64_t pitch = pitch_for(work, width);
    const int64_t loads = work->ball.count + VH_MAX_GREY_TAPS * (work->pass_count + reach[2]);
    const int64_t rows = vh_max(MOST_TASK_LOADS / (loads * pitch / work->size), 1);
    const int64_t suited = vh_max(RING_BYTES / (depth * pitch) - 2 * reach[1], 4 * reach[1] + 8);
    const int64_t height = vh_min(vh_min(suited, work->in->ny), rows);
    return VH_CPU(choose_tiles)(
        context, work->in,
        &(vh_tile_hints){.most = {width, height, rows / height},
                         .multiple = {64 / work->size, 1, 1},
                         .halo = {2 * reach[0] + 64, 2 * reach[1], reach[2]},
                         .least_voxels = vh_divide_up(1 << 20, loads)});
}

vh_status VH_CPU(dilate_values)(vh_context *context, const vh_volume *in, const vh_grey_ball *ball,
                                const vh_volume *out) {
    grey_work work = {.in = in, .out = out, .ball = *ball, .size = (int64_t)vh_type_size(in->type)};
    work.flip = (in->type == VH_UINT16 ? INT16_MIN : 0) ^ -(int32_t)ball->erodes;
    const int64_t width = vh_min(in->nx, vh_max(ROW_BYTES / work.size, 8 * ball->reach[0]));
    const int64_t fold_rows = ring_length(ball->reach[1], in->ny);
    const bool folds =
        ball->is_nested && ball->reach[2] > 2 &&
        (ball->reach[2] + 1) * fold_rows * pitch_for(&work, width) <= MOST_FOLD_BYTES;
    if (folds)
        VH_TRY(fold_ball(context, &work.ball));
    VH_TRY(vh_list_grey_passes(context, &work.ball, &work.passes, &work.pass_count));

    const int64_t depth = ring_length(ball->reach[2], in->nz);
    const vh_tiling tiling = tile_volume(context, &work, width, depth);
    const int64_t pitch = pitch_for(&work, tiling.tile[0]);
    work.slack = vh_round_up(ball->reach[0] * work.size, 64) + BLOCK_BYTES;
    work.row_bytes = vh_round_up(pitch, BLOCK_BYTES);
    work.keys = (key_planes){.pitch = pitch,
                             .plane = pitch * vh_min(tiling.tile[1] + 2 * ball->reach[1], in->ny),
                             .y_mask = -1,
                             .z_mask = depth - 1};
    if (folds)
        work.folds = (key_planes){.pitch = work.row_bytes,
                                  .plane = fold_rows * work.row_bytes,
                                  .y_mask = fold_rows - 1,
                                  .z_mask = -1};
    if (depth * work.keys.plane > MOST_RING_BYTES)
        VH_TRY(load_volume(context, &work));
    return VH_CPU(for_tiles)(context, &tiling, lay_out(&work, NULL, &(tile_memory){0}), dilate_tile,
                             &work);
}
