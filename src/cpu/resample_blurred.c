/* A blur that is computed only at the voxels which linear resampling then reads: a pair for each
 * output along each axis. Rows are transposed for x, so that vectors always run across lines. */
#include "cpu/simd.h"
#include "cpu/tiles.h"

#include <stdlib.h>

/* A pair of lines, of WIDTH voxels each, gives eight independent chains of multiply-adds. */
enum { LANES = VH_LANES(float), SPAN = 4, WIDTH = SPAN * LANES };
enum { SIDE = VH_SQUARE_BYTES / sizeof(float), MOST_OUTPUTS = 128, MOST_INPUTS = 512 };

typedef struct blurring {
    const vh_volume *in, *out;
    const vh_kernel *kernels;
    vh_border border;
    const vh_axis_map *axes;
    int64_t most_inputs[2]; /* that a tile reads along x and y, in whole WIDTHs */
    int64_t most_pairs;     /* the floats in a tile's row of pairs */
    float *pairs;           /* the input's planes, blurred along x and y */
    int64_t pitch;          /* of their rows */
    const float **planes;   /* from the position -radius on */
    const float *zeros;
} blurring;

/* The voxels that a tile's outputs read along an axis. */
typedef struct reach {
    int64_t first, last;  /* with those beyond the image */
    int64_t start, count; /* without them */
} reach;

static reach reach_of(const blurring *work, int axis, int64_t output, int64_t outputs) {
    const vh_axis_map *map = &work->axes[axis];
    reach found;
    vh_axis_span(VH_INTERPOLATION_LINEAR, map, output, outputs, &found.first, &found.last);
    found.first -= work->kernels[axis].radius;
    found.last += work->kernels[axis].radius;
    found.start = vh_max(found.first, 0);
    found.count = vh_min(found.last + 1, map->n) - found.start;
    return found;
}

/* Lists the line at each position, by the border rule. `held` has those within the image. */
static void list_lines(const blurring *work, int axis, reach range, const float *held,
                       int64_t pitch, const float **lines) {
    for (int64_t position = range.first; position <= range.last; position++) {
        const int64_t at = vh_border_index(position, work->axes[axis].n, work->border);
        *lines++ = at < 0 ? work->zeros : held + (at - range.start) * pitch;
    }
}

static vh_taps taps_of(const blurring *work, int axis, int64_t output) {
    return vh_axis_taps(VH_INTERPOLATION_LINEAR, &work->axes[axis], output);
}

/* Blurs the lines at both taps of an output, from their voxel `offset` on. The list begins at the
 * position `first`. The two results lie `pitch` apart. */
static void blur_pair(const blurring *work, int axis, int64_t output, const float *const *lines,
                      int64_t first, int64_t offset, float *to, int64_t count, int64_t pitch) {
    const vh_kernel kernel = work->kernels[axis];
    const vh_taps taps = taps_of(work, axis, output);
    const float *const *from[2] = {lines + (taps.index[0] - kernel.radius - first),
                                   lines + (taps.index[1] - kernel.radius - first)};
    for (int64_t x = 0; x < count; x += WIDTH) {
        vh_floats sums[2][SPAN];
        for (int line = 0; line < 2; line++)
            for (int part = 0; part < SPAN; part++)
                sums[line][part] = vh_multiply(vh_broadcast(kernel.weights[0]),
                                               vh_load(from[line][0] + offset + x + part * LANES));
        for (int64_t tap = 1; tap <= 2 * kernel.radius; tap++)
            for (int line = 0; line < 2; line++)
                for (int part = 0; part < SPAN; part++)
                    sums[line][part] = vh_fma(vh_broadcast(kernel.weights[tap]),
                                              vh_load(from[line][tap] + offset + x + part * LANES),
                                              sums[line][part]);
        for (int line = 0; line < 2; line++)
            for (int part = 0; part < SPAN; part++)
                vh_store(to + line * pitch + x + part * LANES, sums[line][part]);
    }
}

/* Turns SIDE lines of `count` floats into that many short ones. */
static void transpose(const float *from, int64_t from_pitch, int64_t count, float *to,
                      int64_t to_pitch) {
    for (int64_t at = 0; at < count; at += SIDE)
        vh_transpose_square(sizeof(float), (const char *)(from + at), from_pitch * sizeof(float),
                            (char *)(to + at * to_pitch), to_pitch * sizeof(float));
}

