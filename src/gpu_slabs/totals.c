/* Counts and sums. All are integers or extremes, so combining the slabs' results is exact. */
#include "core/memory.h"
#include "gpu_slabs/pass.h"
#include "gpu_slabs/primitives.h"

static vh_status reduce(vh_context *context, const vh_volume *in, const vh_bits *within,
                        __typeof__(((vh_pass *)0)->run) run, void *shared) {
    return vh_pass_run(context, &(vh_pass){.in = vh_array_of_volume(in),
                                           .other = vh_array_of_bits(within),
                                           .run = run,
                                           .shared = shared});
}

static vh_status value_range_slab(vh_context *context, const vh_slab *slab, void *shared) {
    vh_value_range *total = shared, own;
    VH_TRY(vh_backend_cuda()->value_range(context, VH_AS_VOLUME(slab->in), VH_AS_BITS(slab->other),
                                          &own));
    *total = slab->is_first ? own : vh_value_range_join(*total, own);
    return VH_OK;
}

vh_status vh_slabs_value_range(vh_context *context, const vh_volume *in, const vh_bits *within,
                               vh_value_range *range) {
    return reduce(context, in, within, value_range_slab, range);
}

typedef struct histogram_work {
    const vh_bins *bins;
    uint64_t *total, *own;
} histogram_work;

static vh_status histogram_slab(vh_context *context, const vh_slab *slab, void *shared) {
    const histogram_work *work = shared;
    VH_TRY(vh_backend_cuda()->histogram(context, VH_AS_VOLUME(slab->in), VH_AS_BITS(slab->other),
                                        work->bins, slab->is_first ? work->total : work->own));
    for (int32_t bin = 0; !slab->is_first && bin < work->bins->count; bin++)
        work->total[bin] += work->own[bin];
    return VH_OK;
}

vh_status vh_slabs_histogram(vh_context *context, const vh_volume *in, const vh_bits *within,
                             const vh_bins *bins, uint64_t *counts) {
    histogram_work work = {.bins = bins};
    work.total = counts;
    VH_TRY(vh_scratch(context, VH_MEMORY_HOST, bins->count * sizeof *counts, &work.own));
    return reduce(context, in, within, histogram_slab, &work);
}

typedef struct sum_work {
    vh_scale scale;
    int32_t greatest;
    const vh_boxes *boxes; /* or NULL for a plain sum */
    vh_sums *total;
} sum_work;

static vh_status sum_slab(vh_context *context, const vh_slab *slab, void *shared) {
    const sum_work *work = shared;
    const vh_volume in = vh_volume_in(&slab->in);
    vh_sums own;
    if (work->boxes) {
        vh_boxes boxes = *work->boxes;
        boxes.centres = vh_bits_in(&slab->other);
        memcpy(boxes.origin, slab->inset, sizeof boxes.origin);
        VH_TRY(vh_backend_cuda()->sum_boxes(context, &in, &boxes, work->scale, &own));
    } else {
        VH_TRY(vh_backend_cuda()->sum(context, &in, VH_AS_BITS(slab->other), work->greatest,
                                      work->scale, &own));
    }
    if (slab->is_first)
        *work->total = own;
    else
        vh_sums_join(work->total, &own);
    return VH_OK;
}

vh_status vh_slabs_sum(vh_context *context, const vh_volume *in, const vh_bits *within,
                       int32_t greatest, vh_scale scale, vh_sums *sums) {
    return reduce(context, in, within, sum_slab, &(sum_work){scale, greatest, NULL, sums});
}

vh_status vh_slabs_sum_boxes(vh_context *context, const vh_volume *in, const vh_boxes *boxes,
                             vh_scale scale, vh_sums *sums) {
    return vh_pass_run(context,
                       &(vh_pass){.in = vh_array_of_volume(in),
                                  .other = vh_array_of_bits(&boxes->centres),
                                  .halo = {boxes->radius[0], boxes->radius[1], boxes->radius[2]},
                                  .origin = {boxes->origin[0], boxes->origin[1], boxes->origin[2]},
                                  .run = sum_slab,
                                  .shared = &(sum_work){scale, 0, boxes, sums}});
}

