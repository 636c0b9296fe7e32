#include "item.h"

#include "../cells.h"
#include "util/names.h"
#include "util/paths.h"

#include <ctype.h>
#include <errno.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

bool item_fails(item *one, vh_status status, const char *format, ...) {
    if (one->status != VH_OK)
        return false;
    one->status = status;
    va_list values;
    va_start(values, format);
    vsnprintf(one->error, sizeof one->error, format, values);
    va_end(values);
    return false;
}

bool item_checked(item *one, const vh_context *context, vh_status status) {
    return status == VH_OK || item_fails(one, status, "%s", vh_context_error(context));
}

bool item_could_read(item *one, const char *path, int error) {
    if (error == ENOMEM)
        return ITEM_FAILS_MEMORY(one);
    return !error ||
           item_fails(one, VH_ERROR_FILE, "%s: cannot be read: %s", path, strerror(error));
}

bool path_exists(const char *path) {
    return access(path, F_OK) == 0;
}

bool has_content(const char *path) {
    struct stat facts;
    return stat(path, &facts) == 0 && S_ISREG(facts.st_mode) && facts.st_size > 0;
}

static bool append(item *one, char word[PATH_MAX], const char *text, size_t length) {
    if (strlen(word) + length >= PATH_MAX - 1)
        return item_fails(one, VH_ERROR_DATA, "%.60s%.60s...: the text is too long", word, text);
    *(char *)mempcpy(strchr(word, '\0'), text, length) = '\0';
    return true;
}

static void replace_backslashes(char *path) {
    while ((path = strchr(path, '\\')))
        *path = '/';
}

static bool check_no_drive(item *one, const char *path) {
    return !isalpha((unsigned char)path[0]) || path[1] != ':' || path[2] != '/' ||
           item_fails(one, VH_ERROR_FILE,
                      "%s is a path on Windows; write it as this machine sees it, or from the "
                      "list's folder",
                      path);
}

/* A relative path in a list starts from the current folder or from the list's folder. */
static bool find_listed(item *one, char path[PATH_MAX]) {
    char beside[PATH_MAX], here[PATH_MAX], there[PATH_MAX];
    vh_folder_name(one->batch->args->list, beside);
    if (!path_exists(path) && !check_no_drive(one, path))
        return false;
    if (path[0] == '/' || !append(one, beside, "/", 1) ||
        !append(one, beside, path, strlen(path)) || !path_exists(beside))
        return one->status == VH_OK;
    if (!path_exists(path))
        memcpy(path, beside, PATH_MAX);
    vh_resolve_path(path, here);
    vh_resolve_path(beside, there);
    return strcmp(here, there) == 0 ||
           item_fails(one, VH_ERROR_FILE,
                      "%s is both in the current folder and beside the list; run the batch from "
                      "the list's folder, or write the whole path",
                      path);
}

/* Returns whether the row names an input, even if that fails the item. */
static bool find_input(item *one) {
    const char *cell = input_cell(one->batch, one->row), *list = one->batch->args->list;
    if (!cell[0])
        return item_fails(one, VH_ERROR_DATA, "%s %zu names no input",
                          list ? "the list's line" : "word",
                          table_row(&one->batch->list, one->row)->number);
    if (!append(one, one->input, cell, strlen(cell)))
        return false;
    if (list && !path_exists(one->input))
        replace_backslashes(one->input);
    if (list)
        find_listed(one, one->input);
    return true;
}

/* A list that is not comma-separated may come from a locale with decimal commas. No length in an
 * image reaches 1000, so a point in a length is always the decimal sign. */
