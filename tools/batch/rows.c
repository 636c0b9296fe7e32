#include "rows.h"

#include "cells.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define NO_COLUMN SIZE_MAX

enum { OWN_INPUT, OWN_STATUS };

static const char *const own_names[] = {
    INPUT_COLUMN, "status",       "error",        "device",      "voxels",      "volume_ml",
    "thresholds", "lower_bounds", "upper_bounds", "nan_voxels",  "read_ms",     "compute_ms",
    "write_ms",   "total_ms",     "output",       "fingerprint", "output_stamp"};

typedef struct column {
    char *name;
    size_t in_list, in_earlier;
} column;

static size_t find_earlier(const table *earlier, const char *name) {
    for (size_t index = 0; index < earlier->columns; index++)
        if (strcasecmp(unguarded(table_name(earlier, index)), name) == 0)
            return index;
    return NO_COLUMN;
}

const char *earlier_cell(const table *earlier, size_t row, const char *name) {
    return unguarded(table_cell(earlier, row, find_earlier(earlier, name)));
}

static bool has_column(const layout *of, const char *name) {
    for (size_t index = 0; index < of->count; index++)
        if (strcasecmp(of->columns[index].name, name) == 0)
            return true;
    return false;
}

/* A name that is taken gets list_ before it. */
static bool add_column(layout *of, const char *wanted, size_t in_list) {
    char *name = strdup(wanted);
    while (name && has_column(of, name)) {
        char *taken = name;
        if (asprintf(&name, "list_%s", taken) < 0)
            name = NULL;
        free(taken);
    }
    if (name)
        of->columns[of->count++] = (column){name, in_list, find_earlier(of->earlier, name)};
    return name != NULL;
}

bool layout_open(const cohort *of, const table *earlier, layout *out) {
    const table *list = &of->list;
    *out = (layout){
        .cohort = of,
        .earlier = earlier,
        .columns = calloc(VH_COUNT(own_names) + list->columns + earlier->columns, sizeof(column))};
    bool done = out->columns != NULL;
    for (size_t index = 0; done && index < VH_COUNT(own_names); index++)
        done = add_column(out, own_names[index], index == OWN_INPUT ? list->input : NO_COLUMN);
    for (size_t index = 0; done && index < list->columns; index++)
        if (index != list->input && table_name(list, index)[0])
            done = add_column(out, table_name(list, index), index);
    for (size_t index = 0; done && index < earlier->columns; index++) {
        const char *name = unguarded(table_name(earlier, index));
        if (name[0] && !has_column(out, name))
            done = add_column(out, name, NO_COLUMN);
    }
    return done;
}

void layout_free(layout *of) {
    for (size_t index = 0; index < of->count; index++)
        free(of->columns[index].name);
    free(of->columns);
}

/* Closes a stream of open_memstream's. */
static char *finish(FILE *line, char **text) {
    const bool failed = fputc('\n', line) == EOF || ferror(line);
    if (fclose(line) == 0 && !failed)
        return *text;
    free(*text);
    return NULL;
}

char *header_text(const layout *of) {
    char *text;
    size_t size;
    FILE *line = open_memstream(&text, &size);
    for (size_t index = 0; line && index < of->count; index++) {
        fputs(index > 0 ? "," : "", line);
        put_text(line, of->columns[index].name);
    }
    return line ? finish(line, &text) : NULL;
}

/* With all their digits, so that they can be typed back as bounds. Several are text. */
static void put_bounds(FILE *line, const json_t *values) {
    const size_t count = json_array_size(values);
    for (size_t index = 0; index < count; index++) {
        const json_t *value = json_array_get(values, index);
        char digits[NUMBER_SIZE] = "";
        if (json_is_number(value) || count > 1)
            format_number(json_is_number(value) ? json_number_value(value) : NAN, digits);
        const char *start = count > 1 ? "'" : "";
        fprintf(line, "%s%s", index > 0 ? " " : start, digits);
    }
}

static void put_figure(FILE *line, const char *name, const json_t *figure) {
    if (json_is_string(figure))
        put_text(line, json_string_value(figure));
    else if (json_is_array(figure))
        put_bounds(line, figure);
    else if (json_is_integer(figure))
        fprintf(line, "%" JSON_INTEGER_FORMAT, json_integer_value(figure));
    else if (json_is_real(figure) && strstr(name, "_ms"))
        fprintf(line, "%.1f", json_real_value(figure));
    else if (json_is_real(figure))
        fprintf(line, "%.*g", MEASURED_DIGITS, json_real_value(figure));
}

static void put_listed(FILE *line, const table *list, size_t row, size_t in_list) {
    const char *cell = table_cell(list, row, in_list);
    (in_list != list->input && is_plain_number(cell) ? put_cell : put_text)(line, cell);
}

static void put_earlier(FILE *line, const table *earlier, size_t row, size_t in_earlier) {
    const char *cell = table_cell(earlier, row, in_earlier);
    char number[NUMBER_SIZE];
    const bool fits = snprintf(number, sizeof number, "%s", cell) < (int)sizeof number;
    turn_decimal_comma(number);
    put_cell(line, earlier->separator == ';' && fits && is_plain_number(number) ? number : cell);
}

char *row_text(const layout *of, const char *status, const json_t *outcome, size_t row,
               size_t earlier_row) {
    char *text;
    size_t size;
    FILE *line = open_memstream(&text, &size);
    for (size_t index = 0; line && index < of->count; index++) {
        const column *next = &of->columns[index];
        fputs(index > 0 ? "," : "", line);
        if (index == OWN_STATUS)
            put_cell(line, status);
        else if (next->in_list != NO_COLUMN && row != NO_ROW)
            put_listed(line, &of->cohort->list, row, next->in_list);
        else if (index < VH_COUNT(own_names) && outcome)
            put_figure(line, next->name, json_object_get(outcome, next->name));
        else if (earlier_row != NO_ROW)
            put_earlier(line, of->earlier, earlier_row, next->in_earlier);
    }
    return line ? finish(line, &text) : NULL;
}
