#include "table_layout.h"

#include "cells.h"
#include "util/text.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define STEP_COLUMN "step"

static size_t place_of(const table_layout *layout, const char *name) {
    size_t place = 0;
    while (place < layout->count && strcasecmp(layout->names[place], name) != 0)
        place++;
    return place;
}

bool layout_has(const table_layout *layout, const char *name) {
    return place_of(layout, name) < layout->count ||
           (layout->has_steps && strcasecmp(name, STEP_COLUMN) == 0);
}

/* A new column goes before the one that follows it in its own step, so the usual order holds. */
static bool add_columns(table_layout *layout, const step_rows *rows) {
    char **names = reallocarray(layout->names, layout->count + rows->columns, sizeof *names);
    if (!names)
        return false;
    layout->names = names;
    for (size_t column = rows->columns, next = layout->count; column-- > 0;) {
        const size_t place = place_of(layout, rows->cells[column]);
        if (place < layout->count) {
            next = place;
            continue;
        }
        char *name = strdup(rows->cells[column]);
        if (!name)
            return false;
        memmove(&names[next + 1], &names[next], (layout->count++ - next) * sizeof *names);
        names[next] = name;
    }
    return true;
}

static bool has_non_ascii(const char *bytes, size_t size) {
    unsigned char all = 0;
    for (size_t at = 0; at < size; at++)
        all |= (unsigned char)bytes[at];
    return all & 0x80;
}

bool layout_add(table_layout *layout, const measurements *rows) {
    layout->has_non_ascii |= has_non_ascii(rows->bytes, rows->size);
    for (const step_rows *one = rows->steps; one < rows->steps + rows->step_count; one++) {
        if (!layout->first_step)
            layout->first_step = strdup(one->step);
        if (!layout->first_step || !add_columns(layout, one))
            return false;
        layout->has_steps |= strcmp(layout->first_step, one->step) != 0;
    }
    return true;
}

void layout_add_text(table_layout *layout, const char *text) {
    layout->has_non_ascii |= has_non_ascii(text, strlen(text));
}

void layout_free(table_layout *layout) {
    for (size_t place = 0; place < layout->count; place++)
        free(layout->names[place]);
    free(layout->names);
    free(layout->first_step);
}

/* Returns what separates these cells from the next. */
static const char *put_start(FILE *file, const table_layout *layout, const char *lead,
                             const char *step) {
    fputs(lead, file);
    if (layout->has_steps)
        fprintf(file, "%s%s", lead[0] ? "," : "", step);
    return lead[0] || layout->has_steps ? "," : "";
}

void put_header(FILE *file, const table_layout *layout, const char *lead) {
    if (layout->has_non_ascii) /* Excel reads UTF-8 only after a byte order mark. */
        fputs(VH_BYTE_ORDER_MARK, file);
    const char *separator = put_start(file, layout, lead, STEP_COLUMN);
    for (size_t place = 0; place < layout->count; place++, separator = ",")
        fprintf(file, "%s%s", separator, layout->names[place]);
    fputc('\n', file);
}

static void put_row(FILE *file, const table_layout *layout, const char *lead, const step_rows *one,
                    const size_t *columns, size_t row) {
    const char *separator = put_start(file, layout, lead, one->step);
    for (size_t place = 0; place < layout->count; place++, separator = ",") {
        const char *text = cell_text(one, row, columns[place]);
        fputs_unlocked(separator, file);
        if (text[0] && one->kinds[columns[place]] == 't')
            put_text(file, text);
        else
            fputs_unlocked(text, file);
    }
    fputc('\n', file);
}

bool put_rows(FILE *file, const table_layout *layout, const char *lead, const measurements *rows) {
    size_t *columns = calloc(layout->count + 1, sizeof *columns);
    if (!columns)
        return false;
    for (const step_rows *one = rows->steps; one < rows->steps + rows->step_count; one++) {
        for (size_t place = 0; place < layout->count; place++)
            columns[place] = find_column(one, layout->names[place]);
        for (size_t row = 0; row < one->rows; row++)
            put_row(file, layout, lead, one, columns, row);
    }
    free(columns);
    return true;
}
