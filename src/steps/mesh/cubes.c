/* Each row first counts its vertices and triangles, so that all rows can then fill in theirs at
 * once, in an order that does not depend on the threads. A row of cubes has a row of voxels as its
 * first corners, and also touches the next rows along y, z and both. */
#include "steps/mesh/cubes.h"

#include "core/memory.h"
#include "core/parallel.h"
#include "steps/mesh/cube_cases.h"
#include "util/cgroup.h"

#include <inttypes.h>

enum { TASK_WORDS = 1 << 11 };
/* Reading the limit on memory takes longer than a small mesh. */
enum { LEAST_CHECKED_BYTES = 1 << 28 };

/* These are first counts, and then the numbers of a row's first vertices and triangle. */
typedef struct row_start {
    int64_t vertices[3]; /* on its edges along each axis */
    int64_t triangles;
} row_start;

typedef struct marching {
    vh_bits bits;
    int64_t rows, task_rows;
    row_start *starts;
    void (*visit)(const struct marching *work, int64_t row);
    vh_surface surface;
} marching;

/* These are 64 cubes along x. Each of the four rows gives their corners at x and at x + 1. */
typedef struct cube_word {
    uint64_t near[4], far[4];
    uint64_t crossed; /* the cubes that the surface passes through */
} cube_word;

static inline int64_t touched_row(const marching *work, int64_t row, int which) {
    return row + (which & 1) + (which >> 1) * work->bits.ny;
}

static inline cube_word cubes_at(const marching *work, int64_t row, int64_t word) {
    const int64_t row_words = work->bits.row_words;
    cube_word cubes;
    uint64_t any = 0, all = UINT64_MAX;
    for (int which = 0; which < 4; which++) {
        const uint64_t *words = work->bits.words + touched_row(work, row, which) * row_words + word;
        cubes.near[which] = words[0];
        cubes.far[which] = words[0] >> 1 | (word + 1 < row_words ? words[1] << 63 : 0);
        any |= cubes.near[which] | cubes.far[which];
        all &= cubes.near[which] & cubes.far[which];
    }
    cubes.crossed = any & ~all;
    return cubes;
}

static inline unsigned case_at(const cube_word *cubes, int bit) {
    unsigned corners = 0;
    for (int which = 0; which < 4; which++)
        corners |= (unsigned)((cubes->near[which] >> bit & 1) | (cubes->far[which] >> bit & 1) << 1)
                   << 2 * which;
    return corners;
}

static void count_vertices(const marching *work, int64_t row) {
    int64_t *counts = work->starts[row].vertices;
    for (int64_t word = 0; word < work->bits.row_words; word++) {
        const cube_word cubes = cubes_at(work, row, word);
        if (!cubes.crossed)
            continue;
        counts[0] += VH_POPCOUNT(cubes.near[0] ^ cubes.far[0]);
        counts[1] += VH_POPCOUNT(cubes.near[0] ^ cubes.near[1]);
        counts[2] += VH_POPCOUNT(cubes.near[0] ^ cubes.near[2]);
    }
}

static void count_triangles(const marching *work, int64_t row) {
    int64_t count = 0;
    for (int64_t word = 0; word < work->bits.row_words; word++) {
        const cube_word cubes = cubes_at(work, row, word);
        for (uint64_t left = cubes.crossed; left; left &= left - 1)
            count += vh_cube_cases[case_at(&cubes, VH_LOWEST_BIT(left))].triangles;
    }
    work->starts[row].triangles = count;
}

static inline uint32_t differ(unsigned corners, int a, int b) {
    return (corners >> a ^ corners >> b) & 1;
}

static inline void put_vertex(const marching *work, uint32_t vertex, const float corner[3],
                              int axis) {
    float *position = work->surface.vertices[vertex];
    memcpy(position, corner, sizeof *work->surface.vertices);
    position[axis] += 0.5F;
}

/* A row's crossed edges along one axis are numbered in order, so a walk through the crossed cubes
 * knows their vertices by counting. `edges` has the vertex that each edge of the cube would have.
 */
