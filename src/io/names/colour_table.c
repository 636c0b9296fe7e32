/* Reads the tables that have a label on each line, with white space between its fields. */
#include "io/names/parsers.h"

#include <string.h>

typedef enum line_form { FORM_UNKNOWN, FORM_ITK_SNAP, FORM_COLOUR_LAST, FORM_NAME_ONLY } line_form;

static const char *const form_names[] = {
    [FORM_ITK_SNAP] = "LABEL R G B A VISIBLE MESH \"NAME\"",
    [FORM_COLOUR_LAST] = "LABEL NAME R G B A",
    [FORM_NAME_ONLY] = "LABEL NAME",
};

enum { ITK_SNAP_NUMBERS = 6, COLOUR_NUMBERS = 4 };

/* The fields of a line after its label. */
typedef struct fields {
    line_form form;
    vh_span name, colour[3];
} fields;

static bool is_number(vh_span word) {
    double value;
    return vh_span_number(word, &value);
}

/* Takes the numbers at the start of `*rest`, up to `most`. The first three go into `colour`. */
static size_t take_numbers(vh_span *rest, size_t most, vh_span colour[3]) {
    for (size_t count = 0;; count++) {
        vh_span after = *rest;
        const vh_span word = vh_next_word(&after);
        if (count == most || !is_number(word))
            return count;
        if (count < 3)
            colour[count] = word;
        *rest = after;
    }
}

static bool starts_with_quote(vh_span text) {
    return text.length > 0 && (text.text[0] == '"' || text.text[0] == '\'');
}

/* Takes a name in quotes. ITK-SNAP does not escape the quotes in a name, so the last one ends it.
 */
static vh_status take_quoted(vh_name_list *list, vh_span *rest, vh_span *name) {
    const char *end = memrchr(rest->text + 1, rest->text[0], rest->length - 1);
    if (!end)
        return vh_name_list_fail(list, "the name's quote is not closed");
    *name = vh_span_trim((vh_span){rest->text + 1, end - rest->text - 1});
    *rest = (vh_span){end + 1, rest->text + rest->length - end - 1};
    return VH_OK;
}

/* A comment starts with a # that stands alone or follows the colour, so "tooth #3" is a name. */
static vh_span without_comment(vh_span text) {
    vh_span rest = text;
    size_t numbers = 0;
    for (vh_span word; (word = vh_next_word(&rest)).length > 0;) {
        if (word.text[0] == '#' && (word.length == 1 || numbers >= 3))
            return vh_span_trim((vh_span){text.text, word.text - text.text});
        numbers = is_number(word) ? numbers + 1 : 0;
    }
    return vh_span_trim(text);
}

/* Takes a name without quotes, and leaves the numbers that end the line, if they may be a colour.
 */
static vh_span take_bare(vh_span *rest) {
    const vh_span whole = without_comment(*rest);
    const char *name_end = whole.text, *end = whole.text + whole.length;
    size_t numbers = 0;
    *rest = whole;
    for (vh_span word; (word = vh_next_word(rest)).length > 0;) {
        numbers = word.text > whole.text && is_number(word) ? numbers + 1 : 0;
        name_end = numbers == 0 ? rest->text : name_end;
    }
    /* Where tabs part the fields, a name may end with a number after a space. */
    const char *tab = memchr(name_end, '\t', end - name_end);
    if (numbers < 2)
        name_end = end;
    else if (numbers > COLOUR_NUMBERS && tab)
        name_end = tab;
    *rest = (vh_span){name_end, end - name_end};
    return vh_span_trim((vh_span){whole.text, name_end - whole.text});
}

static vh_status split_itk_snap(vh_name_list *list, vh_span rest, fields *found) {
    found->form = FORM_ITK_SNAP;
    found->name = rest = vh_span_trim(rest);
    if (!starts_with_quote(rest))
        return rest.length > 0 ? VH_OK : vh_name_list_fail(list, "the name is missing");
    VH_TRY(take_quoted(list, &rest, &found->name));
    rest = vh_span_trim(rest);
    if (rest.length > 0 && rest.text[0] != '#')
        return vh_name_list_fail(list, "there is text after the name's closing quote");
    return VH_OK;
}

/* `most` is the count of the numbers that may follow a name. */
static vh_status split_fields(vh_name_list *list, vh_span rest, size_t most, fields *found) {
    vh_span after = rest;
    const size_t leading = take_numbers(&after, ITK_SNAP_NUMBERS, found->colour);
    if (leading == ITK_SNAP_NUMBERS)
        return split_itk_snap(list, after, found);
    if (rest.length == 0 || leading > 1)
        return vh_name_list_fail(list, "the line is neither %s nor %s", form_names[FORM_ITK_SNAP],
                                 form_names[FORM_COLOUR_LAST]);
    if (starts_with_quote(rest))
        VH_TRY(take_quoted(list, &rest, &found->name));
    else
        found->name = take_bare(&rest);
    const size_t numbers = take_numbers(&rest, SIZE_MAX, found->colour);
    rest = vh_span_trim(rest);
    if (rest.length > 0 && rest.text[0] != '#')
        return vh_name_list_fail(list, "what follows the name is not R G B A");
    if (numbers > 0 && (numbers < 3 || numbers > most))
        return vh_name_list_fail(list,
                                 "the name is followed by %zu number%s instead of R G B A; put a "
                                 "name that ends with a number in quotes",
                                 numbers, numbers > 1 ? "s" : "");
    found->form = numbers > 0 ? FORM_COLOUR_LAST : FORM_NAME_ONLY;
    return VH_OK;
}

/* All lines must have one form. Otherwise a mistyped colour would become a part of the name. */
static vh_status parse_line(vh_name_list *list, vh_span line, size_t most, line_form *form) {
    const vh_span first = vh_next_word(&line);
    if (first.length == 0 || first.text[0] == '#')
        return VH_OK;
    if (!is_number(first))
        return vh_name_list_fail(list, "the line starts with neither a label's number nor #");
    int32_t label;
    VH_TRY(vh_read_label(list, first, &label));
    fields found = {.form = FORM_UNKNOWN};
    VH_TRY(split_fields(list, vh_span_trim(line), most, &found));
    if (*form != FORM_UNKNOWN && found.form != *form)
        return vh_name_list_fail(list, "the line is not %s, as those before it are",
                                 form_names[*form]);
    *form = found.form;
    if (found.form == FORM_NAME_ONLY)
        return vh_name_list_add(list, label, found.name, NULL);
    uint8_t colour[3];
    VH_TRY(vh_read_colour(list, found.colour, UINT8_MAX, colour));
    return vh_name_list_add(list, label, found.name, colour);
}

vh_status vh_parse_colour_table(vh_name_list *list, const char *text) {
    /* A FreeSurfer table that declares tissue types has one after each colour. */
    const size_t most = COLOUR_NUMBERS + (strstr(text, "#ctTType") != NULL);
    line_form form = FORM_UNKNOWN;
    for (vh_span line; vh_next_line(&text, &line);) {
        list->line++;
        VH_TRY(parse_line(list, line, most, &form));
    }
    return VH_OK;
}