static bool read_numbers(item *one, word_role role, const token *field, char *value) {
    const char separator = one->batch->list.separator;
    if (drop_brackets(value) || role == ROLE_VALUE)
        return true;
    if (role == ROLE_NUMBER && separator != ',' && may_group_thousands(value))
        return item_fails(one, VH_ERROR_DATA,
                          "{%.*s} is %s, whose point may group thousands or start a fraction; "
                          "leave it out, or write a fourth decimal",
                          (int)field->length, field->text, value);
    if (separator == ';')
        replace_decimal_comma(value);
    else if (role == ROLE_LENGTHS && may_have_decimal_comma(value))
        return item_fails(one, VH_ERROR_DATA,
                          "{%.*s} is %s, which may be one number or two; write one with a decimal "
                          "point, or two in brackets, like [%s]",
                          (int)field->length, field->text, value, value);
    return true;
}

static bool field_value(item *one, const template_word *word, const token *field,
                        char value[PATH_MAX]) {
    const table *list = &one->batch->list;
    const size_t column = table_find(list, field->text, field->length);
    if (series_field(word, field)) {
        snprintf(value, PATH_MAX, "%s", series_field(word, field));
    } else if (column == list->input) {
        snprintf(value, PATH_MAX, "%s", one->input);
    } else if (column == list->columns) {
        built_in_field(field, one->input, one->row, value);
    } else {
        snprintf(value, PATH_MAX, "%s", table_cell(list, one->row, column));
        if (!is_value(word))
            replace_backslashes(value);
        else if (!read_numbers(one, word->role, field, value))
            return false;
    }
    return value[0] ||
           item_fails(one, VH_ERROR_DATA, "{%.*s} is empty", (int)field->length, field->text);
}

static bool starts_with_cell(const table *list, const char *text) {
    token first;
    if (!next_token(&text, &first) || first.kind != TOKEN_FIELD)
        return false;
    const size_t column = table_find(list, first.text, first.length);
    return column < list->columns && column != list->input;
}

static int count_dot_dots(const char *path) {
    int count = 0;
    for (const char *dots = path; (dots = strstr(dots, "..")); dots++)
        count += (dots == path || dots[-1] == '/') && (!dots[2] || dots[2] == '/');
    return count;
}

/* `trusted` is the output with an x for each field, except for the input's own path at its start.
 * A cell may be an absolute path only if it stands for a whole folder or file. */
static bool stays_in_folder(item *one, const char *trusted, const char *filled) {
    const bool may_be_absolute = trusted[0] == '/' || !trusted[1] || trusted[1] == '/';
    if (count_dot_dots(filled) <= count_dot_dots(trusted) && (filled[0] != '/' || may_be_absolute))
        return true;
    return item_fails(one, VH_ERROR_DATA,
                      "%s: a field would put this output outside its folder; remove the .. or the "
                      "leading / from the cell, or name the output by {parent} or {stem}",
                      filled);
}

/* The library would take a {label} that was meant as text for the field. */
static bool check_label_fields(item *one, const char *filled, size_t typed) {
    const char *field = vh_output_field(filled);
    if (!field || strcmp(field, VH_LABEL_FIELD) != 0 || vh_count_text(filled, field) == typed)
        return true;
    return item_fails(one, VH_ERROR_DATA,
                      "%s: a {label} that is only text would be taken for the label's number; name "
                      "the output by {row} or another column",
                      filled);
}

static bool fill_fields(item *one, const template_word *word, char filled[PATH_MAX]) {
    const char *rest = word->text + word->value_at;
    const bool is_listed = starts_with_cell(&one->batch->list, rest);
    char value[PATH_MAX], trusted[PATH_MAX] = "";
    size_t series_fields = 0;
    for (token next; next_token(&rest, &next);) {
        bool is_trusted = true;
        if (next.kind == TOKEN_FIELD) {
            series_fields += series_field(word, &next) != NULL;
            if (!field_value(one, word, &next, value))
                return false;
            is_trusted = !filled[0] && !is_listed &&
                         (is_field(&next, "folder") || is_field(&next, INPUT_COLUMN));
            next = (token){TOKEN_TEXT, value, strlen(value)};
        }
        if (!append(one, filled, next.text, next.length) ||
            !append(one, trusted, is_trusted ? next.text : "x", is_trusted ? next.length : 1))
            return false;
    }
    if (word->role == ROLE_OUTPUT && !check_label_fields(one, filled, series_fields))
        return false;
    if (is_written(word))
        return stays_in_folder(one, trusted, filled) && (!is_listed || check_no_drive(one, filled));
    const bool is_read =
        word->role == ROLE_NAMES || (word->role == ROLE_SOURCE && !vh_recipe_named(filled));
    return !is_read || !is_listed || find_listed(one, filled);
}

