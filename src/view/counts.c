#include "view/counts.h"

#include "core/memory.h"

#include <float.h>
#include <stdlib.h>

enum { FIRST_SLOTS = 512 };

typedef struct counter {
    vh_context *context;
    vh_counts *counts;
    bool has_labels;
    vh_status status;
} counter;

static double least_mark(const vh_scene *scene) {
    if (scene->marks == VH_MARKS_DIFFERENCES) /* Often every voxel differs a little. */
        return fmax(scene->largest_difference / 2, DBL_MIN);
    return scene->marks == VH_MARKS_AGREEMENT ? VH_RELABELLED : 1;
}

static vh_label_count *find_slot(const vh_counts *counts, int32_t label) {
    const uint64_t last = (uint64_t)counts->slot_count - 1;
    uint64_t slot = (uint64_t)label * UINT64_C(0x9e3779b97f4a7c15) >> 32 & last;
    while (counts->slots[slot].label != 0 && counts->slots[slot].label != label)
        slot = (slot + 1) & last;
    return &counts->slots[slot];
}

static vh_status add_slots(vh_context *context, vh_counts *counts) {
    const vh_counts before = *counts;
    const int64_t count = vh_max(FIRST_SLOTS, 2 * before.slot_count);
    VH_TRY(vh_scratch_zeros(context, count * sizeof *counts->slots, &counts->slots));
    counts->slot_count = count;
    for (int64_t slot = 0; slot < before.slot_count; slot++)
        if (before.slots[slot].label != 0)
            *find_slot(counts, before.slots[slot].label) = before.slots[slot];
    return VH_OK;
}

static vh_status count_label(vh_context *context, vh_counts *counts, int32_t label, int voxels) {
    if (2 * counts->label_count >= counts->slot_count)
        VH_TRY(add_slots(context, counts));
    vh_label_count *slot = find_slot(counts, label);
    counts->label_count += slot->label == 0;
    slot->label = label;
    slot->voxels += voxels;
    return VH_OK;
}

static void count_run(void *user, const int64_t start[3], int count, const double *marks) {
    counter *job = user;
    vh_counts *counts = job->counts;
    for (int first = 0, end = 0; first < count && job->status == VH_OK; first = end) {
        const double mark = marks[first];
        while (end < count && marks[end] == mark)
            end++;
        if (job->has_labels && mark != 0)
            job->status = count_label(job->context, counts, (int32_t)mark, end - first);
        if (mark < counts->least_mark)
            continue;
        for (int at = first; at < end; at++)
            counts->slices[0][start[0] + at]++;
        counts->slices[1][start[1]] += end - first;
        counts->slices[2][start[2]] += end - first;
        counts->marked += end - first;
    }
}

vh_status vh_count_marks(vh_context *context, const vh_scene *scene, vh_counts *counts) {
    *counts = (vh_counts){.least_mark = least_mark(scene)};
    if (scene->marks == VH_MARKS_NONE && !scene->second_row)
        return VH_OK;
    for (int axis = 0; axis < 3; axis++) {
        const size_t bytes = scene->subject->size[axis] * sizeof(int64_t);
        VH_TRY(vh_scratch_zeros(context, bytes, &counts->slices[axis]));
    }
    const bool has_labels = scene->marks == VH_MARKS_LABELS || scene->marks == VH_MARKS_AGREEMENT;
    counter job = {context, counts, has_labels, VH_OK};
    VH_TRY(vh_visit_marks(context, scene, (vh_visitor){.visit = count_run, .user = &job}));
    return job.status;
}

int64_t vh_label_voxels(const vh_counts *counts, int32_t label) {
    return counts->slots ? find_slot(counts, label)->voxels : 0;
}

static bool is_larger(vh_label_count a, vh_label_count b) {
    return a.voxels != b.voxels ? a.voxels > b.voxels : a.label < b.label;
}

static int by_label(const void *a, const void *b) {
    return ((const vh_label_count *)a)->label - ((const vh_label_count *)b)->label;
}

int vh_largest_labels(const vh_counts *counts, int most, vh_label_count *labels) {
    int count = 0;
    for (int64_t slot = 0; slot < counts->slot_count; slot++) {
        const vh_label_count next = counts->slots[slot];
        if (next.label == 0 || (count == most && !is_larger(next, labels[most - 1])))
            continue;
        count += count < most;
        int at = count - 1;
        for (; at > 0 && is_larger(next, labels[at - 1]); at--)
            labels[at] = labels[at - 1];
        labels[at] = next;
    }
    qsort(labels, count, sizeof *labels, by_label);
    return count;
}
