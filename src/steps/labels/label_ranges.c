#include "steps/labels/label_ranges.h"

#include "core/memory.h"
#include "engine/job.h"
#include "engine/label_text.h"
#include "steps/labels/name_search.h"

#include <stdlib.h>

static void add_range(vh_label_ranges *ranges, vh_label_range range) {
    if (ranges->items)
        ranges->items[ranges->count] = range;
    ranges->count++;
}

/* Only counts the ranges if there is no room for them yet. An unknown name gives none. */
static vh_status collect(vh_context *context, const vh_option_info *option, const char *text,
                         const vh_label_names *names, vh_label_ranges *ranges) {
    for (ranges->count = 0; text;) {
        vh_label_item item;
        VH_TRY(vh_read_label_item(context, option, &text, &item));
        const int32_t to = option->kind == VH_OPTION_LABEL_MAP ? item.to : VH_LOOKUP_KEEP;
        if (!item.name[0])
            add_range(ranges, (vh_label_range){item.first, item.last, to});
        for (const vh_label_name *named = NULL;
             item.name[0] && (named = vh_next_named(names, item.name, named));)
            add_range(ranges, (vh_label_range){named->label, named->label, to});
    }
    return VH_OK;
}

static int compare_ranges(const void *first, const void *second) {
    const vh_label_range *a = first, *b = second;
    if (a->first != b->first)
        return a->first < b->first ? -1 : 1;
    return (a->to > b->to) - (a->to < b->to);
}

static vh_status join_overlaps(vh_context *context, const vh_option_info *option,
                               const vh_label_names *names, vh_label_ranges *ranges) {
    int64_t count = 0;
    for (int64_t index = 0; index < ranges->count; index++) {
        const vh_label_range next = ranges->items[index];
        if (count == 0 || next.first > ranges->items[count - 1].last) {
            ranges->items[count++] = next;
            continue;
        }
        vh_label_range *before = &ranges->items[count - 1];
        const vh_label_name *named = vh_label_names_find(names, next.first);
        if (next.to != before->to)
            return vh_fail(context, names ? VH_ERROR_DATA : VH_ERROR_ARGUMENT,
                           "--%s gives the label %d%s%s%s two numbers, %d and %d; list it once",
                           option->name, next.first, named ? " (" : "", named ? named->name : "",
                           named ? ")" : "", before->to, next.to);
        VH_RAISE_TO(before->last, next.last);
    }
    ranges->count = count;
    return VH_OK;
}

vh_status vh_find_label_ranges(vh_context *context, const vh_option_info *option, const char *text,
                               const vh_label_names *names, vh_label_ranges *ranges) {
    *ranges = (vh_label_ranges){.others = option->kind == VH_OPTION_LABEL_MAP ? VH_LOOKUP_KEEP : 0};
    VH_TRY(collect(context, option, text, names, ranges));
    if (ranges->count == 0)
        return VH_OK;
    VH_TRY(
        vh_scratch(context, VH_MEMORY_HOST, ranges->count * sizeof *ranges->items, &ranges->items));
    VH_TRY(collect(context, option, text, names, ranges));
    qsort(ranges->items, ranges->count, sizeof *ranges->items, compare_ranges);
    return join_overlaps(context, option, names, ranges);
}

vh_status vh_check_label_map(vh_context *context, const vh_option_info *option, const char *text) {
    const vh_block *mark = context->scratch;
    vh_label_ranges ranges;
    const vh_status status = vh_find_label_ranges(context, option, text, NULL, &ranges);
    vh_scratch_release(context, mark);
    return status;
}

static vh_type type_for(vh_type type, int32_t greatest) {
    if (type == VH_FLOAT32)
        return greatest <= VH_WHOLE_FLOATS ? type : VH_INT32;
    return greatest <= vh_type_range(type).upper ? type
                                                 : vh_type_holding((vh_interval){0, greatest});
}

vh_status vh_plan_label_ranges(vh_context *context, const vh_option_info *option, const char *text,
                               const vh_image *grid, vh_plan *plan) {
    int32_t greatest = 0;
    while (text) {
        vh_label_item item;
        VH_TRY(vh_read_label_item(context, option, &text, &item));
        if (item.name[0])
            VH_TRY(vh_require_named(context, grid->label_names, item.name));
        VH_RAISE_TO(greatest, item.to);
    }
    plan->type = type_for(grid->type, greatest);
    plan->content = plan->type == VH_FLOAT32 ? VH_CONTENT_VALUES : VH_CONTENT_LABELS;
    plan->keeps_labels = true;
    plan->counts_voxels = true;
    plan->cut = VH_CUT_VOXELS;
    plan->cpu_ns = grid->type == VH_FLOAT32 ? 2 : 0.3;
    return VH_OK;
}

/* Adds the starts of a range and of what follows it. */
static int32_t *add_starts(int32_t *next, int32_t first, int32_t last) {
    *next++ = first;
    if (last < INT32_MAX)
        *next++ = last + 1;
    return next;
}

static vh_status find_starts(vh_context *context, const vh_label_ranges *ranges,
                             const vh_label_names *names, vh_lookup *lookup) {
    const size_t name_count = vh_label_names_count(names);
    const size_t bytes = (3 + 4 * ranges->count + 2 * name_count) * sizeof(int32_t);
    int32_t *unsorted, *starts;
    VH_TRY(vh_scratch(context, VH_MEMORY_HOST, bytes, &unsorted));
    VH_TRY(vh_scratch(context, VH_MEMORY_HOST, bytes, &starts));
    unsorted[0] = INT32_MIN;
    int32_t *next = add_starts(unsorted + 1, 0, 0);
    for (int64_t index = 0; index < ranges->count; index++) {
        const vh_label_range *range = &ranges->items[index];
        next = add_starts(next, range->first, range->last);
        if (range->to > 0)
            next = add_starts(next, range->to, range->to);
    }
    for (size_t index = 0; index < name_count; index++)
        next = add_starts(next, names->entries[index].label, names->entries[index].label);

    const vh_volume in = {unsorted, VH_INT32, next - unsorted, 1, 1};
    const vh_volume out = {starts, VH_INT32, in.nx, 1, 1};
    VH_TRY(vh_backend_for(context, VH_MEMORY_HOST)->sort(context, &in, NULL, &out));
    *lookup = (vh_lookup){.starts = starts, .count = 1};
    for (int64_t index = 1; index < out.nx; index++)
        if (starts[index] != starts[lookup->count - 1])
            starts[lookup->count++] = starts[index];
    return VH_OK;
}

vh_status vh_lookup_of_ranges(vh_context *context, const vh_label_ranges *ranges,
                              const vh_label_names *names, vh_lookup *lookup) {
    VH_TRY(find_starts(context, ranges, names, lookup));
    int32_t *values;
    VH_TRY(vh_scratch(context, VH_MEMORY_HOST, lookup->count * sizeof *values, &values));
    for (int64_t interval = 0, range = 0; interval < lookup->count; interval++) {
        const int32_t start = lookup->starts[interval];
        while (range < ranges->count && ranges->items[range].last < start)
            range++;
        const bool is_listed = range < ranges->count && ranges->items[range].first <= start;
        values[interval] = is_listed ? ranges->items[range].to : ranges->others;
    }
    lookup->values = values;
    return vh_index_lookup(context, lookup);
}
