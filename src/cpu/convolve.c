/* Separable convolution. A task walks a tile along y with a ring of rows already filtered in x, and
 * along z with a ring of planes already filtered in x and y, small enough to stay cached. */
#include "cpu/convolve_rows.h"
#include "cpu/tiles.h"

enum { LINE_FLOATS = 16, MAX_RING_RADIUS = 8 };

/* A ring buffer of the rows, or planes, that a GROUP of outputs reads. The radius is at most the
 * axis's length, so the border rule only refers to rows that are already within the radius. */
typedef struct ring_layout {
    int64_t slots;
    int64_t pitch;
    size_t floats_at, sources_at; /* in a worker's scratch */
} ring_layout;

typedef struct convolution {
    const vh_volume *in;
    const vh_kernel *kernels;
    vh_border border;
    float *out;
    int64_t width; /* of a tile, in whole blocks */
    ring_layout rows, planes;
    size_t line_at, line_bytes, spare_at;
    const float *zeros;
} convolution;

static float *ring_slot(const ring_layout *ring, char *scratch, int64_t index) {
    return (float *)(scratch + ring->floats_at) + index % ring->slots * ring->pitch;
}

/* Lists the address of each row, or plane, of the box and its halo. Those that only pad the last
 * group point to zeros. */
static void list_sources(const convolution *work, const ring_layout *ring, const vh_tile *box,
                         int axis, char *scratch) {
    const float **sources = (const float **)(scratch + ring->sources_at);
    const int64_t radius = work->kernels[axis].radius, count = box->length[axis] + 2 * radius;
    const int64_t size = axis == 1 ? work->in->ny : work->in->nz;
    for (int64_t index = 0; index < count + GROUP - 1; index++) {
        const int64_t at = vh_border_index(box->start[axis] - radius + index, size, work->border);
        sources[index] = at < 0 || index >= count ? work->zeros : ring_slot(ring, scratch, at);
    }
}

/* A group's rows, `pitch` apart. Those past the `real` ones go to a spare row. */
static void set_output_rows(float *outs[GROUP], float *first, int64_t pitch, int64_t real,
                            float *spare) {
    for (int output = 0; output < GROUP; output++)
        outs[output] = output < real ? first + output * pitch : spare;
}

static void filter_row(const convolution *work, const vh_tile *box, int64_t row, float *line,
                       float *out) {
    const vh_volume *in = work->in;
    const int64_t radius = work->kernels[0].radius, width = box->length[0], nx = in->nx;
    const int64_t first = box->start[0] - radius, count = width + 2 * radius;
    VH_FOR_TYPE(in->type, T, {
        const T *from = (const T *)in->data + row * nx;
        vh_prefetch(from + 2 * nx + box->start[0], width * sizeof(T));
        VH_LOAD_ROW(T, VH_TO_FLOAT, line, from, nx, first, count, work->border);
    });
    convolve_along(&work->kernels[0], line, out, width);
}

/* Filters the box's part of plane z along x and y, into `plane` or else as the result. */
static void filter_plane(const convolution *work, const vh_tile *box, int64_t z, char *scratch,
                         float *plane) {
    const vh_volume *in = work->in;
    const vh_kernel *kernel = &work->kernels[1];
    const float *const *sources = (const float **)(scratch + work->rows.sources_at);
    float *line = (float *)(scratch + work->line_at), *spare = (float *)(scratch + work->spare_at);
    const int64_t top = box->start[1], height = box->length[1];
    int64_t next = vh_max(top - kernel->radius, 0);
    for (int64_t y = 0; y < height; y += GROUP) {
        for (; next < vh_min(top + vh_min(y + GROUP, height) + kernel->radius, in->ny); next++)
            filter_row(work, box, z * in->ny + next, line, ring_slot(&work->rows, scratch, next));
        float *outs[GROUP];
        if (plane) {
            set_output_rows(outs, plane + y * work->width, work->width, height - y, spare);
            convolve_across(kernel, sources + y, outs, box->length[0]);
        } else {
            set_output_rows(outs, work->out + (z * in->ny + top + y) * in->nx + box->start[0],
                            in->nx, height - y, spare);
            convolve_result(kernel, sources + y, 0, outs, box->length[0]);
        }
    }
}

/* Tiles share pages, so all threads would wait for the same page fault. To avoid that, each tile
 * first touches its planes, starting from a different one. */
static void touch_planes(const convolution *work, const vh_tile *box) {
    const vh_volume *in = work->in;
    const int64_t corner = box->start[1] * in->nx + box->start[0], plane = in->nx * in->ny;
    const int64_t depth = box->length[2], first = box->start[1] * depth / in->ny;
    for (int64_t k = 0; k < depth; k++)
        work->out[(box->start[2] + (first + k) % depth) * plane + corner] = 0;
}

static void walk_planes(const convolution *work, const vh_tile *box, char *scratch) {
    const vh_volume *in = work->in;
    const vh_kernel *kernel = &work->kernels[2];
    const float *const *sources = (const float **)(scratch + work->planes.sources_at);
    const int64_t front = box->start[2], depth = box->length[2];
    list_sources(work, &work->planes, box, 2, scratch);
    touch_planes(work, box);
    int64_t next = vh_max(front - kernel->radius, 0);
    for (int64_t z = 0; z < depth; z += GROUP) {
        for (; next < vh_min(front + vh_min(z + GROUP, depth) + kernel->radius, in->nz); next++)
            filter_plane(work, box, next, scratch, ring_slot(&work->planes, scratch, next));
        for (int64_t y = 0; y < box->length[1]; y++) {
            const int64_t row = (front + z) * in->ny + box->start[1] + y;
            float *outs[GROUP];
            set_output_rows(outs, work->out + row * in->nx + box->start[0], in->nx * in->ny,
                            depth - z, (float *)(scratch + work->spare_at));
            convolve_result(kernel, sources + z, y * work->width, outs, box->length[0]);
        }
    }
}

