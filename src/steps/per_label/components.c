#include "steps/per_label/components.h"

#include "core/memory.h"

#include <inttypes.h>

vh_status vh_find_label_runs(const vh_job *job, const vh_label_map *map, vh_label_runs *runs) {
    vh_context *context = job->context;
    *runs = (vh_label_runs){.volume = map->labels};
    vh_bits starts;
    VH_TRY(vh_scratch_bits(context, job->backend->memory, &map->labels, &starts));
    VH_TRY(job->backend->select_changes(context, &map->labels, 0, &starts));
    VH_TRY(job->backend->rank_bits(context, &starts, &runs->starts));
    VH_TRY(vh_check_run_count(context, runs->starts.count));
    const size_t bytes = runs->starts.count * sizeof(uint32_t);
    VH_TRY(vh_scratch(context, job->backend->memory, bytes, &runs->labels));
    VH_TRY(vh_scratch(context, job->backend->memory, bytes, &runs->numbers));
    return VH_FOR_ITEMS(job, read_runs, runs, vh_bits_word_count(&starts));
}

vh_status vh_number_label_components(const vh_job *job, vh_connectivity connectivity, bool measures,
                                     vh_label_runs *runs) {
    const int64_t words = vh_bits_word_count(&runs->starts.bits), count = runs->starts.count;
    runs->connectivity = connectivity;
    VH_TRY(VH_FOR_ITEMS(job, unite_runs, runs, words));
    VH_TRY(VH_FOR_ITEMS(job, flatten_runs, runs, count));
    const vh_volume row = {.nx = count, .ny = 1, .nz = 1};
    VH_TRY(vh_scratch_bits(job->context, job->backend->memory, &row, &runs->roots.bits));
    VH_TRY(VH_FOR_ITEMS(job, mark_roots, runs, runs->roots.bits.row_words));
    VH_TRY(job->backend->rank_bits(job->context, &runs->roots.bits, &runs->roots));
    if (measures)
        VH_TRY(vh_scratch(job->context, job->backend->memory,
                          runs->roots.count * sizeof *runs->components, &runs->components));
    VH_TRY(VH_FOR_ITEMS(job, number_runs, runs, count));
    return measures ? VH_FOR_ITEMS(job, measure_components, runs, words) : VH_OK;
}

vh_status vh_report_components(vh_context *context, int64_t count) {
    if (count > INT32_MAX)
        return vh_fail(
            context, VH_ERROR_DATA,
            "%" PRId64 " components are more than int32 can number; filter the image first", count);
    vh_report_add(context, "components", (double)count);
    return VH_OK;
}

vh_status vh_write_label_components(const vh_job *job, const vh_label_map *map,
                                    vh_connectivity connectivity) {
    /* The threads of a warp must write close together. */
    vh_component_numbers work = {.out = job->out.data,
                                 .part_bits = job->backend->memory == VH_MEMORY_CUDA ? 4 : 0};
    VH_TRY(vh_find_label_runs(job, map, &work.runs));
    VH_TRY(vh_number_label_components(job, connectivity, false, &work.runs));
    VH_TRY(vh_report_components(job->context, work.runs.roots.count));
    return VH_FOR_ITEMS(job, write_numbers, &work,
                        vh_bits_word_count(&work.runs.starts.bits) << work.part_bits);
}

static vh_status rank_components(const vh_job *job, int32_t greatest, vh_label_filter *filter) {
    const int64_t count = filter->runs.roots.count;
    const int low = filter->index_bits = vh_bits_to_hold(count);
    const int size_bits = vh_bits_to_hold(vh_voxel_count(&job->in));
    if (low + size_bits > 64)
        return vh_fail(job->context, VH_ERROR_DATA,
                       "the labels have too many components to rank; remove the small ones first, "
                       "with `keep --min-volume V --per-label`");
    VH_TRY(vh_scratch(job->context, job->backend->memory, count * sizeof(uint64_t), &filter->keys));
    VH_TRY(VH_FOR_ITEMS(job, key_by_size, filter, count));
    VH_TRY(job->backend->sort_keys(job->context, filter->keys, count, low, low + size_bits));
    VH_TRY(VH_FOR_ITEMS(job, key_by_label, filter, count));
    return job->backend->sort_keys(job->context, filter->keys, count, low,
                                   low + vh_bits_to_hold(greatest));
}

vh_status vh_keep_per_label(const vh_job *job, vh_connectivity connectivity,
                            vh_label_filter filter) {
    vh_label_map map;
    VH_TRY(vh_job_label_map(job, &map));
    VH_TRY(vh_find_label_runs(job, &map, &filter.runs));
    VH_TRY(vh_number_label_components(job, connectivity, true, &filter.runs));
    const int64_t count = filter.runs.roots.count;
    uint64_t totals[2];
    VH_TRY(vh_job_counters(job, VH_COUNT(totals), &filter.totals));
    VH_TRY(vh_scratch(job->context, job->backend->memory, count, &filter.is_kept));
    filter.out = job->out;
    if (filter.largest)
        VH_TRY(rank_components(job, map.greatest, &filter));
    VH_TRY(VH_FOR_ITEMS(job, choose_components, &filter, count));
    VH_TRY(VH_FOR_ITEMS(job, mark_dropped, &filter, filter.runs.starts.count));
    VH_TRY(vh_copy_labels(job, &map, NULL));
    VH_TRY(VH_FOR_ITEMS(job, erase_dropped, &filter, vh_bits_word_count(&filter.runs.starts.bits)));
    VH_TRY(vh_memory_copy(job->context, totals, VH_MEMORY_HOST, filter.totals, job->backend->memory,
                          sizeof totals));
    vh_report_add(job->context, "voxels", (double)totals[0]);
    vh_report_add(job->context, "components", (double)totals[1]);
    return VH_OK;
}
