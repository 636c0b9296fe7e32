/* Separable convolution. A task walks a tile along z with a ring of planes already filtered in x
 * and y, small enough to stay in the L2 cache. Vectors run across outputs, never across taps. */
#include "cpu/kernels.h"
#include "cpu/simd.h"

enum { LANES = VH_LANES(float), CHAINS = 8, BLOCK = CHAINS * LANES };

typedef struct convolution {
    const vh_volume *in;
    const vh_kernel *kernels;
    vh_border border;
    float *out;
    vh_tiling tiling;
    int64_t ring_planes;
    int64_t max_rows; /* x-filtered rows in a tile with its halo */
    int64_t line_floats;
    int64_t worker_floats;
    int64_t max_taps;
    float *floats;
    const float **taps;
    const float *zeros;
} convolution;

/* out[x] = the kernel's chain over taps[t][x]; `count` is rounded up to a BLOCK. */
static void weigh(const vh_kernel *kernel, const float *const *taps, float *out, int64_t count) {
    for (int64_t x = 0; x < count; x += BLOCK) {
        vh_floats sums[CHAINS], values;
        vh_floats weight = vh_broadcast(kernel->weights[0]);
        for (int chain = 0; chain < CHAINS; chain++) {
            memcpy(&values, taps[0] + x + chain * LANES, sizeof values);
            sums[chain] = vh_multiply(weight, values);
        }
        for (int64_t tap = 1; tap <= 2 * kernel->radius; tap++) {
            weight = vh_broadcast(kernel->weights[tap]);
            for (int chain = 0; chain < CHAINS; chain++) {
                memcpy(&values, taps[tap] + x + chain * LANES, sizeof values);
                sums[chain] = vh_fma(weight, values, sums[chain]);
            }
        }
        for (int chain = 0; chain < CHAINS; chain++)
            memcpy(out + x + chain * LANES, &sums[chain], sizeof values);
    }
}

#define AS_FLOAT(T, value) ((float)(value))

/* Filters the box's part of plane z along x and y. With a radius no longer than the axis, a border
 * only ever refers to rows, or planes, that are within the radius anyway. */
static void filter_plane(const convolution *work, const vh_box *box, int64_t z, float *line,
                         const float **taps, float *plane) {
    const vh_volume *in = work->in;
    const int64_t rx = work->kernels[0].radius, ry = work->kernels[1].radius;
    const int64_t pitch = work->tiling.tile[0], width = box->length[0];
    const int64_t first = vh_max(box->start[1] - ry, 0);
    const int64_t end = vh_min(box->start[1] + box->length[1] + ry, in->ny);
    float *rows = line + work->line_floats;

    for (int64_t tap = 0; tap <= 2 * rx; tap++)
        taps[tap] = line + tap;
    for (int64_t y = first; y < end; y++) {
        VH_FOR_TYPE(in->type, T, {
            const T *row = (const T *)in->data + (z * in->ny + y) * in->nx;
            VH_LOAD_ROW(T, AS_FLOAT, line, row, in->nx, box->start[0] - rx, width + 2 * rx,
                        work->border);
        });
        weigh(&work->kernels[0], taps, rows + (y - first) * pitch, width);
    }

    for (int64_t index = 0; index < box->length[1] + 2 * ry; index++) {
        const int64_t y = vh_border_index(box->start[1] - ry + index, in->ny, work->border);
        taps[index] = y < 0 ? work->zeros : rows + (y - first) * pitch;
    }
    for (int64_t y = 0; y < box->length[1]; y++)
        weigh(&work->kernels[1], taps + y, plane + y * pitch, width);
}

static void store_row(float *restrict out, const float *restrict row, int64_t count) {
    const float nan = vh_key_float(VH_NAN_BITS);
    for (int64_t x = 0; x < count; x++)
        out[x] = isnan(row[x]) ? nan : row[x];
}

