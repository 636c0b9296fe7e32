#include "script.h"

#include "../options.h"
#include "template.h"

#include <stdlib.h>
#include <string.h>

static bool is_option(const char *word) {
    return strncmp(word, "--", 2) == 0;
}

static word_role operand_role(const vh_step_info *step) {
    if (!step->operand)
        return ROLE_KEYWORD;
    if (step == vh_step_named("save"))
        return ROLE_OUTPUT;
    return step == vh_step_named("as") || step == vh_step_named("use") ? ROLE_VALUE : ROLE_SOURCE;
}

static word_role value_role(const vh_option_info *info) {
    switch (info->kind) {
    case VH_OPTION_FLAG:
        return ROLE_KEYWORD;
    case VH_OPTION_IMAGE:
        return ROLE_SOURCE;
    case VH_OPTION_AXIS_LENGTHS:
        return ROLE_LENGTHS;
    case VH_OPTION_NUMBER:
    case VH_OPTION_AMOUNT:
    case VH_OPTION_RAS_POINT:
    case VH_OPTION_LPS_POINT:
        return ROLE_MEASURE;
    default:
        return ROLE_VALUE;
    }
}

/* Gives the role of the word that it makes follow. */
static word_role read_keyword(script *out, script_word *word, const vh_step_info **step) {
    if (!is_option(word->text)) {
        *step = vh_step_named(word->text);
        out->is_malformed |= !*step;
        return *step ? operand_role(*step) : ROLE_KEYWORD;
    }
    const vh_option_info *info = step_option_named(*step, word->text);
    const char *equals = strchr(word->text, '=');
    out->is_malformed |= !info;
    const word_role value = info ? value_role(info) : ROLE_VALUE;
    if (!equals)
        return value;
    word->role = value;
    word->value_at = (size_t)(equals + 1 - word->text);
    return ROLE_KEYWORD;
}

static exit_status read_steps(const arguments *typed, script *out) {
    const vh_step_info *step = NULL;
    word_role expected = ROLE_KEYWORD;
    for (; out->count < typed->step_word_count; out->count++) {
        script_word *word = &out->words[out->count];
        *word = (script_word){.text = typed->step_words[out->count]};
        const bool was_well_formed = !out->is_malformed;
        if (expected == ROLE_KEYWORD || is_option(word->text)) {
            out->is_malformed |= expected != ROLE_KEYWORD;
            expected = read_keyword(out, word, &step);
        } else {
            word->role = expected;
            if (expected == ROLE_OUTPUT)
                word[-1].role = ROLE_SAVE;
            expected = ROLE_KEYWORD;
        }
        const bool varies = has_field(word->text + word->value_at);
        const bool is_name = word->role == ROLE_KEYWORD || memchr(word->text, '{', word->value_at);
        if (is_name && was_well_formed && has_field(word->text))
            return FAIL(STATUS_USAGE,
                        "%s stands where a step or an option is named, but a cell is only a value; "
                        "write it like --seed {seed}, or choose the steps with `recipe {column}`",
                        word->text);
        out->steps_vary |= varies && word->role != ROLE_OUTPUT;
    }
    out->is_malformed |= expected != ROLE_KEYWORD;
    out->step_words = out->count;
    return STATUS_DONE;
}

exit_status script_read(const arguments *typed, script *out) {
    *out = (script){.words = calloc(typed->step_word_count + OPTION_COUNT, sizeof *out->words)};
    if (!out->words)
        return FAIL_MEMORY();
    TRY(read_steps(typed, out));
    if (typed->output)
        out->words[out->count++] = (script_word){.text = typed->output, .role = ROLE_OUTPUT};
    if (typed->preview)
        out->words[out->count++] = (script_word){.text = typed->preview, .role = ROLE_PREVIEW};
    for (option_id id = 0; id < OPTION_COUNT; id++)
        if (options[id].takes_fields && typed->given[id] && strchr(typed->given[id], '{'))
            out->words[out->count++] =
                (script_word){.text = typed->given[id],
                              .role = id == OPTION_SPACING ? ROLE_LENGTHS : ROLE_VALUE,
                              .of_option = &options[id]};
    for (size_t index = 0; index < out->count; index++)
        out->writes |= is_written(&out->words[index]);
    return STATUS_DONE;
}

void script_free(script *of) {
    free(of->words);
}