typedef struct label_work {
    vh_label_query query;
    vh_label_sums *total, *own;
} label_work;

static vh_status sum_labels_slab(vh_context *context, const vh_slab *slab, void *shared) {
    const label_work *work = shared;
    vh_label_query query = work->query;
    query.labels = vh_volume_in(&slab->in);
    query.values = vh_volume_in(&slab->other);
    VH_TRY(
        vh_backend_cuda()->sum_labels(context, &query, slab->is_first ? work->total : work->own));
    for (int64_t entry = 0; !slab->is_first && entry < query.count; entry++) {
        vh_label_sums *own = &work->own[entry];
        if (own->count == 0)
            continue;
        for (int axis = 0; axis < 3; axis++) {
            own->position_sums[axis] += own->count * slab->start[axis];
            own->first[axis] += slab->start[axis];
            own->last[axis] += slab->start[axis];
        }
        vh_label_sums_join(&work->total[entry], own);
    }
    return VH_OK;
}

vh_status vh_slabs_sum_labels(vh_context *context, const vh_label_query *query,
                              vh_label_sums *label_sums) {
    label_work work = {.query = *query, .total = label_sums};
    VH_TRY(vh_scratch(context, VH_MEMORY_HOST, query->count * sizeof *label_sums, &work.own));
    const size_t label_bytes = sizeof *label_sums + sizeof *query->ids + sizeof *query->scales;
    return vh_pass_run(context, &(vh_pass){.in = vh_array_of_volume(&query->labels),
                                           .other = vh_array_of_volume(&query->values),
                                           .fixed_bytes = query->count * label_bytes,
                                           .run = sum_labels_slab,
                                           .shared = &work});
}

typedef struct difference_work {
    double factor;
    vh_difference_sums *total;
} difference_work;

static vh_status sum_differences_slab(vh_context *context, const vh_slab *slab, void *shared) {
    const difference_work *work = shared;
    vh_difference_sums own;
    VH_TRY(vh_backend_cuda()->sum_differences(context, VH_AS_VOLUME(slab->in),
                                              VH_AS_VOLUME(slab->other), work->factor, &own));
    if (slab->is_first)
        *work->total = own;
    else
        vh_difference_sums_join(work->total, &own);
    return VH_OK;
}

vh_status vh_slabs_sum_differences(vh_context *context, const vh_volume *a, const vh_volume *b,
                                   double factor, vh_difference_sums *differences) {
    *differences =
        (vh_difference_sums)VH_EMPTY_DIFFERENCE_SUMS; /* There may be no voxel, and so no slab. */
    return vh_pass_run(context, &(vh_pass){.in = vh_array_of_volume(a),
                                           .other = vh_array_of_volume(b),
                                           .run = sum_differences_slab,
                                           .shared = &(difference_work){factor, differences}});
}

/* Also writes the slab's mask, if the pass has one. */
static vh_status count_slab(vh_context *context, const vh_slab *slab, void *shared) {
    const vh_bits bits = vh_bits_in(&slab->in);
    int64_t *total = shared, own;
    VH_TRY(slab->out.data ? vh_backend_cuda()->expand(context, &bits, VH_AS_VOLUME(slab->out), &own)
                          : vh_backend_cuda()->count(context, &bits, &own));
    *total = slab->is_first ? own : *total + own;
    return VH_OK;
}

vh_status vh_slabs_count(vh_context *context, const vh_bits *bits, int64_t *count) {
    return vh_pass_run(
        context, &(vh_pass){.in = vh_array_of_bits(bits), .run = count_slab, .shared = count});
}

vh_status vh_slabs_expand(vh_context *context, const vh_bits *bits, const vh_volume *out,
                          int64_t *count) {
    return vh_pass_run(context, &(vh_pass){.in = vh_array_of_bits(bits),
                                           .out = vh_array_of_volume(out),
                                           .run = count_slab,
                                           .shared = count});
}
