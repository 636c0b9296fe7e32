#include "template.h"

#include "util/names.h"
#include "util/paths.h"
#include "util/spelling.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

static const char *const built_in_names[] = {"stem", "name", "parent", "folder", "row"};

bool next_token(const char **text, token *next) {
    const char *at = *text;
    if (!*at)
        return false;
    if (at[0] == '{' && at[1] != '{') {
        const size_t length = strcspn(at + 1, "}");
        const bool is_closed = at[1 + length] == '}';
        *next = (token){is_closed ? TOKEN_FIELD : TOKEN_UNCLOSED, at + 1, length};
        *text += 1 + length + is_closed;
    } else if (at[0] == '{' || at[0] == '}') {
        *next = (token){TOKEN_TEXT, at, 1};
        *text += at[1] == at[0] ? 2 : 1;
    } else {
        *next = (token){TOKEN_TEXT, at, strcspn(at, "{}")};
        *text += next->length;
    }
    return true;
}

bool has_field(const char *text) {
    for (token next; next_token(&text, &next);)
        if (next.kind != TOKEN_TEXT)
            return true;
    return false;
}

bool is_field(const token *field, const char *name) {
    return field->kind == TOKEN_FIELD && field->length == strlen(name) &&
           strncasecmp(field->text, name, field->length) == 0;
}

const char *series_field(const template_word *word, const token *field) {
    const char *own = word->role == ROLE_OUTPUT ? vh_output_field(word->text) : NULL;
    const bool is_own = own && field->kind == TOKEN_FIELD && field->length + 2 == strlen(own) &&
                        strncasecmp(field->text, own + 1, field->length) == 0;
    return is_own ? own : NULL;
}

void built_in_field(const token *field, const char *input, size_t row, char value[PATH_MAX]) {
    char path[PATH_MAX], folder[PATH_MAX], resolved[PATH_MAX];
    int length = (int)strlen(input);
    while (length > 1 && input[length - 1] == '/')
        length--;
    snprintf(path, sizeof path, "%.*s", length, input);
    vh_folder_name(path, folder);
    const char *name = vh_base_name(is_field(field, "parent") ? folder : path);
    if (is_field(field, "parent") && (strcmp(name, ".") == 0 || strcmp(name, "..") == 0)) {
        vh_resolve_path(folder, resolved);
        name = vh_base_name(resolved);
    }
    if (is_field(field, "row"))
        snprintf(value, PATH_MAX, "%zu", row + 1);
    else if (is_field(field, "stem"))
        snprintf(value, PATH_MAX, "%.*s", (int)vh_stem_length(name), name);
    else
        snprintf(value, PATH_MAX, "%s", is_field(field, "folder") ? folder : name);
}

static word_role role_of(const vh_step_word *word) {
    if (word->role != VH_WORD_OPERAND && word->role != VH_WORD_VALUE)
        return ROLE_KEYWORD;
    if (!word->option && word->step->kind == VH_STEP_WRITE)
        return ROLE_OUTPUT;
    if (!word->option)
        return word->step->kind == VH_STEP_RECIPE ? ROLE_SOURCE : ROLE_VALUE;
    switch (word->option->kind) {
    case VH_OPTION_IMAGE:
        return ROLE_SOURCE;
    case VH_OPTION_AXIS_LENGTHS:
    case VH_OPTION_NUMBERS:
        return ROLE_LENGTHS;
    case VH_OPTION_NUMBER:
    case VH_OPTION_AMOUNT:
    case VH_OPTION_BOUND:
    case VH_OPTION_RAS_POINT:
    case VH_OPTION_LPS_POINT:
        return ROLE_NUMBER;
    default:
        return ROLE_VALUE;
    }
}

static void add_word(command_template *line, const char *text, size_t value_at, word_role role) {
    template_word *word = &line->words[line->count++];
    *word = (template_word){text, value_at, role, NULL, NULL};
    line->writes |= is_written(word);
}