static void fill_row(const marching *work, int64_t row) {
    uint32_t edges[12];
    for (int which = 0; which < 4; which++)
        edges[which] = (uint32_t)work->starts[touched_row(work, row, which)].vertices[0];
    edges[4] = (uint32_t)work->starts[row].vertices[1];
    edges[6] = (uint32_t)work->starts[touched_row(work, row, 2)].vertices[1];
    edges[8] = (uint32_t)work->starts[row].vertices[2];
    edges[10] = (uint32_t)work->starts[touched_row(work, row, 1)].vertices[2];
    uint32_t(*triangle)[3] = work->surface.triangles + work->starts[row].triangles;
    const int64_t y = row % work->bits.ny, z = row / work->bits.ny;

    for (int64_t word = 0; word < work->bits.row_words; word++) {
        const cube_word cubes = cubes_at(work, row, word);
        for (uint64_t left = cubes.crossed; left; left &= left - 1) {
            const int bit = VH_LOWEST_BIT(left);
            const unsigned corners = case_at(&cubes, bit);
            const float first[3] = {(float)(64 * word + bit), (float)y, (float)z};
            for (int axis = 0; axis < 3; axis++)
                if (differ(corners, 0, 1 << axis))
                    put_vertex(work, edges[axis << 2], first, axis);
            edges[5] = edges[4] + differ(corners, 0, 2);
            edges[7] = edges[6] + differ(corners, 4, 6);
            edges[9] = edges[8] + differ(corners, 0, 4);
            edges[11] = edges[10] + differ(corners, 2, 6);
            const vh_cube_case *found = &vh_cube_cases[corners];
            for (int index = 0; index < found->triangles; index++, triangle++)
                for (int corner = 0; corner < 3; corner++)
                    (*triangle)[corner] = edges[found->edges[index][corner]];
            for (int which = 0; which < 4; which++) {
                edges[which] += differ(corners, 2 * which, 2 * which + 1);
                edges[4 + 2 * which] = edges[5 + 2 * which];
            }
        }
    }
}

/* The last rows along y and z begin no cubes. */
static void visit_rows(void *shared, int64_t task, int worker) {
    const marching *work = shared;
    const int64_t end = vh_min((task + 1) * work->task_rows, work->rows - work->bits.ny);
    for (int64_t row = task * work->task_rows; row < end; row++)
        if ((row + 1) % work->bits.ny != 0)
            work->visit(work, row);
}

static vh_status for_rows(vh_context *context, marching *work,
                          void (*visit)(const marching *work, int64_t row)) {
    work->visit = visit;
    return vh_parallel(context, vh_divide_up(work->rows, work->task_rows), visit_rows, work);
}

/* Replaces a count by the total before it. */
static void accumulate(int64_t *count, int64_t *total) {
    const int64_t before = *total;
    *total += *count;
    *count = before;
}

static vh_status check_size(vh_context *context, const vh_mesh_format *format, int64_t triangles,
                            double bytes) {
    static const char remedy[] = "remove noise with `median` or `keep`, `crop` the mask, or "
                                 "`resample` it to larger voxels";
    if (triangles > format->most_triangles)
        return vh_fail(context, VH_ERROR_DATA,
                       "the surface has at least %" PRId64 " triangles, and %s holds only %" PRId64
                       "; %s",
                       triangles, format->name, format->most_triangles, remedy);
    /* Linux grants more memory than a control group may use, and then kills the process. */
    if (bytes >= LEAST_CHECKED_BYTES && bytes > vh_memory_limit())
        return vh_fail(context, VH_ERROR_MEMORY,
                       "out of memory: the surface has %" PRId64 " triangles and would take %.1f "
                       "GiB, but this process may use %.1f GiB; %s",
                       triangles, bytes / 0x1p30, vh_memory_limit() / 0x1p30, remedy);
    return VH_OK;
}

vh_status vh_march_cubes(vh_context *context, const vh_bits *bits, const vh_mesh_format *format,
                         int extra_bytes, vh_surface *surface) {
    marching work = {.bits = *bits,
                     .rows = bits->ny * bits->nz,
                     .task_rows = vh_divide_up(TASK_WORDS, bits->row_words)};
    vh_surface *made = &work.surface;
    VH_TRY(vh_scratch_zeros(context, work.rows * sizeof *work.starts, &work.starts));

    VH_TRY(for_rows(context, &work, count_vertices));
    for (int64_t row = 0; row < work.rows; row++)
        for (int axis = 0; axis < 3; axis++)
            accumulate(&work.starts[row].vertices[axis], &made->vertex_count);
    /* A vertex has a triangle in each of its four cubes, which refuses most large surfaces soon. */
    VH_TRY(check_size(context, format, made->vertex_count * 4 / 3, 0));

    VH_TRY(for_rows(context, &work, count_triangles));
    for (int64_t row = 0; row < work.rows; row++)
        accumulate(&work.starts[row].triangles, &made->triangle_count);
    const size_t vertex_bytes = made->vertex_count * sizeof *made->vertices;
    const size_t triangle_bytes = made->triangle_count * sizeof *made->triangles;
    VH_TRY(check_size(context, format, made->triangle_count,
                      (double)(vertex_bytes + triangle_bytes) +
                          (double)extra_bytes * (double)made->triangle_count));

    VH_TRY(vh_scratch(context, VH_MEMORY_HOST, vertex_bytes, &made->vertices));
    VH_TRY(vh_scratch(context, VH_MEMORY_HOST, triangle_bytes, &made->triangles));
    VH_TRY(for_rows(context, &work, fill_row));
    *surface = *made;
    return VH_OK;
}
