/* Distributes rows among threads. */
#include "cpu/kernels.h"

enum { TASK_VOXELS = 1 << 17, TASK_WORDS = 1 << 16 };

typedef struct row_work {
    vh_rows_fn run;
    void *shared;
    int64_t rows;
    int64_t task_rows;
} row_work;

static int64_t task_rows(int64_t nx) {
    return vh_divide_up(TASK_VOXELS, vh_round_up(nx, 64));
}

static void run_task(void *shared, int64_t task, int worker) {
    const row_work *work = shared;
    const int64_t first = task * work->task_rows;
    work->run(work->shared, first, vh_min(first + work->task_rows, work->rows), worker);
}

static vh_status run_tasks(vh_context *context, row_work work) {
    return vh_parallel(context, vh_divide_up(work.rows, work.task_rows), run_task, &work);
}

vh_status VH_CPU(for_rows)(vh_context *context, int64_t nx, int64_t rows, vh_rows_fn run,
                           void *shared) {
    return run_tasks(context, (row_work){run, shared, rows, task_rows(nx)});
}

vh_status VH_CPU(for_bit_rows)(vh_context *context, const vh_bits *bits, int64_t passes,
                               vh_rows_fn run, void *shared) {
    const int64_t rows = vh_max(task_rows(bits->nx), TASK_WORDS / (bits->row_words * passes));
    return run_tasks(context, (row_work){run, shared, bits->ny * bits->nz, rows});
}

int VH_CPU(row_workers)(const vh_context *context, int64_t nx, int64_t rows) {
    return vh_workers(context, vh_divide_up(rows, task_rows(nx)));
}

/* Here a row is 64 bytes. */
static void clear_rows(void *shared, int64_t first, int64_t end, int worker) {
    memset((char *)shared + first * 64, 0, (end - first) * 64);
}

vh_status VH_CPU(clear)(vh_context *context, void *data, size_t bytes) {
    memset((char *)data + bytes / 64 * 64, 0, bytes % 64);
    return VH_CPU(for_rows)(context, 64, (int64_t)bytes / 64, clear_rows, data);
}

vh_status VH_CPU(worker_copies)(vh_context *context, int64_t workers, const void *value,
                                size_t size, void *pointer) {
    char *copies;
    VH_TRY(vh_scratch(context, VH_MEMORY_HOST, workers * size, &copies));
    for (int64_t worker = 0; worker < workers; worker++) {
        if ((worker + 1) % TASK_VOXELS == 0) /* sum_labels has a copy for each label. */
            VH_TRY(vh_progress(context, (double)worker / (double)workers));
        memcpy(copies + worker * size, value, size);
    }
    memcpy(pointer, &copies, sizeof copies);
    return VH_OK;
}
