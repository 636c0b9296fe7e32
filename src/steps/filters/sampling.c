#include "steps/filters/sampling.h"

#include "core/geometry.h"
#include "core/memory.h"
#include "core/transfer.h"

vh_sites vh_job_sites(const vh_job *job, const vh_volume *volume) {
    vh_sites sites = {.volume = *volume};
    for (int axis = 0; axis < 3; axis++)
        sites.index_axis[axis] = vh_index_axis(&job->image->geometry, axis);
    return sites;
}

vh_status vh_job_fetch_samples(const vh_job *job, void *samples, size_t bytes, void *pointer) {
    void *fetched = samples;
    if (job->backend->memory == VH_MEMORY_CUDA) {
        VH_TRY(vh_scratch(job->context, VH_MEMORY_HOST, bytes, &fetched));
        VH_TRY(vh_transfer_result(job->context, fetched, samples, bytes));
    }
    memcpy(pointer, &fetched, sizeof fetched);
    return VH_OK;
}

/* Moves the values below the pivot to the front, and counts them. A branch on each value would be
 * mispredicted half of the time. */
static int64_t partition(float *values, int64_t count, float pivot) {
    int64_t below = 0;
    for (int64_t index = 0; index < count; index++) {
        const float value = values[index];
        values[index] = values[below];
        values[below] = value;
        below += value < pivot;
    }
    return below;
}

float vh_quantile(float *values, int64_t count, double part) {
    int64_t rank = (int64_t)(part * (double)(count - 1) + 0.5);
    for (;;) {
        const float pivot = values[count / 2];
        int64_t before = partition(values, count, pivot);
        if (rank < before) {
            count = before;
            continue;
        }
        if (before == 0) { /* The pivot is the least, so its copies are set aside. */
            before = partition(values, count, nextafterf(pivot, INFINITY));
            if (rank < before || before == 0)
                return pivot;
        }
        values += before;
        count -= before;
        rank -= before;
    }
}