static exit_status parse_steps(const arguments *args, command_template *out) {
    vh_step_word word = VH_STEP_WORD;
    for (; out->step_words < args->step_word_count; out->step_words++) {
        const char *text = args->step_words[out->step_words];
        const vh_word_role awaited = word.awaits;
        vh_read_step_word(&word, text);
        const word_role role = role_of(&word);
        const bool name_varies = word.value_at ? memchr(text, '{', word.value_at) != NULL
                                               : role == ROLE_KEYWORD && has_field(text);
        if (name_varies && !out->is_malformed)
            return FAIL(STATUS_USAGE,
                        "%s stands where a step or an option is named, but a cell is only a value; "
                        "write it like --seed {seed}, or choose the steps with `recipe {column}`",
                        text);
        out->is_malformed |= word.role == VH_WORD_UNKNOWN_STEP ||
                             word.role == VH_WORD_UNKNOWN_OPTION ||
                             (awaited && (word.role != awaited || word.value_at));
        out->steps_vary |= role != ROLE_OUTPUT && has_field(text);
        add_word(out, text, word.value_at, role);
        out->words[out->count - 1].step = word.step;
    }
    out->is_malformed |= word.awaits != VH_WORD_NONE;
    return STATUS_DONE;
}

exit_status template_parse(const arguments *args, command_template *out) {
    out->words = calloc(args->step_word_count + OPTION_COUNT, sizeof *out->words);
    if (!out->words)
        return FAIL_MEMORY();
    TRY(parse_steps(args, out));
    if (args->output)
        add_word(out, args->output, 0, ROLE_OUTPUT);
    if (args->preview)
        add_word(out, args->preview, 0, ROLE_PREVIEW);
    for (option_id id = 0; id < OPTION_COUNT; id++) {
        if (id == OPTION_NAMES && args->given[id]) {
            add_word(out, args->given[id], 0, ROLE_NAMES);
            out->steps_vary |= has_field(args->given[id]);
        } else if (options[id].takes_fields && args->given[id] && strchr(args->given[id], '{')) {
            add_word(out, args->given[id], 0, id == OPTION_SPACING ? ROLE_LENGTHS : ROLE_VALUE);
            out->words[out->count - 1].command_option = &options[id];
        }
    }
    return STATUS_DONE;
}

static exit_status check_field(const char *word, const token *field, const table *list,
                               const char *advice) {
    char name[80], known[1024] = "";
    snprintf(name, sizeof name, "%.*s", (int)field->length, field->text);
    vh_spelling spelling = {.typed = name};
    for (size_t index = 0; index < list->columns + VH_COUNT(built_in_names); index++) {
        const char *other =
            index < list->columns ? table_name(list, index) : built_in_names[index - list->columns];
        if (!other[0])
            continue;
        if (is_field(field, other))
            return STATUS_DONE;
        vh_spelling_offer(&spelling, other);
        snprintf(known + strlen(known), sizeof known - strlen(known), " {%s}", other);
    }
    if (spelling.best)
        return FAIL(STATUS_USAGE, "%s: there is no {%s}; did you mean {%s}?", word, name,
                    spelling.best);
    return FAIL(STATUS_USAGE, "%s: there is no {%s}, only%s%s", word, name, known, advice);
}

exit_status template_check(const command_template *line, const arguments *args, const table *list) {
    const char *advice = args->list ? "" : "; --list adds its columns";
    for (const template_word *word = line->words; word < line->words + line->count; word++) {
        const char *rest = word->text;
        for (token next; next_token(&rest, &next);) {
            if (next.kind == TOKEN_UNCLOSED)
                return FAIL(STATUS_USAGE, "%s: a { is not closed; write {{ for the brace itself",
                            word->text);
            if (next.kind == TOKEN_FIELD && !series_field(word, &next))
                TRY(check_field(word->text, &next, list, advice));
        }
    }
    return STATUS_DONE;
}

bool template_uses(const command_template *line, const char *name) {
    for (size_t index = 0; index < line->count; index++) {
        const char *rest = line->words[index].text;
        for (token next; next_token(&rest, &next);)
            if (is_field(&next, name))
                return true;
    }
    return false;
}