/* Returns a new string, or NULL after a failure. */
static char *fill_word(item *one, const template_word *word) {
    const char *text = word->text + word->value_at;
    char filled[PATH_MAX] = "", *whole;
    if (!fill_fields(one, word, filled))
        return NULL;
    /* The library would take such a cell for an option or for a named image. */
    const bool misleads =
        has_field(text) && text[0] != '@' && (filled[0] == '@' || strncmp(filled, "--", 2) == 0);
    const char *prefix = misleads ? "./" : "";
    if (misleads && is_value(word))
        item_fails(one, VH_ERROR_DATA, "%s cannot be \"%s\": a cell is one value", text, filled);
    else if (asprintf(&whole, "%.*s%s%s", (int)word->value_at, word->text, prefix, filled) < 0)
        ITEM_FAILS_MEMORY(one);
    else
        return whole;
    return NULL;
}

bool item_fill(const cohort *batch, size_t row, item *out) {
    const command_template *line = &batch->line;
    *out = (item){.batch = batch,
                  .row = row,
                  .words = calloc(line->count + 1, sizeof(char *)),
                  .outputs = calloc(line->count + 1, sizeof(char *)),
                  .output = ""};
    if (!out->words || !out->outputs)
        return ITEM_FAILS_MEMORY(out);
    if (!find_input(out))
        return false;
    const table_line *cells = table_row(&batch->list, row);
    if (cells->cells > batch->list.columns)
        return item_fails(out, VH_ERROR_DATA,
                          "line %zu of the list has %zu cells under %zu columns; put a cell that "
                          "has commas in quotes, like \"6,35,108\"",
                          cells->number, cells->cells, batch->list.columns);
    /* The loop continues after a failure, because the item's output identifies its report row. */
    arguments own = *batch->args;
    for (size_t index = 0, outputs = 0; index < line->count; index++) {
        const template_word *word = &line->words[index];
        const option *varied = word->command_option;
        char *filled = out->words[index] = fill_word(out, word);
        if (word->role == ROLE_OUTPUT)
            out->output = filled ? filled : "";
        if (filled && is_written(word))
            out->outputs[outputs++] = filled;
        if (filled && varied && !varied->parse(filled, &own))
            item_fails(out, VH_ERROR_DATA, "%s takes %s, not \"%s\"", varied->name,
                       varied->expected, filled);
    }
    out->read = own.read;
    return out->status == VH_OK;
}

void item_free(item *one) {
    for (size_t index = 0; one->words && index < one->batch->line.count; index++)
        free(one->words[index]);
    free(one->words);
    free(one->outputs);
    vh_chain_free(one->chain);
}

/* A step may take the image of an earlier `save` by its path, and then no file is read. */
static bool is_saved_first(const item *one, const char *path) {
    const command_template *line = &one->batch->line;
    for (size_t index = 0; index < line->step_words; index++) {
        const template_word *word = &line->words[index];
        if ((word->role == ROLE_OUTPUT || word->role == ROLE_SOURCE) &&
            strcmp(one->words[index] + word->value_at, path) == 0)
            return word->role == ROLE_OUTPUT;
    }
    return false;
}

const char *item_next_source(const item *one, size_t *cursor) {
    if (*cursor == 0) {
        *cursor = 1;
        return one->input[0] ? one->input : NULL;
    }
    const char *path;
    while (one->chain && (path = vh_chain_needed_file(one->chain, (*cursor)++ - 1)))
        if (!is_saved_first(one, path))
            return path;
    return NULL;
}
