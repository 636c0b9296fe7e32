/* The rows are read once for the labels and once for each figure, so that only the values of one
 * figure are in memory at a time. */
#include "summary.h"

#include "../json.h"
#include "../signals.h"
#include "util/text.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_LABELS = 1000 };

typedef struct label_counts {
    int64_t label;
    size_t rows, inputs, missed, spurious;
    size_t last_input; /* the value of the group's `inputs` when that last had this label */
    char *name;
} label_counts;

typedef struct sample {
    size_t place; /* of its label */
    double value;
} sample;

/* The rows of one step. Those of a comparison as images have no label, and are a group apart. */
typedef struct group {
    const char *step;
    bool has_labels, has_overlaps, has_other_names;
    json_t *figures; /* its keys are their names */
    size_t inputs, empty_inputs, rows, label_count;
    label_counts labels[MAX_LABELS + 1]; /* the lowest, in ascending order */

    const char *figure; /* the one whose values are being collected */
    sample *samples;
    size_t sample_count;
} group;

typedef exit_status visit_fn(void *user, const step_rows *rows);

static exit_status visit_rows(const cohort_table *csv, visit_fn *visit, void *user) {
    for (size_t index = 0; index < csv->previous->batch->items && !interrupted(); index++) {
        measurements all;
        exit_status status = cohort_table_get(csv, index, &all);
        for (size_t step = 0; status == STATUS_DONE && step < all.step_count; step++)
            status = visit(user, &all.steps[step]);
        measurements_free(&all);
        TRY(status);
    }
    return check_json();
}

static bool has_column(const step_rows *rows, const char *name) {
    return find_column(rows, name) < rows->columns;
}

static const char *kind_of(const step_rows *rows) {
    return has_column(rows, "label") ? "labels" : "images";
}

static exit_status add_group(void *groups, const step_rows *rows) {
    json_t *found = json_pack("{ss ss}", "step", rows->step, "kind", kind_of(rows));
    size_t index = 0;
    while (index < json_array_size(groups) && !json_equal(json_array_get(groups, index), found))
        index++;
    if (index == json_array_size(groups))
        json_array_append(groups, found);
    json_decref(found);
    return STATUS_DONE;
}

static bool belongs_to(const group *own, const step_rows *rows) {
    return strcmp(own->step, rows->step) == 0 && own->has_labels == has_column(rows, "label");
}

/* A mean of positions or indices would say little. */
static bool is_figure(const step_rows *rows, size_t column) {
    static const char *const starts[] = {"label", "volume_index", "centroid_", "first_", "last_"};
    for (size_t index = 0; index < VH_COUNT(starts); index++)
        if (vh_starts_with(rows->cells[column], starts[index]))
            return false;
    return rows->kinds[column] == 'n';
}

static int64_t label_at(const step_rows *rows, size_t row, size_t column) {
    return strtoll(cell_text(rows, row, column), NULL, 10);
}

