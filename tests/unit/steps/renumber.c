/* `select` and `relabel`. Their names, notes and messages are tested through the command. */
#include "definitions.h"
#include "draws.h"
#include "voxhalo/labels.h"

#include <stdio.h>

enum { MAX_ITEMS = 6 };

typedef struct item {
    double first, last, to;
} item;

/* Reads only the plain form that draw_list writes. */
static int read_items(const char *text, item *items) {
    int count = 0;
    char *end;
    do {
        item *next = &items[count++];
        next->first = (double)strtol(text, &end, 10);
        next->last = *end == '-' ? (double)strtol(end + 1, &end, 10) : next->first;
        next->to = *end == '=' ? (double)strtol(end + 1, &end, 10) : NAN;
        text = end + 1;
    } while (*end);
    return count;
}

static const item *item_of(const item *items, int count, double label) {
    for (int index = 0; index < count; index++)
        if (label >= items[index].first && label <= items[index].last)
            return &items[index];
    return NULL;
}

/* Rounds the values to labels, and returns false if they are none. */
static bool make_labels(const volume *v) {
    bool are_labels = true;
    for (int64_t index = 0; index < v->count; index++) {
        const double value = isnan(v->values[index]) ? 0 : v->values[index];
        v->values[index] = rint(value) + 0;
        are_labels &= is_label(v->values[index]) && fabs(value - v->values[index]) <= 0.01;
    }
    return are_labels;
}

static bool is_mistake(const vh_image *input, const item *items, int count) {
    bool has_labels = false, has_listed = item_of(items, count, 0);
    for (int64_t index = 0; index < vh_image_voxel_count(input); index++) {
        has_labels |= rint(voxel_at(input, index)) > 0;
        has_listed |= item_of(items, count, rint(voxel_at(input, index))) != NULL;
    }
    return has_labels && !has_listed;
}

static void expect_labels(const volume *v, vh_type type) {
    double voxels = 0;
    for (int64_t index = 0; index < v->count; index++)
        voxels += v->values[index] != 0;
    expect_voxels(v, type, v->values);
    EXPECT(*reported(v, "voxels", 1) == voxels, v->each, 0);
}

static void check_listed(const volume *v, const char *text, bool is_map) {
    item items[MAX_ITEMS];
    const int count = read_items(text, items);
    if (is_refused(v, !make_labels(v) || is_mistake(v->each->input, items, count)))
        return;
    for (int64_t index = 0; index < v->count; index++) {
        const item *found = item_of(items, count, v->values[index]);
        if (is_map == (found != NULL))
            v->values[index] = found ? found->to : 0;
    }
    double greatest = 0;
    for (int index = 0; index < count; index++)
        greatest = fmax(greatest, items[index].to);
    const bool fits = greatest <= (v->type == VH_FLOAT32 ? 0x1p24 : type_greatest(v->type));
    expect_labels(v, fits ? v->type : smallest_type(VH_UINT8, 0, greatest));
}

static void check_select(const volume *v) {
    check_listed(v, ((const vh_select_options *)v->options)->labels, false);
}

static void check_by_size(const volume *v) {
    if (is_refused(v, !make_labels(v)))
        return;
    double *labels = calloc(v->count, sizeof *labels), *sizes = calloc(v->count, sizeof *sizes);
    memcpy(labels, v->values, v->count * sizeof *labels);
    qsort(labels, v->count, sizeof *labels, compare_doubles);
    int64_t count = 0;
    for (int64_t index = 0; index < v->count; index++) {
        if (labels[index] > 0 && (count == 0 || labels[index] != labels[count - 1]))
            labels[count++] = labels[index];
        if (count > 0)
            sizes[count - 1]++;
    }
    double *numbers = calloc(count + 1, sizeof *numbers);
    for (int64_t own = 0; own < count; own++)
        for (int64_t other = 0; other < count; other++)
            numbers[own] +=
                sizes[other] > sizes[own] || (sizes[other] == sizes[own] && other <= own);
    for (int64_t index = 0; index < v->count; index++) {
        const double *own =
            bsearch(&v->values[index], labels, count, sizeof *labels, compare_doubles);
        v->values[index] = own ? numbers[own - labels] : 0;
    }
    expect_labels(v, v->type);
    EXPECT(*reported(v, "labels", 1) == (double)count, v->each, 0);
    free(numbers);
    free(sizes);
    free(labels);
}

static void check_relabel(const volume *v) {
    const vh_relabel_options *options = v->options;
    if (options->map)
        check_listed(v, options->map, true);
    else
        check_by_size(v);
}

/* Mostly a label that the input has. */
static int64_t draw_label(step_case *each) {
    double label = 0;
    for (int attempt = 0; attempt < 8 && label == 0; attempt++)
        label = voxel_at(each->input, draw_below(each, vh_image_voxel_count(each->input)));
    return is_label(label) && draw_below(each, 5) ? (int64_t)label : draw_below(each, 300);
}

static void draw_list(step_case *each, const vh_option *option, void *field) {
    char *end = each->text;
    for (uint32_t left = 1 + draw_below(each, MAX_ITEMS); left > 0; left--) {
        const int64_t first = draw_label(each);
        const int64_t more = (int64_t)ONE_OF(each, 0, 0, 0, 0, 1, 40, 70000, INT32_MAX);
        end += sprintf(end, "%s%d", end > each->text ? "," : "", (int)first);
        if (more > 0)
            end += sprintf(end, "-%d", (int)vh_min(first + more, INT32_MAX));
        if (option->info.kind == VH_OPTION_LABEL_MAP)
            end += sprintf(end, "=%d",
                           (int)(draw_below(each, 4) ? draw_below(each, 6)
                                                     : ONE_OF(each, 255, 256, 32767, 32768, 65535,
                                                              65536, 0x1p24, INT32_MAX)));
    }
    *(const char **)field = each->text;
}

static const workload load = {
    .passes = 5,
    .large_cases = 5,
    PATTERNS(PARCELS, BLOBS, PARCELS, SPECKS, PARCELS, BLOBS, PERCOLATION, EXTREMES)};

STEP_TEST(select) = {
    .definition = check_select,
    .load = &load,
    .modes = {{.options = "labels"}},
    .draws = {{"labels", draw_list}},
    .may_refuse = true,
    .takes_any_values = true,
};

STEP_TEST(relabel) = {
    .definition = check_relabel,
    .load = &load,
    .modes = {{.options = "map by=none"}, {.options = "by=size"}},
    .draws = {{"map", draw_list}},
    .may_refuse = true,
    .takes_any_values = true,
};
