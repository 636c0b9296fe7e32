/* An external merge sort, for more voxels than the GPU holds. The first pass sorts each slab into a
 * run. The second takes the lowest remaining keys of all runs, as many as fit, and sorts those. */
#include "core/memory.h"
#include "gpu_slabs/pass.h"
#include "gpu_slabs/primitives.h"

#include <stdlib.h>

/* What is left of one slab's sorted voxels. */
typedef struct sorted_run {
    int64_t first, end;
} sorted_run;

typedef struct sort_work {
    vh_volume keys;
    sorted_run *runs;
    int64_t run_count, longest_run;
} sort_work;

/* Sorts voxels that are on the GPU into `to`, on the host. */
static vh_status sort_and_download(vh_context *context, const vh_volume *in, const vh_bits *within,
                                   int64_t count, void *to) {
    vh_volume sorted;
    VH_TRY(vh_scratch_volume(context, VH_MEMORY_CUDA, &(vh_volume){.nx = count, .ny = 1, .nz = 1},
                             in->type, &sorted));
    VH_TRY(vh_backend_cuda()->sort(context, in, within, &sorted));
    return vh_slabs_download(context, to, sorted.data, vh_volume_bytes(&sorted));
}

static vh_status sort_slab(vh_context *context, const vh_slab *slab, void *shared) {
    sort_work *work = shared;
    if (slab->is_first)
        work->run_count = work->longest_run = 0;
    const vh_volume in = vh_volume_in(&slab->in);
    const vh_bits *within = VH_AS_BITS(slab->other);
    vh_value_range range;
    VH_TRY(vh_backend_cuda()->value_range(context, &in, within, &range));
    const int64_t count = (int64_t)range.finite_count;
    if (count == 0)
        return VH_OK;
    sorted_run *runs = reallocarray(work->runs, work->run_count + 1, sizeof *runs);
    if (!runs)
        return vh_fail_memory(context);
    work->runs = runs;
    const int64_t first = work->run_count ? runs[work->run_count - 1].end : 0;
    runs[work->run_count++] = (sorted_run){first, first + count};
    VH_RAISE_TO(work->longest_run, count);
    return sort_and_download(context, &in, within, count, (int32_t *)work->keys.data + first);
}

static int64_t count_below(const sort_work *work, sorted_run among, int64_t key) {
    int64_t low = among.first;
    for (int64_t high = among.end; low < high;) {
        const int64_t middle = (low + high) / 2;
        if (vh_key_at(&work->keys, middle) < key)
            low = middle + 1;
        else
            high = middle;
    }
    return low - among.first;
}

/* The greatest key with fewer than `count` of the remaining voxels below it. */
static int64_t find_last_key(const sort_work *work, int64_t count) {
    int64_t key = INT32_MIN;
    for (int64_t stride = INT64_C(1) << 31; stride > 0; stride /= 2) {
        int64_t below = 0;
        for (int64_t index = 0; index < work->run_count && below < count; index++)
            below += count_below(work, work->runs[index], key + stride);
        key += below < count ? stride : 0;
    }
    return key;
}

/* Moves the lowest `count` voxels out of the runs: all below the last key, then some equal to
 * it. */
static void take_lowest(const sort_work *work, int64_t count, int32_t *to) {
    const int64_t last = find_last_key(work, count);
    for (int64_t key = last; key <= last + 1; key++) {
        for (sorted_run *from = work->runs; from < work->runs + work->run_count; from++) {
            const int64_t taken = vh_min(count, count_below(work, *from, key));
            memcpy(to, (const int32_t *)work->keys.data + from->first, taken * sizeof *to);
            from->first += taken;
            to += taken;
            count -= taken;
        }
    }
}

/* A batch is no larger than the longest run, so it fits wherever the first pass did. */
static vh_status merge_runs(vh_context *context, const sort_work *work, const vh_volume *out) {
    const int64_t total = vh_voxel_count(out);
    const vh_block *mark = context->scratch;
    for (int64_t done = 0; done < total; done += work->longest_run) {
        VH_TRY(vh_progress(context, (double)done / (double)total));
        int32_t *voxels = (int32_t *)out->data + done;
        vh_volume batch = {NULL, out->type, vh_min(work->longest_run, total - done), 1, 1};
        take_lowest(work, batch.nx, voxels);
        if (work->run_count == 1)
            break;
        VH_TRY(vh_slabs_upload(context, voxels, vh_volume_bytes(&batch), &batch.data));
        VH_TRY(sort_and_download(context, &batch, NULL, batch.nx, voxels));
        vh_scratch_release(context, mark);
    }
    return VH_OK;
}

vh_status vh_slabs_sort(vh_context *context, const vh_volume *in, const vh_bits *within,
                        const vh_volume *out) {
    const vh_block *mark = context->scratch;
    sort_work work = {0};
    VH_TRY(vh_scratch_volume(context, VH_MEMORY_HOST, out, out->type, &work.keys));
    vh_status status = vh_pass_run(context, &(vh_pass){.in = vh_array_of_volume(in),
                                                       .other = vh_array_of_bits(within),
                                                       .run = sort_slab,
                                                       .shared = &work});
    if (status == VH_OK)
        status = merge_runs(context, &work, out);
    free(work.runs);
    vh_scratch_release(context, mark);
    return status;
}

typedef struct tabulate_work {
    int32_t *values;
    uint64_t *counts;
    int64_t used;
} tabulate_work;

static vh_status tabulate_slab(vh_context *context, const vh_slab *slab, void *shared) {
    tabulate_work *work = shared;
    tabulate_work own;
    VH_TRY(vh_backend_cuda()->tabulate(context, VH_AS_VOLUME(slab->in), &own.values, &own.counts,
                                       &own.used));
    if (slab->is_first)
        work->used = 0;
    if (work->used > 0 && work->values[work->used - 1] == own.values[0])
        own.counts[0] += work->counts[--work->used];
    memcpy(work->values + work->used, own.values, own.used * sizeof *own.values);
    memcpy(work->counts + work->used, own.counts, own.used * sizeof *own.counts);
    work->used += own.used;
    return VH_OK;
}

vh_status vh_slabs_tabulate(vh_context *context, const vh_volume *sorted, int32_t **values,
                            uint64_t **counts, int64_t *distinct) {
    const vh_volume row = {sorted->data, VH_INT32, vh_voxel_count(sorted), 1, 1};
    const vh_volume earlier = {row.data, VH_INT32, row.nx - 1, 1, 1};
    const vh_volume later = {(int32_t *)row.data + 1, VH_INT32, row.nx - 1, 1, 1};
    vh_difference_sums differences;
    VH_TRY(vh_slabs_sum_differences(context, &earlier, &later, 0, &differences));
    *distinct = (int64_t)differences.differing + 1;
    VH_TRY(vh_scratch(context, VH_MEMORY_HOST, *distinct * sizeof **values, values));
    VH_TRY(vh_scratch(context, VH_MEMORY_HOST, *distinct * sizeof **counts, counts));
    return vh_pass_run(context, &(vh_pass){.in = vh_array_of_volume(&row),
                                           .run = tabulate_slab,
                                           .shared = &(tabulate_work){*values, *counts, 0}});
}
