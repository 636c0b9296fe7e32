#include "steps/common/ranks.h"

#include "core/gpu.h"

vh_status vh_job_ranks(const vh_job *job, const vh_bits *within, vh_value_range range,
                       vh_ranks *ranks) {
    *ranks = (vh_ranks){.job = job, .count = (int64_t)range.finite_count};
    return vh_type_size(job->in.type) < 4
               ? vh_job_histogram_over(job, within, range, &ranks->histogram)
               : vh_job_sort(job, within, ranks->count, &ranks->sorted);
}

static vh_status read_sorted(const vh_ranks *ranks, int64_t rank, double *value) {
    union {
        int32_t whole;
        float real;
    } voxel;
    const char *from = (const char *)ranks->sorted.data + rank * sizeof voxel;
    if (ranks->job->backend->memory == VH_MEMORY_CUDA)
        VH_TRY(vh_gpu_copy(ranks->job->context, &voxel, from, sizeof voxel));
    else
        memcpy(&voxel, from, sizeof voxel);
    *value = ranks->sorted.type == VH_FLOAT32 ? (double)voxel.real : (double)voxel.whole;
    return VH_OK;
}

vh_status vh_value_of_rank(const vh_ranks *ranks, int64_t rank, double *value) {
    if (ranks->histogram.bin_count == 0)
        return read_sorted(ranks, rank, value);
    const vh_histogram *histogram = &ranks->histogram;
    int64_t bin = 0;
    for (uint64_t passed = histogram->counts[0]; passed <= (uint64_t)rank;)
        passed += histogram->counts[++bin];
    *value = histogram->levels[bin];
    return VH_OK;
}

vh_status vh_count_up_to(const vh_ranks *ranks, double value, int64_t *count) {
    const vh_histogram *histogram = &ranks->histogram;
    *count = 0;
    for (int64_t bin = 0; bin < histogram->bin_count && histogram->levels[bin] <= value; bin++)
        *count += (int64_t)histogram->counts[bin];
    for (int64_t end = histogram->bin_count == 0 ? ranks->count : 0; *count < end;) {
        const int64_t middle = *count + (end - *count) / 2;
        double found;
        VH_TRY(read_sorted(ranks, middle, &found));
        if (found <= value)
            *count = middle + 1;
        else
            end = middle;
    }
    return VH_OK;
}

vh_status vh_count_below(const vh_ranks *ranks, double value, int64_t *count) {
    return vh_count_up_to(ranks, nextafter(value, -INFINITY), count);
}
