/* Thinning (kernels/thinning.h), with a thread for each word of the bricks that are due. The length
 * of their list stays on the GPU, so the host waits only once for several passes. */
#include "kernels/thinning.h"
#include "launch.cuh"

namespace vh {
namespace {

constexpr int THREADS = 128;
constexpr int BLOCKS_PER_MULTIPROCESSOR = 4;
constexpr int PASSES_PER_WAIT = 8;

struct Pass {
    unsigned listed;
    unsigned goes_on; /* a brick is due, in this pass or a later one */
};

__global__ void start_kernel(const __grid_constant__ vh_thinning_work work) {
    if (thread_index() < work.bricks.count)
        vh_start_brick(&work, thread_index());
}

__global__ void level_kernel(const __grid_constant__ vh_thinning_work work) {
    if (thread_index() < work.bricks.count * VH_SUBFIELDS)
        vh_start_word(&work, thread_index());
}

__global__ void list_kernel(const __grid_constant__ vh_thinning_work work, Pass *pass) {
    const int64_t brick = thread_index();
    const uint32_t due = brick < work.bricks.count ? work.due[brick] : VH_NEVER_DUE;
    if (__syncthreads_or(due != VH_NEVER_DUE) && threadIdx.x == 0)
        pass->goes_on = 1;
    if (due > work.pass)
        return;
    work.due[brick] = VH_NEVER_DUE;
    work.list[atomicAdd(&pass->listed, 1U)] = static_cast<uint32_t>(brick);
}

__global__ void __launch_bounds__(THREADS)
    mark_kernel(const __grid_constant__ vh_thinning_work work, const Pass *pass) {
    const int64_t words = int64_t{pass->listed} * VH_SUBFIELDS;
    for (int64_t word = thread_index(); word < words; word += thread_count())
        vh_mark_word(&work, word / VH_SUBFIELDS, static_cast<int>(word % VH_SUBFIELDS));
}

__global__ void __launch_bounds__(THREADS)
    peel_kernel(const __grid_constant__ vh_thinning_work work, const Pass *pass, int subfield) {
    const int64_t count = pass->listed;
    for (int64_t listed = thread_index(); listed < count; listed += thread_count())
        vh_peel_word(&work, listed, subfield);
}

__global__ void write_kernel(const __grid_constant__ vh_thinning_work work) {
    if (thread_index() < work.bricks.count)
        vh_write_brick(&work.bricks, &work.given.bits, thread_index());
}

/* Most lists are short, and then a small grid ends sooner. */
Grid striding(const vh_context *context, int64_t most) {
    return {vh_min(vh_divide_up(most, THREADS),
                   int64_t{context->multiprocessors} * BLOCKS_PER_MULTIPROCESSOR),
            THREADS};
}

vh_status run_pass(vh_context *context, const vh_thinning_work &work, Pass *pass) {
    const int64_t count = work.bricks.count;
    VH_TRY(launch(context, list_kernel, covering(count), work, pass));
    VH_TRY(launch(context, mark_kernel, striding(context, count * VH_SUBFIELDS), work, pass));
    for (const int subfield : work.given.subfields)
        VH_TRY(launch(context, peel_kernel, striding(context, count), work, pass, subfield));
    return VH_OK;
}

} // namespace

vh_status thin(vh_context *context, const vh_thinning *thinning) {
    vh_thinning_work work;
    Pass *passes;
    VH_TRY(vh_start_thinning(context, VH_MEMORY_CUDA, thinning, &work));
    VH_TRY(scratch(context, PASSES_PER_WAIT, &passes));
    VH_TRY(launch(context, start_kernel, covering(work.bricks.count), work));
    VH_TRY(launch(context, level_kernel, covering(work.bricks.count * VH_SUBFIELDS), work));
    for (Pass last = {0, 1}; last.goes_on;) {
        VH_TRY(vh_progress(context, 0));
        VH_TRY(clear(context, passes, PASSES_PER_WAIT));
        for (int index = 0; index < PASSES_PER_WAIT; index++, work.pass++)
            VH_TRY(run_pass(context, work, passes + index));
        VH_TRY(download(context, passes + PASSES_PER_WAIT - 1, 1, &last));
    }
    return launch(context, write_kernel, covering(work.bricks.count), work);
}

} // namespace vh
