#include "steps/labels/renumber.h"

#include "core/memory.h"
#include "engine/job.h"
#include "engine/labels.h"
#include "steps/common/histogram.h"
#include "steps/labels/label_ranges.h"
#include "steps/labels/renumbered_names.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static const char input_name[] = "the image";

typedef struct renumbering_state {
    bool is_plausible; /* the list is known not to be a mistake */
    bool noted_merge;
    int32_t most_labels; /* of any volume so far, when they are numbered by size */
} renumbering_state;

_Static_assert(sizeof(renumbering_state) <= VH_STATE_BYTES, "a job holds the state");

vh_status vh_prepare_renumbering(const vh_job *job, vh_plan *plan) {
    return vh_require_stored_labels(job->context, input_name, job->given_image);
}

static vh_status require_labels(const vh_job *job, vh_volume *labels) {
    int32_t greatest;
    *labels = job->in;
    return vh_job_require_labels(job, input_name, labels, &greatest);
}

/* The histogram leaves out the background. */
static vh_status count_labels(const vh_job *job, vh_volume *labels, vh_histogram *histogram) {
    vh_job of_labels = *job;
    VH_TRY(require_labels(job, &of_labels.in));
    VH_TRY(vh_job_histogram(&of_labels, NULL, histogram));
    const int background = histogram->levels[0] == 0;
    histogram->levels += background;
    histogram->counts += background;
    histogram->bin_count -= background;
    *labels = of_labels.in;
    return VH_OK;
}

/* Writes the output, and reports its voxels. `*found` tells which intervals occur in the input. */
static vh_status apply(const vh_job *job, const vh_volume *labels, const vh_lookup *lookup,
                       bool **found) {
    int64_t voxels;
    VH_TRY(vh_scratch(job->context, VH_MEMORY_HOST, lookup->count * sizeof **found, found));
    VH_TRY(job->backend->look_up(job->context, labels, lookup, &job->out, *found, &voxels));
    vh_report_add(job->context, "voxels", (double)voxels);
    return VH_OK;
}

/* Numbers and ranges for a message. Those that do not fit are only counted. */
typedef struct range_text {
    char text[256];
    int length;
    int64_t left_out;
} range_text;

static void add_to_text(range_text *list, int32_t first, int32_t last) {
    enum { RESERVE = 64 }; /* for one more range and the ending */
    if (list->length > (int)sizeof list->text - RESERVE) {
        list->left_out += (int64_t)last - first + 1;
        return;
    }
    list->length += sprintf(list->text + list->length, "%s%d", list->length ? ", " : "", first);
    if (last > first)
        list->length += sprintf(list->text + list->length, "-%d", last);
}

static const char *finish_text(range_text *list) {
    if (list->left_out > 0)
        sprintf(list->text + list->length, " and %" PRId64 " more", list->left_out);
    return list->text;
}

/* One volume's pass through a list or map. */
typedef struct listed_pass {
    const vh_job *job;
    const vh_label_names *names;
    vh_label_ranges ranges;
    vh_lookup lookup;
    bool *found;
} listed_pass;

/* Returns whether the volume holds a label of the range, or the image names one. */
static bool is_known(const listed_pass *pass, const vh_label_range *range) {
    const vh_lookup *lookup = &pass->lookup;
    for (int64_t interval = vh_lookup_interval(lookup, range->first);
         interval < lookup->count && lookup->starts[interval] <= range->last; interval++)
        if (pass->found[interval] || vh_label_names_find(pass->names, lookup->starts[interval]))
            return true;
    return false;
}

static bool holds_labels(const listed_pass *pass) {
    for (int64_t interval = 0; interval < pass->lookup.count; interval++)
        if (pass->found[interval] && pass->lookup.starts[interval] > 0)
            return true;
    return false;
}

static bool has_listed(const vh_histogram *histogram, const vh_label_ranges *ranges) {
    for (int64_t bin = 0, range = 0; bin < histogram->bin_count && range < ranges->count;) {
        if (histogram->levels[bin] < ranges->items[range].first)
            bin++;
        else if (histogram->levels[bin] > ranges->items[range].last)
            range++;
        else
            return true;
    }
    return false;
}

static vh_status search_later_volumes(const listed_pass *pass, bool *has) {
    vh_job later = *pass->job;
    for (*has = false; !*has && ++later.volume < later.volumes;) {
        const vh_block *mark = later.context->scratch;
        vh_volume labels;
        vh_histogram histogram;
        later.in = vh_job_volume(&later, later.image);
        const vh_status status = count_labels(&later, &labels, &histogram);
        /* A volume that holds no labels is refused in its own turn, under its own number. */
        VH_TRY(status == VH_ERROR_DATA ? VH_OK : status);
        *has = status == VH_ERROR_DATA || has_listed(&histogram, &pass->ranges);
        vh_scratch_release(later.context, mark);
    }
    return VH_OK;
}

static vh_status refuse_absent(const listed_pass *pass, const char *absent) {
    vh_volume labels;
    vh_histogram histogram;
    VH_TRY(count_labels(pass->job, &labels, &histogram));
    range_text present = {0};
    for (int64_t first = 0, end = 1; end <= histogram.bin_count; end++) {
        if (end < histogram.bin_count && histogram.levels[end] - 1 == histogram.levels[end - 1])
            continue;
        add_to_text(&present, histogram.levels[first], histogram.levels[end - 1]);
        first = end;
    }
    const bool is_series = pass->job->volumes > 1;
    return vh_fail(pass->job->context, VH_ERROR_DATA,
                   "%s label %s; %s has %s. If an image may lack them all, also list %s",
                   is_series ? "no volume has the" : "the image has no", absent,
                   is_series ? "this one" : "it", finish_text(&present),
                   pass->ranges.others == 0 ? "0" : "0=0");
}