typedef struct buffers {
    float *loaded, *columns, *blurred, *rows;
    const float **lines;
} buffers;

static size_t lay_out(const blurring *work, void *scratch, buffers *at) {
    const int64_t *inputs = work->most_inputs;
    size_t total = 0;
    at->loaded = vh_layout_pointer(scratch, &total, SIDE * inputs[0] * sizeof(float));
    at->columns = vh_layout_pointer(scratch, &total, inputs[0] * WIDTH * sizeof(float));
    at->blurred = vh_layout_pointer(scratch, &total, SIDE * WIDTH * sizeof(float));
    at->rows = vh_layout_pointer(scratch, &total, inputs[1] * work->most_pairs * sizeof(float));
    at->lines = vh_layout_pointer(scratch, &total, vh_max(inputs[0], inputs[1]) * sizeof(float *));
    return total;
}

/* Loads WIDTH rows as columns. The row `last` is repeated, so that no lane holds a denormal. */
static void load_columns(const blurring *work, reach along, int64_t row, int64_t last,
                         const buffers *at) {
    const vh_volume *in = work->in;
    const int64_t pitch = work->most_inputs[0];
    for (int64_t lane = 0; lane < WIDTH; lane++) {
        float *restrict to = at->loaded + lane % SIDE * pitch;
        VH_FOR_TYPE(in->type, T, {
            const T *from = (const T *)in->data + vh_min(row + lane, last) * in->nx + along.start;
            vh_prefetch(from + SIDE * in->nx, along.count * sizeof(T));
            for (int64_t x = 0; x < along.count; x++)
                to[x] = (float)from[x];
        });
        if (lane % SIDE == SIDE - 1)
            transpose(at->loaded, pitch, along.count, at->columns + lane + 1 - SIDE, WIDTH);
    }
}

/* The tile's x and y are those of the output, and its z is that of the input. */
__attribute__((nonnull)) static void blur_planes(const void *shared, const vh_tile *tile,
                                                 void *scratch) {
    const blurring *work = shared;
    const reach along = reach_of(work, 0, tile->start[0], tile->length[0]);
    const reach down = reach_of(work, 1, tile->start[1], tile->length[1]);
    const int64_t pairs = vh_round_up(2 * tile->length[0], WIDTH), pitch = work->most_pairs;
    buffers at;
    lay_out(work, scratch, &at);
    for (int64_t z = tile->start[2]; z < tile->start[2] + tile->length[2]; z++) {
        const int64_t top = z * work->in->ny + down.start;
        list_lines(work, 0, along, at.columns, WIDTH, at.lines);
        for (int64_t y = 0; y < down.count; y += WIDTH) {
            load_columns(work, along, top + y, top + down.count - 1, &at);
            for (int64_t x = 0; x < pairs; x += 2) {
                blur_pair(work, 0, tile->start[0] + vh_min(x / 2, tile->length[0] - 1), at.lines,
                          along.first, 0, at.blurred + x % SIDE * WIDTH, WIDTH, WIDTH);
                if (x % SIDE == SIDE - 2)
                    transpose(at.blurred, WIDTH, WIDTH, at.rows + y * pitch + x + 2 - SIDE, pitch);
            }
        }
        list_lines(work, 1, down, at.rows, pitch, at.lines);
        for (int64_t y = tile->start[1]; y < tile->start[1] + tile->length[1]; y++)
            blur_pair(work, 1, y, at.lines, down.first, 0,
                      work->pairs + 2 * ((z * work->out->ny + y) * work->pitch + tile->start[0]),
                      pairs, work->pitch);
    }
}

VH_INLINE float blend(const float weights[2], float first, float second) {
    return vh_add_tap(1, weights[1], second, vh_add_tap(0, weights[0], first, 0));
}

