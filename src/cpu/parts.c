/* Processes parts of the rows in parallel, one round at a time. */
#include "cpu/kernels.h"

typedef struct part_work {
    vh_rows_fn run;
    void *shared;
    int64_t rows, part_rows, round_rows;
    int64_t done; /* rows of each part */
} part_work;

static void run_round(void *shared, int64_t part, int worker) {
    const part_work *work = shared;
    const int64_t first = part * work->part_rows + work->done;
    const int64_t end =
        vh_min(first + work->round_rows, vh_min((part + 1) * work->part_rows, work->rows));
    if (first < end)
        work->run(work->shared, first, end, (int)part);
}

vh_status VH_CPU(for_parts)(vh_context *context, int64_t rows, int64_t part_rows,
                            int64_t round_rows, vh_rows_fn run, void *shared) {
    part_work work = {run, shared, rows, part_rows, round_rows, 0};
    for (; work.done < part_rows; work.done += round_rows)
        VH_TRY(vh_parallel(context, vh_divide_up(rows, part_rows), run_round, &work));
    return VH_OK;
}
