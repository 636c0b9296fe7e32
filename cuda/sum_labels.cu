// Totals for each label (kernels/sums.h).
#include "totals.cuh"

namespace vh {
namespace {

constexpr int THREADS = 128, WALK_ROWS = 128, BATCH_ROWS = 8;
// Atomics on one address take turns, so few labels get several copies of their totals.
constexpr int64_t MOST_COPIES = 64, COPIED_TOTALS = 1 << 13;

__device__ void add_to_label(vh_label_sums *total, const vh_label_sums &part) {
    if (part.count == 0)
        return;
    add_to_total(&total->values, part.values);
    add_count(&total->count, part.count);
    if (part.matching)
        add_count(&total->matching, part.matching);
    for (int axis = 0; axis < 3; axis++) {
        add_count(&total->position_sums[axis], part.position_sums[axis]);
        // A stale bound is only looser than the true one.
        if (part.first[axis] < total->first[axis])
            atomicMin(reinterpret_cast<long long *>(&total->first[axis]), part.first[axis]);
        if (part.last[axis] > total->last[axis])
            atomicMax(reinterpret_cast<long long *>(&total->last[axis]), part.last[axis]);
    }
}

// These are the voxels of one label that a thread has met since its label last changed.
struct Column {
    vh_sums values = VH_EMPTY_SUMS;
    int count = 0, matching = 0;
    int row_sum = 0, first_row = 0, last_row = 0; // within the walk

    __device__ void add_to(vh_label_sums *total, int64_t x, int64_t first_y, int64_t z) const {
        const uint64_t voxels = count;
        add_to_label(total, {values,
                             voxels,
                             static_cast<uint64_t>(matching),
                             {voxels * x, voxels * first_y + row_sum, voxels * z},
                             {x, first_y + first_row, z},
                             {x, first_y + last_row, z}});
    }
};

/* A thread walks along y, with lanes along x, and adds to the totals only when its label changes.
 * It loads a batch of rows at once, to have several loads under way. */
template <typename Label, typename T>
__global__ void __launch_bounds__(THREADS)
    sum_labels_kernel(const vh_label_query query, const int64_t walks, const int copies,
                      vh_label_sums *totals) {
    const int64_t nx = query.labels.nx, walk = vh_quotient(thread_index(), nx),
                  z = vh_quotient(walk, walks);
    const int64_t x = thread_index() - walk * nx, first_y = (walk - z * walks) * WALK_ROWS;
    const int rows = z < query.labels.nz ? min(int64_t{WALK_ROWS}, query.labels.ny - first_y) : 0;
    const int64_t start = (z * query.labels.ny + first_y) * nx + x;
    const Label *labels = static_cast<const Label *>(query.labels.data) + start;
    const T *values =
        query.values.data ? static_cast<const T *>(query.values.data) + start : nullptr;
    totals += thread_index() / WARP % copies * query.count;
    Column own;
    int64_t entry = 0;
    int32_t current = 0;
    vh_scale scale = {};
    for (int first = 0; first < rows; first += BATCH_ROWS) {
        int32_t batch[BATCH_ROWS], keys[BATCH_ROWS];
#pragma unroll
        for (int at = 0; at < BATCH_ROWS; at++)
            batch[at] = first + at < rows ? __ldg(labels + (first + at) * nx) : 0;
#pragma unroll
        for (int at = 0; at < BATCH_ROWS; at++)
            keys[at] = values && batch[at] ? VH_KEY(T, __ldg(values + (first + at) * nx)) : 0;
#pragma unroll
        for (int at = 0; at < BATCH_ROWS; at++) {
            if (!batch[at])
                continue;
            if (batch[at] != current) {
                own.add_to(&totals[entry], x, first_y, z);
                own = Column();
                own.first_row = first + at;
                entry = vh_label_index(&query, current = batch[at]);
                if (VH_IS_FLOAT(T))
                    scale = query.scales[entry];
            }
            own.count++;
            own.row_sum += own.last_row = first + at;
            if (values) {
                own.matching += keys[at] == current;
                vh_sums_add(&own.values, keys[at], VH_IS_FLOAT(T), scale);
            }
        }
    }
    own.add_to(&totals[entry], x, first_y, z);
}

__global__ void clear_totals_kernel(vh_label_sums *totals, const int64_t count) {
    if (thread_index() < count)
        totals[thread_index()] = VH_EMPTY_LABEL_SUMS;
}

// All other copies are added to the first.
__global__ void join_copies_kernel(vh_label_sums *totals, const int64_t count, const int64_t all) {
    if (count + thread_index() < all)
        add_to_label(&totals[thread_index() % count], totals[count + thread_index()]);
}

template <typename Label>
vh_status sum_as(vh_context *context, const vh_label_query &query, int copies,
                 vh_label_sums *totals) {
    const int64_t walks = vh_divide_up(query.labels.ny, WALK_ROWS);
    const Grid grid = covering(query.labels.nx * walks * query.labels.nz, THREADS);
    VH_FOR_TYPE(
        query.values.data ? query.values.type : VH_UINT8, T,
        return launch(context, sum_labels_kernel<Label, T>, grid, query, walks, copies, totals));
}

} // namespace

vh_status sum_labels(vh_context *context, const vh_label_query *query, vh_label_sums *label_sums) {
    const int64_t count = query->count;
    const int copies = static_cast<int>(vh_min(MOST_COPIES, vh_divide_up(COPIED_TOTALS, count)));
    int32_t *ids;
    vh_scale *scales = nullptr;
    vh_label_sums *totals;
    VH_TRY(upload(context, query->ids, count, &ids));
    if (query->values.data && query->values.type == VH_FLOAT32)
        VH_TRY(upload(context, query->scales, count, &scales));
    VH_TRY(scratch(context, count * copies, &totals));
    VH_TRY(launch(context, clear_totals_kernel, covering(count * copies), totals, count * copies));
    const vh_label_query on_gpu = {query->labels, query->values, ids, scales, count};
    VH_FOR_LABEL_TYPE(query->labels.type, Label,
                      VH_TRY(sum_as<Label>(context, on_gpu, copies, totals)));
    VH_TRY(launch(context, join_copies_kernel, covering(count * (copies - 1)), totals, count,
                  count * copies));
    return download(context, totals, count, label_sums);
}

} // namespace vh