static void finish_tile(const void *shared, const vh_tile *tile, void *scratch) {
    const blurring *work = shared;
    const vh_volume *out = work->out;
    const int64_t length = tile->length[0];
    float along_x[2 * MOST_OUTPUTS], corners[2][2][2 * MOST_OUTPUTS]; /* by y, then z */
    for (int64_t x = 0; x < length; x++)
        memcpy(along_x + 2 * x, taps_of(work, 0, tile->start[0] + x).weight, 2 * sizeof(float));
    for (int64_t z = tile->start[2]; z < tile->start[2] + tile->length[2]; z++) {
        for (int64_t y = tile->start[1]; y < tile->start[1] + tile->length[1]; y++) {
            for (int row = 0; row < 2; row++)
                blur_pair(work, 2, z, work->planes, -work->kernels[2].radius,
                          (2 * y + row) * work->pitch + 2 * tile->start[0], corners[row][0],
                          2 * length, VH_COUNT(corners[row][0]));
            const vh_taps along_y = taps_of(work, 1, y), along_z = taps_of(work, 2, z);
            float *to = (float *)out->data + (z * out->ny + y) * out->nx + tile->start[0];
            for (int64_t x = 0; x < 2 * length; x += 2) {
                float planes[2];
                for (int plane = 0; plane < 2; plane++) {
                    const float *above = corners[0][plane] + x, *below = corners[1][plane] + x;
                    planes[plane] = blend(along_y.weight, blend(along_x + x, above[0], above[1]),
                                          blend(along_x + x, below[0], below[1]));
                }
                const float value = blend(along_z.weight, planes[0], planes[1]);
                to[x / 2] = isnan(value) ? vh_key_float(VH_NAN_BITS) : value;
            }
        }
    }
}

static vh_status blur_along_x_and_y(vh_context *context, blurring work) {
    const vh_volume shape = {.nx = work.out->nx, .ny = work.out->ny, .nz = work.in->nz};
    vh_tile_hints hints = {.most = {1, 1, 1}, .multiple = {WIDTH / 2, 1, 1}, .least_voxels = 1024};
    for (int axis = 0; axis < 2; axis++) {
        const int64_t step = vh_max(llabs(work.axes[axis].step) / VH_POSITION_ONE, 1);
        hints.most[axis] = vh_min(vh_divide_up(MOST_INPUTS, step), MOST_OUTPUTS);
        hints.halo[axis] = vh_divide_up(2 * work.kernels[axis].radius, step);
    }
    const vh_tiling tiling = VH_CPU(choose_tiles)(context, &shape, &hints);
    for (int axis = 0; axis < 2; axis++) {
        for (int64_t start = 0; start < tiling.size[axis]; start += tiling.tile[axis]) {
            const reach range =
                reach_of(&work, axis, start, vh_min(tiling.tile[axis], tiling.size[axis] - start));
            VH_RAISE_TO(work.most_inputs[axis], vh_round_up(range.last - range.first + 1, WIDTH));
        }
    }
    work.most_pairs = 2 * tiling.tile[0];
    return VH_CPU(for_tiles)(context, &tiling, lay_out(&work, NULL, &(buffers){0}), blur_planes,
                             &work);
}

vh_status VH_CPU(resample_blurred)(vh_context *context, const vh_volume *in,
                                   const vh_kernel kernels[3], vh_border border,
                                   const vh_axis_map axes[3], const vh_volume *out) {
    blurring work = {in, out, kernels, border, axes, .pitch = vh_round_up(2 * out->nx, WIDTH)};
    const int64_t plane = 2 * out->ny * work.pitch, radius = kernels[2].radius;
    VH_TRY(vh_scratch(context, VH_MEMORY_HOST, in->nz * plane * sizeof(float), &work.pairs));
    VH_TRY(vh_scratch(context, VH_MEMORY_HOST, (in->nz + 2 * radius) * sizeof *work.planes,
                      &work.planes));
    if (border == VH_BORDER_CONSTANT)
        VH_TRY(vh_scratch_zeros(context, plane * sizeof(float), &work.zeros));
    VH_TRY(blur_along_x_and_y(context, work));

    list_lines(&work, 2, (reach){-radius, in->nz - 1 + radius, 0, in->nz}, work.pairs, plane,
               work.planes);
    const vh_tile_hints hints = {{MOST_OUTPUTS, 2, 64}, {WIDTH / 2, 1, 1}, {WIDTH, 0, 4}, 4096};
    const vh_tiling tiling = VH_CPU(choose_tiles)(context, out, &hints);
    return VH_CPU(for_tiles)(context, &tiling, 0, finish_tile, &work);
}
