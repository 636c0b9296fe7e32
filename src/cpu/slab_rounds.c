/* Taking slabs of rows through their work side by side, a round at a time. */
#include "cpu/kernels.h"

typedef struct slab_work {
    vh_rows_fn run;
    void *shared;
    int64_t rows, slab_rows, round_rows;
    int64_t done; /* rows of each slab */
} slab_work;

static void run_round(void *shared, int64_t slab, int worker) {
    const slab_work *work = shared;
    const int64_t first = slab * work->slab_rows + work->done;
    const int64_t end =
        vh_min(first + work->round_rows, vh_min((slab + 1) * work->slab_rows, work->rows));
    if (first < end)
        work->run(work->shared, first, end, (int)slab);
}

vh_status VH_CPU(for_slabs)(vh_context *context, int64_t rows, int64_t slab_rows,
                            int64_t round_rows, vh_rows_fn run, void *shared) {
    slab_work work = {run, shared, rows, slab_rows, round_rows, 0};
    for (; work.done < slab_rows; work.done += round_rows)
        VH_TRY(vh_parallel(context, vh_divide_up(rows, slab_rows), run_round, &work));
    return VH_OK;
}
