/* Thinning (kernels/thinning.h): threads share the list of each pass's bricks. */
#include "cpu/kernels.h"
#include "kernels/thinning.h"

enum { MARK_TASK_BRICKS = 32, PEEL_TASK_BRICKS = 128, SCANNED_BRICKS = 64 };

typedef struct thin_pass {
    vh_thinning_work work;
    int64_t listed;
    int subfield;
} thin_pass;

static void start_bricks(void *shared, int64_t first, int64_t end, int worker) {
    const vh_thinning_work work = *(const vh_thinning_work *)shared;
    for (int64_t brick = first; brick < end; brick++) {
        vh_start_brick(&work, brick);
        for (int subfield = 0; subfield < VH_SUBFIELDS; subfield++)
            vh_start_word(&work, VH_SUBFIELDS * brick + subfield);
    }
}

static void write_bricks(void *shared, int64_t first, int64_t end, int worker) {
    const vh_thinning_work work = *(const vh_thinning_work *)shared;
    for (int64_t brick = first; brick < end; brick++)
        vh_write_brick(&work.bricks, &work.given.bits, brick);
}

static void mark_bricks(void *shared, int64_t task, int worker) {
    const thin_pass pass = *(const thin_pass *)shared;
    const int64_t end = vh_min((task + 1) * MARK_TASK_BRICKS, pass.listed);
    for (int64_t listed = task * MARK_TASK_BRICKS; listed < end; listed++) {
        for (int subfield = 0; subfield < VH_SUBFIELDS; subfield++)
            vh_mark_word(&pass.work, listed, subfield);
    }
}

static void peel_bricks(void *shared, int64_t task, int worker) {
    const thin_pass pass = *(const thin_pass *)shared;
    const int64_t end = vh_min((task + 1) * PEEL_TASK_BRICKS, pass.listed);
    for (int64_t listed = task * PEEL_TASK_BRICKS; listed < end; listed++)
        vh_peel_word(&pass.work, listed, pass.subfield);
}

/* Lists the bricks that are due, and returns whether any is, now or later. */
static bool list_bricks(thin_pass *pass) {
    const vh_thinning_work work = pass->work;
    int64_t listed = 0;
    bool goes_on = false;
    for (int64_t first = 0; first < work.bricks.count; first += SCANNED_BRICKS) {
        const int64_t end = vh_min(first + SCANNED_BRICKS, work.bricks.count);
        uint32_t earliest = VH_NEVER_DUE;
        for (int64_t brick = first; brick < end; brick++)
            earliest = work.due[brick] < earliest ? work.due[brick] : earliest;
        goes_on |= earliest != VH_NEVER_DUE;
        for (int64_t brick = first; earliest <= work.pass && brick < end; brick++)
            if (work.due[brick] <= work.pass) {
                work.due[brick] = VH_NEVER_DUE;
                work.list[listed++] = (uint32_t)brick;
            }
    }
    pass->listed = listed;
    return goes_on;
}

/* The number of passes is not known ahead, so they report no progress, but can be cancelled. */
static vh_status for_listed(vh_context *context, thin_pass *pass, int task_bricks, vh_task_fn run) {
    return vh_parallel_part(context, 0, 0, vh_divide_up(pass->listed, task_bricks), run, pass);
}

static vh_status run_pass(vh_context *context, thin_pass *pass) {
    VH_TRY(for_listed(context, pass, MARK_TASK_BRICKS, mark_bricks));
    for (int turn = 0; turn < VH_SUBFIELDS; turn++) {
        pass->subfield = pass->work.given.subfields[turn];
        VH_TRY(for_listed(context, pass, PEEL_TASK_BRICKS, peel_bricks));
    }
    return VH_OK;
}

vh_status VH_CPU(thin)(vh_context *context, const vh_thinning *thinning) {
    thin_pass pass;
    VH_TRY(vh_start_thinning(context, VH_MEMORY_HOST, thinning, &pass.work));
    const int64_t count = pass.work.bricks.count, voxels = (int64_t)64 * VH_SUBFIELDS;
    VH_TRY(VH_CPU(for_rows)(context, voxels, count, start_bricks, &pass.work));
    for (; list_bricks(&pass); pass.work.pass++)
        if (pass.listed > 0)
            VH_TRY(run_pass(context, &pass));
    return VH_CPU(for_rows)(context, voxels, count, write_bricks, &pass.work);
}
