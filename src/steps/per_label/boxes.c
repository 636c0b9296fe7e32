/* A compact label needs only its bounding box. A label with parts far apart would make that box
 * most of the image, so its components are grouped into clusters, which each get their own box. */
#include "steps/per_label/boxes.h"

#include "core/memory.h"
#include "steps/common/label_table.h"

/* Finding and clustering components costs about as much, for each word and each run of the image,
 * as working on this many words of boxes. */
enum { CLUSTERING_WORDS = 4, LABELS_BETWEEN_REPORTS = 256 };

static double words_in(const vh_box *box) {
    return (double)vh_divide_up(vh_box_length(box, 0), 64) * (double)vh_box_length(box, 1) *
           (double)vh_box_length(box, 2);
}

static vh_status list_whole_labels(const vh_job *job, const vh_volume *labels,
                                   vh_label_boxes *boxes) {
    vh_label_table table;
    VH_TRY(vh_list_labels(job, labels, &table));
    VH_TRY(vh_sum_labels(job, NULL, &table));
    boxes->count = table.query.count;
    VH_TRY(vh_scratch(job->context, VH_MEMORY_HOST, boxes->count * sizeof *boxes->entries,
                      &boxes->entries));
    for (int64_t index = 0; index < boxes->count; index++) {
        const vh_label_sums *sums = &table.label_sums[index];
        vh_label_component *entry = &boxes->entries[index];
        *entry = (vh_label_component){.voxels = sums->count, .label = table.query.ids[index]};
        memcpy(entry->box.first, sums->first, sizeof sums->first);
        memcpy(entry->box.last, sums->last, sizeof sums->last);
    }
    return VH_OK;
}

static bool are_near(const vh_box *a, const vh_box *b, const int64_t reach[3], int axis) {
    return a->first[axis] - b->last[axis] <= reach[axis] &&
           b->first[axis] - a->last[axis] <= reach[axis];
}

static bool join_near_parts(const vh_label_component *parts, uint32_t count, const int64_t reach[3],
                            int sweep_axis, double most_tests, uint32_t *parents) {
    for (uint32_t part = 0; part < count; part++)
        parents[part] = part;
    for (uint32_t part = 0; part < count && most_tests >= 0; part++) {
        const vh_box *own = &parts[part].box;
        uint32_t later = part + 1;
        for (; later < count && are_near(own, &parts[later].box, reach, sweep_axis); later++)
            if (are_near(own, &parts[later].box, reach, 0) &&
                are_near(own, &parts[later].box, reach, 1))
                vh_unite(parents, part, later);
        most_tests -= later - part;
    }
    return most_tests >= 0;
}

/* The parts are those of one label, in the order of their first voxels. The clusters replace them,
 * and their number is returned. If the parts are too crowded for that to pay, they form one. */
static int64_t cluster(vh_label_component *parts, uint32_t count, const int64_t reach[3],
                       int sweep_axis, const vh_label_component *whole, uint32_t *parents) {
    if (!join_near_parts(parts, count, reach, sweep_axis, 8 * words_in(&whole->box), parents)) {
        parts[0] = *whole;
        return 1;
    }
    for (uint32_t part = 0; part < count; part++) {
        vh_label_component *root = &parts[vh_find_root(parents, part)];
        root->box = vh_box_join(root->box, parts[part].box);
        root->voxels += root == &parts[part] ? 0 : parts[part].voxels;
    }
    int64_t clusters = 0;
    for (uint32_t part = 0; part < count; part++)
        if (parents[part] == part)
            parts[clusters++] = parts[part];
    return clusters;
}

/* Lists the components on the host, by label and then in the order of their first voxels. */
static vh_status list_components(const vh_job *job, const vh_label_runs *runs,
                                 vh_label_component **sorted) {
    vh_context *context = job->context;
    const int64_t count = runs->roots.count;
    VH_TRY(vh_scratch(context, VH_MEMORY_HOST, count * sizeof **sorted, sorted));
    const vh_block *mark = context->scratch;
    vh_label_component *found = runs->components;
    if (job->backend->memory != VH_MEMORY_HOST) {
        VH_TRY(vh_scratch(context, VH_MEMORY_HOST, count * sizeof *found, &found));
        VH_TRY(vh_memory_copy(context, found, VH_MEMORY_HOST, runs->components,
                              job->backend->memory, count * sizeof *found));
    }
    uint64_t *keys;
    VH_TRY(vh_scratch(context, VH_MEMORY_HOST, count * sizeof *keys, &keys));
    for (int64_t index = 0; index < count; index++)
        keys[index] = (uint64_t)found[index].label << 32 | index;
    VH_TRY(vh_backend_for(context, VH_MEMORY_HOST)->sort_keys(context, keys, count, 32, 64));
    for (int64_t index = 0; index < count; index++)
        (*sorted)[index] = found[(uint32_t)keys[index]];
    vh_scratch_release(context, mark);
    return VH_OK;
}

vh_status vh_find_label_boxes(const vh_job *job, vh_label_runs *runs, const int64_t reach[3],
                              vh_label_boxes *boxes) {
    VH_TRY(list_whole_labels(job, &runs->volume, boxes));
    double words = 0;
    for (int64_t index = 0; index < boxes->count; index++)
        words += words_in(&boxes->entries[index].box);
    if (words <=
        CLUSTERING_WORDS * (double)(vh_bits_word_count(&runs->starts.bits) + runs->starts.count))
        return VH_OK;

    const vh_label_boxes whole = *boxes;
    VH_TRY(vh_number_label_components(job, (vh_connectivity){3, 0}, true, runs));
    VH_TRY(list_components(job, runs, &boxes->entries));
    uint32_t *parents;
    VH_TRY(vh_scratch(job->context, VH_MEMORY_HOST, runs->roots.count * sizeof *parents, &parents));
    vh_label_component *parts = boxes->entries, *end = parts + runs->roots.count;
    boxes->count = 0;
    for (int64_t index = 0; index < whole.count; index++) {
        if (index % LABELS_BETWEEN_REPORTS == 0)
            VH_TRY(vh_progress(job->context, (double)index / (double)whole.count));
        uint32_t count = 1;
        while (parts + count < end && parts[count].label == parts->label)
            count++;
        const int64_t clusters =
            cluster(parts, count, reach, job->in.nz > 1 ? 2 : 1, &whole.entries[index], parents);
        memmove(boxes->entries + boxes->count, parts, clusters * sizeof *parts);
        boxes->count += clusters;
        parts += count;
    }
    return VH_OK;
}
