#include "table.h"

#include "util/decoding.h"
#include "util/text.h"

#include <stdio.h>
#include <strings.h>

#define LINE_ENDS "\r\n"
#define REFUSE(into, ...) (snprintf((into)->error, sizeof(into)->error, __VA_ARGS__), false)

/* A spreadsheet holds 16,384 columns. Each name is compared with all others. */
enum { MAX_COLUMNS = 20000, MAX_QUOTED = 160 };

typedef struct scanner {
    table *into;
    const char *at;
    size_t line;
    char separator;
    char *letter; /* the next free byte of the table's strings */
    size_t cells;
} scanner;

static bool is_blank(const scanner *in, char letter) {
    return (letter == ' ' || letter == '\t') && letter != in->separator;
}

static void skip_blanks(scanner *in) {
    while (is_blank(in, *in->at))
        in->at++;
}

static bool at_cell_end(const scanner *in) {
    return *in->at == in->separator || strchr(LINE_ENDS, *in->at); /* This also finds the 0. */
}

static bool scan_quoted(scanner *in) {
    const size_t opening_line = in->line;
    for (in->at++; *in->at && (in->at[0] != '"' || in->at[1] == '"'); in->at++) {
        in->at += *in->at == '"';
        in->line += vh_ends_line(in->at);
        *in->letter++ = *in->at;
    }
    const bool is_closed = *in->at != '\0';
    in->at += is_closed;
    skip_blanks(in);
    if (is_closed && at_cell_end(in))
        return true;
    return REFUSE(in->into,
                  "line %zu: a cell starts with a quote but does not end with one; close it, and "
                  "double any quote inside it",
                  opening_line);
}

static bool scan_cell(scanner *in) {
    const char *cell = in->into->cells[in->cells++] = in->letter;
    skip_blanks(in);
    if (*in->at == '"') {
        if (!scan_quoted(in))
            return false;
    } else {
        while (!at_cell_end(in))
            *in->letter++ = *in->at++;
        while (in->letter > cell && is_blank(in, in->letter[-1]))
            in->letter--;
    }
    *in->letter++ = '\0';
    return true;
}

/* Scans the next line that is not empty. At the end of the text, the line has no cells. */
static bool scan_line(scanner *in, table_line *line) {
    *line = (table_line){0};
    while (*in->at && line->cells == 0) {
        *line = (table_line){.first_cell = in->cells, .number = in->line};
        for (bool more = true; more; in->at += more) {
            if (!scan_cell(in))
                return false;
            if (in->into->cells[in->cells - 1][0])
                line->cells = in->cells - line->first_cell;
            more = *in->at == in->separator;
        }
        in->at += in->at[0] == '\r';
        in->at += in->at[0] == '\n';
        in->line++;
    }
    return true;
}

static bool scan_header(scanner *in) {
    table *into = in->into;
    if (!scan_line(in, &into->lines[0]))
        return false;
    into->columns = into->lines[0].cells;
    into->input = table_column(into, INPUT_COLUMN);
    return into->input < into->columns;
}

static bool scan_rows(scanner *in) {
    table *into = in->into;
    if (into->columns > MAX_COLUMNS)
        return REFUSE(into, "there are %zu columns, and the limit is %d; give each input a row",
                      into->columns, MAX_COLUMNS);
    for (size_t column = 0; column < into->columns; column++) {
        const char *name = table_name(into, column);
        if (table_column(into, name) < column)
            return REFUSE(into, "two columns are named \"%.80s\"; rename one", name);
    }
    for (;; into->rows++) {
        if (!scan_line(in, &into->lines[into->rows + 1]))
            return false;
        if (into->lines[into->rows + 1].cells == 0)
            return true;
    }
}

/* Excel obeys a first line like sep=; and, saving it again, may pad it with empty cells. */
static char take_separator_line(scanner *in) {
    const char *at = in->at + (*in->at == '"');
    if (strncasecmp(at, "sep=", 4) != 0 || strchr(LINE_ENDS "\"", at[4]))
        return '\0';
    in->at += strcspn(in->at, LINE_ENDS);
    return at[4];
}

static bool make_room(const char *text, const char *separators, table *out) {
    const size_t lines = vh_count_lines(text);
    size_t cells = lines;
    for (const char *at = text; (at = strpbrk(at, separators)); at++)
        cells++;
    out->lines = calloc(lines + 1, sizeof *out->lines);
    out->cells = calloc(cells, sizeof *out->cells);
    out->strings = malloc(strlen(text) + 1);
    return out->lines && out->cells && out->strings;
}

