/* Reads 3D Slicer's colour table in CSV, and any other table with columns for labels and names. */
#include "io/names/parsers.h"

#include <string.h>

typedef enum column { LABEL, NAME, RED, GREEN, BLUE, TERM, MODIFIER, COLUMNS } column;

/* These are in lower case, and have only the letters of a header. */
static const struct {
    const char *header;
    column meaning;
} headers[] = {
    {"labelvalue", LABEL}, {"label", LABEL},          {"index", LABEL},
    {"name", NAME},        {"colorr", RED},           {"colorg", GREEN},
    {"colorb", BLUE},      {"typecodemeaning", TERM}, {"typemodifiercodemeaning", MODIFIER}};

typedef struct layout {
    char separator;
    size_t cells;
    size_t place[COLUMNS]; /* from 1, and 0 for a column that the table lacks */
} layout;

/* One byte more than a name may have, so that a longer one is refused and not cut short. */
typedef struct cell {
    char text[VH_MAX_LABEL_NAME + 2];
    size_t length;
} cell;

static vh_span span_of(const cell *one) {
    return (vh_span){one->text, one->length};
}

static void append(cell *to, vh_span more) {
    for (size_t at = 0; at < more.length && to->length < sizeof to->text - 1; at++)
        to->text[to->length++] = more.text[at];
    to->text[to->length] = '\0';
}

/* Returns the quote that closes a cell, or NULL. Two quotes together stand for one. */
static const char *closing_quote(const char *at, const char *end) {
    for (; at < end; at++) {
        if (*at == '"' && (at + 1 == end || at[1] != '"'))
            return at;
        at += *at == '"';
    }
    return NULL;
}

/* Takes the next cell, and sets `rest->text` to NULL after the last. Returns false if its quotes
 * are not closed, or text follows them. */
static bool take_cell(vh_span *rest, char separator, cell *out) {
    const char *start = rest->text, *end = start + rest->length;
    while (start < end && *start == ' ')
        start++;
    const bool is_quoted = start < end && *start == '"';
    const char *quote = is_quoted ? closing_quote(++start, end) : start;
    if (!quote)
        return false;
    const char *next = memchr(quote, separator, end - quote), *stop = next ? next : end;
    *rest = next ? (vh_span){next + 1, end - next - 1} : (vh_span){NULL, 0};
    const vh_span text = vh_span_trim((vh_span){start, (is_quoted ? quote : stop) - start});
    out->length = 0;
    for (size_t at = 0; at < text.length; at += 1 + (is_quoted && text.text[at] == '"'))
        append(out, (vh_span){text.text + at, 1});
    return !is_quoted || vh_span_trim((vh_span){quote + 1, stop - quote - 1}).length == 0;
}

static bool is_header(const cell *given, const char *header) {
    for (size_t at = 0; at < given->length; at++) {
        const char letter = (char)(given->text[at] | ('a' - 'A'));
        if (letter >= 'a' && letter <= 'z' && letter != *header++)
            return false;
    }
    return !*header;
}

static bool read_header(vh_span line, layout *table) {
    cell next;
    while (line.text && take_cell(&line, table->separator, &next)) {
        table->cells++;
        for (size_t index = 0; index < VH_COUNT(headers); index++) {
            size_t *place = &table->place[headers[index].meaning];
            /* LabelValue is listed first, and wins over an index that a data frame has added. */
            if (is_header(&next, headers[index].header) && (!*place || index == 0))
                *place = table->cells;
        }
    }
    return table->place[LABEL] && (table->place[NAME] || table->place[TERM]);
}

/* Moves the text to the line after the header. Titles and comments may come before that. */
static bool find_header(const char **text, size_t *lines, layout *table) {
    for (vh_span line; vh_next_line(text, &line);) {
        ++*lines;
        vh_span rest = line;
        const vh_span first = vh_next_word(&rest);
        double number;
        if (vh_span_number(first, &number))
            return false;
        if (first.length == 0 || first.text[0] == '#')
            continue;
        for (const char *separator = ",;\t"; *separator; separator++) {
            *table = (layout){.separator = *separator};
            if (read_header(line, table))
                return true;
        }
    }
    return false;
}

bool vh_is_names_csv(const char *text) {
    size_t lines = 0;
    layout table;
    return find_header(&text, &lines, &table);
}

static vh_status split_row(vh_name_list *list, const layout *table, vh_span line,
                           cell row[COLUMNS]) {
    cell next;
    for (size_t place = 1; line.text; place++) {
        if (!take_cell(&line, table->separator, &next))
            return vh_name_list_fail(list, "the quotes of cell %zu do not enclose it", place);
        if (place > table->cells && next.length > 0)
            return vh_name_list_fail(list,
                                     "the row has more cells than the header's %zu; put a name "
                                     "that has the separator in quotes",
                                     table->cells);
        for (column meaning = 0; meaning < COLUMNS; meaning++)
            if (table->place[meaning] == place)
                append(&row[meaning], span_of(&next));
    }
    return VH_OK;
}

static vh_status parse_row(vh_name_list *list, const layout *table, vh_span line) {
    vh_span rest = line;
    const vh_span first = vh_next_word(&rest);
    /* A spreadsheet's #VALUE! is no comment. */
    if (first.length == 0 || (first.length == 1 && first.text[0] == '#'))
        return VH_OK;
    cell row[COLUMNS] = {0};
    VH_TRY(split_row(list, table, line, row));
    /* In Slicer's tables the name is optional, and the terminology says what the label is. */
    if (row[NAME].length == 0 && row[TERM].length > 0) {
        append(&row[NAME], span_of(&row[TERM]));
        append(&row[NAME], (vh_span){" ", row[MODIFIER].length > 0});
        append(&row[NAME], span_of(&row[MODIFIER]));
    }
    if (row[LABEL].length == 0 && row[NAME].length == 0)
        return VH_OK;
    int32_t label;
    VH_TRY(vh_read_label(list, span_of(&row[LABEL]), &label));
    if (row[RED].length + row[GREEN].length + row[BLUE].length == 0)
        return vh_name_list_add(list, label, span_of(&row[NAME]), NULL);
    uint8_t colour[3];
    const vh_span parts[] = {span_of(&row[RED]), span_of(&row[GREEN]), span_of(&row[BLUE])};
    VH_TRY(vh_read_colour(list, parts, UINT8_MAX, colour));
    return vh_name_list_add(list, label, span_of(&row[NAME]), colour);
}

vh_status vh_parse_names_csv(vh_name_list *list, const char *text) {
    layout table;
    if (!find_header(&text, &list->line, &table))
        return vh_name_list_fail(list, "no header has the columns LabelValue and Name");
    for (vh_span line; vh_next_line(&text, &line);) {
        list->line++;
        VH_TRY(parse_row(list, &table, line));
    }
    return VH_OK;
}