/* Returns the place of the first label that is not lower. */
static size_t place_of(const group *own, int64_t label) {
    size_t low = 0;
    for (size_t high = own->label_count; low < high;) {
        const size_t middle = (low + high) / 2;
        if (own->labels[middle].label < label)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* A new label may push the highest out. Returns NULL if it is too high itself. */
static label_counts *take_label(group *own, int64_t label) {
    const size_t place = place_of(own, label);
    label_counts *counts = &own->labels[place];
    if (place == MAX_LABELS)
        return NULL;
    if (place < own->label_count && counts->label == label)
        return counts;
    memmove(counts + 1, counts, (own->label_count++ - place) * sizeof *counts);
    *counts = (label_counts){.label = label};
    if (own->label_count > MAX_LABELS)
        free(own->labels[--own->label_count].name);
    return counts;
}

static exit_status count_labels(void *user, const step_rows *rows) {
    group *own = user;
    if (!belongs_to(own, rows))
        return STATUS_DONE;
    own->has_overlaps = has_column(rows, "dice");
    own->inputs++;
    own->rows += rows->rows;
    for (size_t column = 0; column < rows->columns; column++)
        if (is_figure(rows, column))
            json_object_set_new(own->figures, rows->cells[column], json_true());
    const size_t label = find_column(rows, "label"), name = find_column(rows, "name");
    const size_t in_a = find_column(rows, "voxels_a"), in_b = find_column(rows, "voxels_b");
    bool is_empty = own->has_labels;
    for (size_t row = 0; row < rows->rows; row++) {
        is_empty &= own->has_overlaps && label_at(rows, row, label) == 0;
        label_counts *counts = take_label(own, label_at(rows, row, label));
        if (!counts)
            continue;
        counts->rows++;
        counts->inputs += counts->last_input != own->inputs;
        counts->last_input = own->inputs;
        const double a = cell_number(rows, row, in_a), b = cell_number(rows, row, in_b);
        counts->missed += a == 0 && b > 0;
        counts->spurious += a > 0 && b == 0;
        const char *text = cell_text(rows, row, name);
        if (text[0] && !counts->name)
            counts->name = strdup(text);
        if (text[0] && !counts->name)
            return FAIL_MEMORY();
        if (text[0] && strcmp(text, counts->name) != 0 && !own->has_other_names) {
            own->has_other_names = true;
            note("label %s is \"%s\" in one input and \"%s\" in another, but the summary joins "
                 "labels by their numbers",
                 cell_text(rows, row, label), counts->name, text);
        }
    }
    own->empty_inputs += is_empty;
    return STATUS_DONE;
}

static exit_status collect_samples(void *user, const step_rows *rows) {
    group *own = user;
    if (!belongs_to(own, rows))
        return STATUS_DONE;
    const size_t label = find_column(rows, "label"), figure = find_column(rows, own->figure);
    for (size_t row = 0; row < rows->rows; row++) {
        const size_t place = place_of(own, label_at(rows, row, label));
        const double value = place < own->label_count ? cell_number(rows, row, figure) : NAN;
        if (!isnan(value))
            own->samples[own->sample_count++] = (sample){place, value};
    }
    return STATUS_DONE;
}

static int by_label_and_value(const void *first, const void *second) {
    const sample *a = first, *b = second;
    if (a->place != b->place)
        return a->place < b->place ? -1 : 1;
    return (a->value > b->value) - (a->value < b->value);
}

/* Adds the figure to each label's object. Returns the mean of the labels' means. */
static double add_figure(group *own, json_t *labels) {
    qsort(own->samples, own->sample_count, sizeof *own->samples, by_label_and_value);
    const sample *first = own->samples, *end = first + own->sample_count;
    double sum_of_means = 0, means = 0;
    for (size_t place = 0; place < own->label_count; place++) {
        size_t count = 0;
        double sum = 0;
        for (; first + count < end && first[count].place == place; count++)
            sum += first[count].value;
        const double mean = count ? sum / (double)count : NAN;
        const double median =
            count ? (first[(count - 1) / 2].value + first[count / 2].value) / 2 : NAN;
        const json_t *entry = json_array_get(labels, place);
        json_object_set_new(json_object_get(entry, "means"), own->figure, number_json(mean));
        json_object_set_new(json_object_get(entry, "medians"), own->figure, number_json(median));
        json_object_set_new(json_object_get(entry, "counts"), own->figure,
                            json_integer((json_int_t)count));
        if (count && own->labels[place].label != 0) {
            sum_of_means += mean;
            means++;
        }
        first += count;
    }
    return means > 0 ? sum_of_means / means : NAN;
}

static json_t *label_json(const group *own, const label_counts *counts) {
    json_t *object =
        json_pack("{sI so sI}", "label", (json_int_t)counts->label, "name",
                  text_json(counts->name ? counts->name : ""), "count", (json_int_t)counts->rows);
    if (own->has_overlaps)
        json_object_update_new(object, json_pack("{sI sI}", "missed", (json_int_t)counts->missed,
                                                 "spurious", (json_int_t)counts->spurious));
    json_object_update_new(object, json_pack("{sI s{} s{} s{}}", "absent",
                                             (json_int_t)(own->inputs - counts->inputs), "means",
                                             "medians", "counts"));
    return object;
}

static exit_status describe_group(const cohort_table *csv, group *own, json_t *into) {
    TRY(visit_rows(csv, count_labels, own));
    json_t *labels = json_array(), *means = json_object();
    size_t rows = 0;
    for (size_t place = 0; place < own->label_count; place++) {
        json_array_append_new(labels, label_json(own, &own->labels[place]));
        rows += own->labels[place].rows;
    }
    json_object_update_new(into, json_pack("{sI sI sI so so}", "inputs", (json_int_t)own->inputs,
                                           "inputs_without_labels", (json_int_t)own->empty_inputs,
                                           "rows_left_out", (json_int_t)(own->rows - rows),
                                           "labels", labels, "means", means));
    TRY(check_json());
    own->samples = calloc(rows + 1, sizeof *own->samples);
    if (!own->samples)
        return FAIL_MEMORY();
    for (void *at = json_object_iter(own->figures); at;
         at = json_object_iter_next(own->figures, at)) {
        own->figure = json_object_iter_key(at);
        own->sample_count = 0;
        TRY(visit_rows(csv, collect_samples, own));
        const double mean = add_figure(own, labels);
        json_object_set_new(means, own->figure, number_json(rows == own->rows ? mean : NAN));
    }
    return check_json();
}

exit_status summarise(const cohort_table *csv, json_t **out) {
    *out = json_array();
    TRY(visit_rows(csv, add_group, *out));
    for (size_t index = 0; index < json_array_size(*out); index++) {
        json_t *object = json_array_get(*out, index);
        group own = {.step = json_string_value(json_object_get(object, "step")),
                     .has_labels =
                         strcmp(json_string_value(json_object_get(object, "kind")), "labels") == 0,
                     .figures = json_object()};
        const exit_status status = describe_group(csv, &own, object);
        for (size_t place = 0; place < own.label_count; place++)
            free(own.labels[place].name);
        free(own.samples);
        json_decref(own.figures);
        TRY(status);
    }
    return STATUS_DONE;
}