/* An organ may be missing from a scan, so only a list that has nothing to do with it is refused. */
static vh_status check_absent(const listed_pass *pass) {
    const vh_job *job = pass->job;
    renumbering_state *state = job->state;
    if (pass->ranges.items[0].first == 0 || !holds_labels(pass))
        return VH_OK;
    range_text absent = {0};
    for (int64_t index = 0; index < pass->ranges.count; index++) {
        const vh_label_range *range = &pass->ranges.items[index];
        if (is_known(pass, range))
            state->is_plausible = true;
        else
            add_to_text(&absent, range->first, range->last);
    }
    if (!state->is_plausible)
        VH_TRY(search_later_volumes(pass, &state->is_plausible));
    if (!state->is_plausible)
        return refuse_absent(pass, finish_text(&absent));
    if (absent.length > 0 && job->volumes == 1)
        vh_note_step(job->context, "the image has no label %s", finish_text(&absent));
    return VH_OK;
}

/* It is easy to forget that a label which the map leaves out keeps its number. */
static vh_status note_merges(const listed_pass *pass) {
    const vh_lookup *lookup = &pass->lookup;
    vh_context *context = pass->job->context;
    renumbering_state *state = pass->job->state;
    bool *gains; /* by interval: whether other voxels get its number */
    VH_TRY(vh_scratch_zeros(context, lookup->count * sizeof *gains, &gains));
    for (int64_t interval = 0; interval < lookup->count; interval++)
        if (pass->found[interval] && lookup->values[interval] > 0)
            gains[vh_lookup_interval(lookup, lookup->values[interval])] = true;
    range_text merged = {0};
    int32_t example = 0;
    for (int64_t interval = 0; interval < lookup->count; interval++) {
        if (gains[interval] && pass->found[interval] &&
            lookup->values[interval] == VH_LOOKUP_KEEP) {
            add_to_text(&merged, lookup->starts[interval], lookup->starts[interval]);
            example = example ? example : lookup->starts[interval];
        }
    }
    if (example && !state->noted_merge)
        vh_note_step(context,
                     "the image already had the label %s, so old and new voxels are merged; put "
                     "`select` first to drop the old ones, or add %d=%d if that is meant",
                     finish_text(&merged), example, example);
    state->noted_merge |= example != 0;
    return VH_OK;
}

vh_status vh_renumber_listed(const vh_job *job, const vh_option_info *option, const char *text) {
    listed_pass pass = {.job = job, .names = job->given_image->label_names};
    VH_TRY(vh_find_label_ranges(job->context, option, text, pass.names, &pass.ranges));
    VH_TRY(vh_lookup_of_ranges(job->context, &pass.ranges, pass.names, &pass.lookup));
    /* Integers need no pass of their own, since the lookup finds any that are negative. */
    vh_volume labels = job->in;
    if (labels.type == VH_FLOAT32)
        VH_TRY(require_labels(job, &labels));
    VH_TRY(apply(job, &labels, &pass.lookup, &pass.found));
    if (pass.found[0])
        VH_TRY(require_labels(job, &labels));
    VH_TRY(check_absent(&pass));
    VH_TRY(note_merges(&pass));
    return vh_rename_listed(job, &pass.lookup, pass.found);
}

typedef struct sized_label {
    uint64_t voxels;
    int64_t bin;
} sized_label;

static int compare_sizes(const void *first, const void *second) {
    const sized_label *a = first, *b = second;
    if (a->voxels != b->voxels)
        return a->voxels > b->voxels ? -1 : 1;
    return (a->bin > b->bin) - (a->bin < b->bin);
}

/* After the negative values and the background, each label that occurs starts an interval. */
static vh_status lookup_by_size(vh_context *context, const vh_histogram *histogram,
                                vh_lookup *lookup) {
    const int64_t count = histogram->bin_count;
    sized_label *order;
    int32_t *starts, *values;
    VH_TRY(vh_scratch(context, VH_MEMORY_HOST, (count + 1) * sizeof *order, &order));
    VH_TRY(vh_scratch(context, VH_MEMORY_HOST, (count + 2) * sizeof *starts, &starts));
    VH_TRY(vh_scratch(context, VH_MEMORY_HOST, (count + 2) * sizeof *values, &values));
    starts[0] = INT32_MIN;
    starts[1] = values[0] = values[1] = 0;
    for (int64_t bin = 0; bin < count; bin++) {
        starts[2 + bin] = histogram->levels[bin];
        order[bin] = (sized_label){histogram->counts[bin], bin};
    }
    qsort(order, count, sizeof *order, compare_sizes);
    for (int64_t rank = 0; rank < count; rank++)
        values[2 + order[rank].bin] = (int32_t)(rank + 1);
    *lookup = (vh_lookup){.starts = starts, .values = values, .count = count + 2};
    return vh_index_lookup(context, lookup);
}

vh_status vh_renumber_by_size(const vh_job *job) {
    vh_volume labels;
    vh_histogram histogram;
    VH_TRY(count_labels(job, &labels, &histogram));
    const int32_t count = (int32_t)histogram.bin_count;
    if (job->out.type == VH_FLOAT32 && count > VH_WHOLE_FLOATS)
        return vh_fail(job->context, VH_ERROR_DATA,
                       "float32 cannot number %d labels; put `cast --type int32` first", count);
    vh_lookup lookup;
    bool *found;
    VH_TRY(lookup_by_size(job->context, &histogram, &lookup));
    VH_TRY(apply(job, &labels, &lookup, &found));
    vh_report_add(job->context, "labels", count);
    renumbering_state *state = job->state;
    VH_TRY(vh_rename_by_size(job, &lookup, count, state->most_labels));
    VH_RAISE_TO(state->most_labels, count);
    return VH_OK;
}