static void filter_tile(const void *shared, const vh_tile *box, void *scratch) {
    const convolution *work = shared;
    /* Spare lanes must not hold denormals. */
    memset((char *)scratch + work->line_at, 0, work->line_bytes);
    list_sources(work, &work->rows, box, 1, scratch);
    if (work->kernels[2].radius > 0)
        walk_planes(work, box, scratch);
    else
        for (int64_t z = box->start[2]; z < box->start[2] + box->length[2]; z++)
            filter_plane(work, box, z, scratch, NULL);
}

/* Slots are a cache line longer than they need be, so that they do not share cache sets. */
static ring_layout lay_out_ring(const vh_tiling *tiling, int axis, int64_t radius, int64_t floats,
                                size_t *bytes) {
    ring_layout ring = {.slots = vh_min(2 * radius + GROUP, tiling->size[axis]),
                        .pitch = vh_round_up(floats, 2 * LINE_FLOATS) + LINE_FLOATS};
    ring.floats_at = vh_layout_offset(bytes, ring.slots * ring.pitch * sizeof(float));
    ring.sources_at =
        vh_layout_offset(bytes, (tiling->tile[axis] + 2 * radius + GROUP) * sizeof(float *));
    return ring;
}

/* A tile cannot be cancelled, so long kernels get narrow ones. */
static vh_tile_hints limit_tile_width(const convolution *work, vh_tile_hints hints) {
    const double most_taps = 4e9;
    const vh_kernel *kernels = work->kernels;
    const int64_t taps = 2 * (kernels[0].radius + kernels[1].radius + kernels[2].radius) + 3;
    const int64_t rows = vh_min(hints.most[1], work->in->ny) * hints.most[2];
    const int64_t width = (int64_t)(most_taps / (double)taps / (double)rows);
    hints.most[0] = vh_min(hints.most[0], vh_max(BLOCK, width));
    return hints;
}

static vh_status run_tiles(vh_context *context, convolution work, const vh_tile_hints *hints) {
    const vh_kernel *kernels = work.kernels;
    const vh_tile_hints limited = limit_tile_width(&work, *hints);
    const vh_tiling tiling = VH_CPU(choose_tiles)(context, work.in, &limited);
    work.width = tiling.tile[0];
    int64_t zero_floats = work.width;
    size_t bytes = 0;
    work.line_bytes = (work.width + 2 * kernels[0].radius) * sizeof(float);
    work.line_at = vh_layout_offset(&bytes, work.line_bytes);
    work.spare_at = vh_layout_offset(&bytes, work.width * sizeof(float));
    work.rows = lay_out_ring(&tiling, 1, kernels[1].radius, work.width, &bytes);
    if (kernels[2].radius > 0) {
        zero_floats *= tiling.tile[1];
        work.planes = lay_out_ring(&tiling, 2, kernels[2].radius, zero_floats, &bytes);
    }
    float *zeros;
    VH_TRY(vh_scratch(context, VH_MEMORY_HOST, zero_floats * sizeof(float), &zeros));
    work.zeros = memset(zeros, 0, zero_floats * sizeof(float));
    return VH_CPU(for_tiles)(context, &tiling, bytes, filter_tile, &work);
}

vh_status VH_CPU(convolve)(vh_context *context, const vh_volume *in, const vh_kernel kernels[3],
                           vh_border border, const vh_volume *out) {
    const int64_t ry = kernels[1].radius, rz = kernels[2].radius;
    convolution work = {.in = in, .kernels = kernels, .border = border, .out = out->data};
    /* Short rows are slow to fetch, which is modelled as a halo along x. */
    vh_tile_hints hints = {.most = {1024, in->ny, 1},
                           .multiple = {BLOCK, GROUP, 1},
                           .halo = {64, ry, 0},
                           .least_voxels = 1 << 15};
    if (rz > 0 && rz <= MAX_RING_RADIUS) {
        hints.most[1] = vh_max(in->nx > 512 ? 32 : 64, 4 * ry); /* a ring of the same size */
        hints.most[2] = in->nz;
        hints.multiple[2] = GROUP;
        hints.halo[2] = 2 * rz;
        return run_tiles(context, work, &hints);
    }

    const vh_kernel none = {(const float[]){1}, 0};
    work.kernels = (const vh_kernel[]){kernels[0], kernels[1], none};
    hints.most[1] = vh_max(256, 16 * ry);
    VH_TRY(run_tiles(context, work, &hints));
    if (rz == 0)
        return VH_OK;

    /* A longer ring of planes would leave the cache, so z gets a pass of its own, as the y of a
     * picture whose rows are the planes. That works in place, as long as y is not cut. */
    work.in = &(const vh_volume){out->data, VH_FLOAT32, in->nx * in->ny, in->nz, 1};
    work.kernels = (const vh_kernel[]){none, kernels[2], none};
    hints.most[0] = 256;
    hints.most[1] = hints.multiple[1] = in->nz;
    return run_tiles(context, work, &hints);
}