static void filter_tile(void *shared, int64_t task, int worker) {
    const convolution *work = shared;
    const vh_volume *in = work->in;
    const vh_box box = vh_tile_at(&work->tiling, task);
    const int64_t rz = work->kernels[2].radius;
    const int64_t pitch = work->tiling.tile[0], plane_floats = pitch * work->tiling.tile[1];
    const float **taps = work->taps + worker * work->max_taps;
    float *line = work->floats + worker * work->worker_floats;
    float *ring = line + work->line_floats + work->max_rows * pitch;
    memset(line, 0, work->line_floats * sizeof *line); /* Spare lanes must not hold denormals. */

    int64_t next = vh_max(box.start[2] - rz, 0);
    for (int64_t z = box.start[2]; z < box.start[2] + box.length[2]; z++) {
        for (; next < vh_min(z + rz + 1, in->nz); next++)
            filter_plane(work, &box, next, line, taps,
                         ring + next % work->ring_planes * plane_floats);
        for (int64_t tap = 0; tap <= 2 * rz; tap++) {
            const int64_t source = vh_border_index(z - rz + tap, in->nz, work->border);
            taps[tap] = source < 0 ? work->zeros : ring + source % work->ring_planes * plane_floats;
        }
        for (int64_t y = 0; y < box.length[1]; y++) {
            weigh(&work->kernels[2], taps, line, box.length[0]);
            store_row(work->out + (z * in->ny + box.start[1] + y) * in->nx + box.start[0], line,
                      box.length[0]);
            for (int64_t tap = 0; tap <= 2 * rz; tap++)
                taps[tap] += taps[tap] == work->zeros ? 0 : pitch;
        }
    }
}

static vh_tiling choose_tiling(const vh_context *context, const vh_volume *in,
                               const vh_kernel kernels[3]) {
    vh_tiling tiling = {{in->nx, in->ny, in->nz},
                        {vh_min(vh_round_up(in->nx, BLOCK), 256),
                         vh_min(in->ny, vh_max(32, 4 * kernels[1].radius)), in->nz}};
    /* Each cut along z filters a halo twice, so cut only until the threads have enough tasks. */
    while (vh_tile_count(&tiling) < 4 * context->threads &&
           tiling.tile[2] >= 16 + 8 * kernels[2].radius)
        tiling.tile[2] = vh_divide_up(tiling.tile[2], 2);
    return tiling;
}

vh_status VH_CPU(convolve)(vh_context *context, const vh_volume *in, const vh_kernel kernels[3],
                           vh_border border, const vh_volume *out) {
    convolution work = {.in = in,
                        .kernels = kernels,
                        .border = border,
                        .out = out->data,
                        .tiling = choose_tiling(context, in, kernels)};
    const int64_t *tile = work.tiling.tile;
    const int64_t halo_rows = tile[1] + 2 * kernels[1].radius;
    work.ring_planes = vh_min(2 * kernels[2].radius + 1, in->nz);
    work.max_rows = vh_min(halo_rows, in->ny);
    work.line_floats = vh_round_up(tile[0] + 2 * kernels[0].radius, 16);
    work.worker_floats = work.line_floats + (work.max_rows + work.ring_planes * tile[1]) * tile[0];
    work.max_taps =
        vh_round_up(vh_max(halo_rows, 2 * vh_max(kernels[0].radius, kernels[2].radius) + 1), 16);

    const int64_t tasks = vh_tile_count(&work.tiling);
    const int workers = vh_workers(context, tasks);
    float *zeros;
    VH_TRY(vh_scratch(context, VH_MEMORY_HOST, tile[0] * sizeof(float), &zeros));
    VH_TRY(vh_scratch(context, VH_MEMORY_HOST, workers * work.worker_floats * sizeof(float),
                      &work.floats));
    VH_TRY(
        vh_scratch(context, VH_MEMORY_HOST, workers * work.max_taps * sizeof(float *), &work.taps));
    work.zeros = memset(zeros, 0, tile[0] * sizeof(float));
    return vh_parallel(context, tasks, filter_tile, &work);
}
