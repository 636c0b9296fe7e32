#include "summary_text.h"

#include "../console.h"
#include "../json.h"

#include <ctype.h>
#include <string.h>

/* An atlas is shown whole. More labels than that are components, of which a few will do. */
enum { MAX_LINES = 256, FEW_LINES = 20 };
enum { MAX_FIGURES = 6, LABEL_WIDTH = 7, COUNT_WIDTH = 9, VALUE_WIDTH = 9 };

typedef struct page {
    const char *const *counts; /* NULL ends the list */
    const char *figures[MAX_FIGURES];
    size_t figure_count;
    int name_width;
} page;

static size_t count_of(const json_t *object, const char *key) {
    return (size_t)json_integer_value(json_object_get(object, key));
}

static void choose_figures(json_t *means, page *form) {
    static const char *const overlaps[] = {"dice", "nsd", "hd95_mm", NULL};
    static const char *const sizes[] = {"volume_ml", "mean", "fraction_below", NULL};
    static const char *const differences[] = {"differing_voxels", "max_abs_diff", "rmse", NULL};
    const char *const *names = json_object_get(means, "dice")   ? overlaps
                               : json_object_get(means, "rmse") ? differences
                                                                : sizes;
    for (; *names; names++)
        if (json_object_get(means, *names))
            form->figures[form->figure_count++] = *names;
    for (void *at = json_object_iter(means); at; at = json_object_iter_next(means, at)) {
        const char *name = json_object_iter_key(at);
        if (name[0] == 'p' && isdigit((unsigned char)name[1]) && form->figure_count < MAX_FIGURES)
            form->figures[form->figure_count++] = name;
    }
}

static void print_start(const page *form, const char *label, const char *name) {
    print_text("%-*s", LABEL_WIDTH, label);
    if (form->name_width > 0) {
        print_text(" ");
        print_padded(name, form->name_width);
    }
}

static void print_value(const char *figure, const json_t *value) {
    const bool is_share = strcmp(figure, "dice") == 0 || strcmp(figure, "nsd") == 0 ||
                          strcmp(figure, "fraction_below") == 0;
    const double number = json_number_value(value), size = fabs(number);
    if (!json_is_number(value))
        print_text(" %*s", VALUE_WIDTH, "-");
    else if (!is_share && size != 0 && (size < 0.1 || size >= 1e5))
        print_text(" %*.3g", VALUE_WIDTH, number);
    else
        print_text(" %*.*f", VALUE_WIDTH, is_share ? 4 : 2, number);
}

static void print_blank_counts(const page *form) {
    for (const char *const *count = form->counts; *count; count++)
        print_text("%*s", COUNT_WIDTH, "");
}

static void print_heading(const page *form, const char *label) {
    print_start(form, "", "");
    print_blank_counts(form);
    for (size_t index = 0; index < form->figure_count; index++)
        print_text("  %*s", 2 * VALUE_WIDTH + 1, form->figures[index]);
    print_text("\n");
    print_start(form, label, "name");
    for (const char *const *count = form->counts; *count; count++)
        print_text("%*s", COUNT_WIDTH, *count);
    for (size_t index = 0; index < form->figure_count; index++)
        print_text("  %*s %*s", VALUE_WIDTH, "mean", VALUE_WIDTH, "median");
    print_text("\n");
}

static void print_label(const page *form, const json_t *entry) {
    char label[NUMBER_SIZE] = "all";
    if (count_of(entry, "label") != 0)
        snprintf(label, sizeof label, "%zu", count_of(entry, "label"));
    print_start(form, label, text_of(entry, "name"));
    for (const char *const *count = form->counts; *count; count++)
        print_text("%*zu", COUNT_WIDTH, count_of(entry, *count));
    for (size_t index = 0; index < form->figure_count; index++) {
        const char *figure = form->figures[index];
        print_text(" ");
        print_value(figure, json_object_get(json_object_get(entry, "means"), figure));
        print_value(figure, json_object_get(json_object_get(entry, "medians"), figure));
    }
    print_text("\n");
}

static void print_means(const page *form, const json_t *means) {
    print_start(form, "mean", "");
    print_blank_counts(form);
    for (size_t index = 0; index < form->figure_count; index++) {
        print_text("%*s", index > 0 ? VALUE_WIDTH + 2 : 1, "");
        print_value(form->figures[index], json_object_get(means, form->figures[index]));
    }
    print_text("\n");
}

static void print_labels(const json_t *group, bool has_labels) {
    static const char *const of_overlaps[] = {"count", "missed", "spurious", NULL};
    static const char *const of_stats[] = {"count", "absent", NULL};
    static const char *const of_images[] = {"count", NULL};
    const json_t *labels = json_object_get(group, "labels");
    json_t *means = json_object_get(group, "means");
    const bool has_overlaps = json_object_get(means, "dice") != NULL;
    const size_t count = json_array_size(labels), shown = count > MAX_LINES ? FEW_LINES : count;
    page form = {.counts = has_overlaps ? of_overlaps : has_labels ? of_stats : of_images};
    choose_figures(means, &form);
    for (size_t index = 0; index < shown; index++)
        form.name_width = widen(form.name_width, text_of(json_array_get(labels, index), "name"));
    print_heading(&form, has_labels ? "label" : "");
    for (size_t index = 0; index < shown; index++)
        print_label(&form, json_array_get(labels, index));
    if (shown < count)
        print_text("There are more labels, and the table has them all.\n");
    if (has_overlaps && count > 2 && count_of(group, "rows_left_out") == 0)
        print_means(&form, means);
    if (has_overlaps)
        print_text("The row all is the foreground. A missed or spurious label has a Dice of 0, and "
                   "no distance.\n");
}

static bool has_both_kinds(const json_t *summary, const char *step) {
    size_t groups = 0;
    for (size_t index = 0; index < json_array_size(summary); index++)
        groups += strcmp(text_of(json_array_get(summary, index), "step"), step) == 0;
    return groups > 1;
}

void print_summary(const json_t *summary, size_t items) {
    for (size_t index = 0; index < json_array_size(summary); index++) {
        const json_t *group = json_array_get(summary, index);
        const bool has_labels = strcmp(text_of(group, "kind"), "labels") == 0;
        const size_t inputs = count_of(group, "inputs");
        const size_t empty = count_of(group, "inputs_without_labels");
        print_text("\n%s%s: %zu of %zu input%s", text_of(group, "step"),
                   has_labels ? "" : ", as images", inputs, items, items > 1 ? "s" : "");
        if (empty > 0)
            print_text(", %zu with no label", empty);
        print_text("\n");
        if (json_array_size(json_object_get(group, "labels")) > 0)
            print_labels(group, has_labels);
        if (!has_labels && has_both_kinds(summary, text_of(group, "step")))
            print_text("These have no Dice, and their label is empty in the table. `compare --kind "
                       "labels` takes all as labels.\n");
    }
    print_text("%s", json_array_size(summary) > 0 ? "\n" : "");
}