/* The separator is the first one with which the header has an input column. */
static bool parse_text(const char *text, table *out) {
    scanner start = {.into = out, .at = vh_skip_byte_order_mark(text), .line = 1};
    const char stated[] = {take_separator_line(&start), '\0'};
    /* A report always starts like this, but its other column names may contain any separator. */
    const bool has_commas = vh_starts_with(start.at, INPUT_COLUMN ",");
    const char *separators = stated[0] ? stated : has_commas ? "," : "\t;,";
    if (!make_room(text, separators, out))
        return REFUSE(out, "out of memory");
    start.letter = out->strings;
    for (; *separators; separators++) {
        scanner in = start;
        in.separator = out->separator = *separators;
        if (scan_header(&in))
            return scan_rows(&in);
    }
    const char *first = start.at + strspn(start.at, LINE_ENDS " \t");
    if (!*first)
        return REFUSE(out, "the file is empty; its first line must name a column " INPUT_COLUMN);
    const size_t shown = strcspn(first, LINE_ENDS);
    return REFUSE(
        out, "the first line must name the columns, one of them " INPUT_COLUMN ", but it is: %.*s",
        (int)(shown < MAX_QUOTED ? shown : MAX_QUOTED), first);
}

static bool is_workbook(const char *bytes, size_t size) {
    return size >= 4 &&
           (memcmp(bytes, "PK\3\4", 4) == 0 || memcmp(bytes, "\xD0\xCF\x11\xE0", 4) == 0);
}

bool table_parse(const char *bytes, size_t size, table *out) {
    *out = (table){0};
    if (is_workbook(bytes, size))
        return REFUSE(out,
                      "this is a workbook, not text; in the spreadsheet, save it as CSV UTF-8");
    bool is_text;
    char *text = vh_decode(bytes, size, &is_text);
    if (!text)
        return REFUSE(out, "out of memory");
    const bool parsed =
        is_text ? parse_text(text, out)
                : REFUSE(out, "line %zu is not UTF-8 text; in a spreadsheet, save it as CSV UTF-8",
                         vh_count_lines(text));
    free(text);
    if (!parsed)
        out->rows = out->columns = 0;
    return parsed;
}

bool table_of_inputs(const char *const *names, size_t count, table *out) {
    *out = (table){.rows = count,
                   .columns = 1,
                   .lines = calloc(count + 1, sizeof *out->lines),
                   .cells = calloc(count + 1, sizeof *out->cells)};
    if (!out->lines || !out->cells)
        return REFUSE(out, "out of memory");
    for (size_t line = 0; line <= count; line++) {
        out->lines[line] = (table_line){.first_cell = line, .cells = 1, .number = line};
        out->cells[line] = line == 0 ? INPUT_COLUMN : names[line - 1];
    }
    return true;
}

void table_free(table *csv) {
    free(csv->lines);
    free(csv->cells);
    free(csv->strings);
}

static const char *cell_in(const table *csv, const table_line *line, size_t column) {
    return column < line->cells ? csv->cells[line->first_cell + column] : "";
}

const char *table_name(const table *csv, size_t column) {
    return cell_in(csv, &csv->lines[0], column);
}

const char *table_cell(const table *csv, size_t row, size_t column) {
    return column < csv->columns ? cell_in(csv, table_row(csv, row), column) : "";
}

/* A row that is too short is moved to the end of the cells, where it can grow. */
bool table_set(table *csv, size_t row, size_t column, const char *text) {
    table_line *line = &csv->lines[row + 1];
    if (column >= line->cells) {
        size_t end = 0;
        for (const table_line *each = csv->lines; each <= csv->lines + csv->rows; each++)
            end = each->first_cell + each->cells > end ? each->first_cell + each->cells : end;
        const char **cells = realloc(csv->cells, (end + column + 1) * sizeof *cells);
        if (!cells)
            return false;
        csv->cells = cells;
        for (size_t at = 0; at < column; at++)
            cells[end + at] = cell_in(csv, line, at);
        line->first_cell = end;
        line->cells = column + 1;
    }
    csv->cells[line->first_cell + column] = text;
    return true;
}

size_t table_find(const table *csv, const char *name, size_t length) {
    for (size_t column = 0; length > 0 && column < csv->columns; column++) {
        const char *own = table_name(csv, column);
        if (strncasecmp(own, name, length) == 0 && own[length] == '\0')
            return column;
    }
    return csv->columns;
}
