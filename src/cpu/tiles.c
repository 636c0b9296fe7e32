#include "cpu/tiles.h"

enum { TASKS_PER_THREAD = 8, PAGE = 4096 };

/* The tile length that covers the axis in that many tiles. */
static int64_t even_length(int64_t size, int64_t tiles, int64_t multiple) {
    return vh_round_up(vh_divide_up(size, tiles), multiple);
}

/* Halves the tile along the axis where that adds the least halo, if it can be halved at all. */
static bool halve_tile(vh_tiling *tiling, const vh_tile_hints *hints) {
    int best = -1;
    int64_t best_length = 0;
    for (int axis = 2; axis >= 0; axis--) {
        const int64_t size = tiling->size[axis], tiles = vh_divide_up(size, tiling->tile[axis]);
        const int64_t length = even_length(size, 2 * tiles, hints->multiple[axis]);
        if (length < tiling->tile[axis] &&
            (best < 0 || hints->halo[axis] * best_length < hints->halo[best] * length)) {
            best = axis;
            best_length = length;
        }
    }
    if (best >= 0)
        tiling->tile[best] = best_length;
    return best >= 0;
}

/* Estimates the time until the last thread finishes, in voxels. Half a tile is added for
 * imbalance. */
static double time_for(const vh_tiling *tiling, const vh_tile_hints *hints, int threads) {
    double time = (double)vh_divide_up(vh_tile_count(tiling), threads) + 0.5;
    for (int axis = 0; axis < 3; axis++)
        time *= (double)(tiling->tile[axis] + hints->halo[axis]);
    return time;
}

vh_tiling VH_CPU(choose_tiles)(const vh_context *context, const vh_volume *volume,
                               const vh_tile_hints *hints) {
    vh_tiling tiling = {.size = {volume->nx, volume->ny, volume->nz}};
    for (int axis = 0; axis < 3; axis++)
        tiling.tile[axis] =
            even_length(tiling.size[axis], vh_divide_up(tiling.size[axis], hints->most[axis]),
                        hints->multiple[axis]);
    const int threads = context->threads;
    const int64_t enough =
        vh_min(TASKS_PER_THREAD * (threads - 1), vh_voxel_count(volume) / hints->least_voxels);
    vh_tiling best = tiling;
    while (vh_tile_count(&tiling) < enough && halve_tile(&tiling, hints))
        if (time_for(&tiling, hints, threads) < time_for(&best, hints, threads))
            best = tiling;
    return best;
}

typedef struct tile_work {
    const vh_tiling *tiling;
    vh_tile_fn run;
    const void *shared;
    char *scratch;
    int64_t scratch_bytes;
    int64_t tasks, workers;
} tile_work;

/* Concurrent tiles lie far apart, so that threads do not wait for the same page fault. */
static void run_task(void *shared, int64_t task, int worker) {
    const tile_work *work = shared;
    const int64_t part = task % work->workers;
    const int64_t first =
        part * (work->tasks / work->workers) + vh_min(part, work->tasks % work->workers);
    const vh_tile box = vh_tile_at(work->tiling, first + task / work->workers);
    work->run(work->shared, &box, work->scratch + worker * work->scratch_bytes);
}

vh_status VH_CPU(for_tiles)(vh_context *context, const vh_tiling *tiling, size_t scratch_bytes,
                            vh_tile_fn run, const void *shared) {
    /* Whole pages, since hardware prefetchers run on to the end of a page. */
    tile_work work = {.tiling = tiling,
                      .run = run,
                      .shared = shared,
                      .scratch_bytes = vh_round_up((int64_t)scratch_bytes, PAGE),
                      .tasks = vh_tile_count(tiling)};
    work.workers = vh_workers(context, work.tasks);
    VH_TRY(vh_scratch(context, VH_MEMORY_HOST, work.workers * work.scratch_bytes, &work.scratch));
    return vh_parallel(context, work.tasks, run_task, &work);
}
