#include "command_line.h"

#include "util/spelling.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { NAME_SIZE = 64 };

bool has_word(const char *const *words, const char *wanted) {
    for (; *words; words++)
        if (strcmp(*words, wanted) == 0)
            return true;
    return false;
}

/* A negative number is a value. */
static bool looks_like_option(const char *word) {
    return word[0] == '-' && (word[1] == '-' || isalpha((unsigned char)word[1]));
}

static const char *without_dashes(const char *name) {
    return name + strspn(name, "-");
}

static vh_spelling nearest_step_option(const char *name) {
    vh_spelling spelling = {.typed = without_dashes(name)};
    const vh_step_info *step;
    for (size_t index = 0; (step = vh_step_at(index)); index++)
        for (size_t place = 0; vh_step_option_at(step, place); place++)
            vh_spelling_offer(&spelling, vh_step_option_at(step, place)->name);
    return spelling;
}

static vh_spelling nearest_own_option(const command *chosen, const char *name) {
    vh_spelling spelling = {.typed = without_dashes(name)};
    for (option_id id = 0; id < OPTION_COUNT; id++)
        if (command_takes(chosen, id))
            vh_spelling_offer(&spelling, without_dashes(options[id].name));
    return spelling;
}

/* Decides who reports an option that the command does not take. The library does, unless the name
 * is another command's option or looks like a misspelling of one of this command's. */
static bool is_meant_for_a_step(const command *chosen, const char *name) {
    const vh_spelling of_step = nearest_step_option(name);
    if (of_step.best && of_step.distance == 0)
        return true;
    if (option_named(name) != OPTION_COUNT)
        return false;
    const vh_spelling own = nearest_own_option(chosen, name);
    return !own.best || (of_step.best && of_step.distance <= own.distance);
}

static exit_status refuse_option(const command *chosen, const char *name) {
    if (chosen->takes_steps && vh_step_named(without_dashes(name)))
        return FAIL(STATUS_USAGE, "%s has no option %s; the step %s is written without dashes",
                    chosen->name, name, without_dashes(name));
    const char *suggestion = nearest_own_option(chosen, name).best;
    if (suggestion && option_named(name) == OPTION_COUNT)
        return FAIL(STATUS_USAGE, "unknown option %s; did you mean --%s?", name, suggestion);
    return FAIL(STATUS_USAGE, "%s has no option %s; see `voxhalo help %s`", chosen->name, name,
                chosen->name);
}

/* Takes the option at `*cursor`, and moves on to its value if that is the next word. */
static exit_status take_option(const command *chosen, option_id id, const char *name,
                               const char ***cursor, arguments *args) {
    const option *taken = &options[id];
    const char *equals = strchr(**cursor, '=');
    if (taken->placeholder && args->given[id])
        return FAIL(STATUS_USAGE, "%s is given twice", name);
    args->given[id] = "";
    if (!taken->placeholder && taken->parse)
        taken->parse("", args);
    if (!taken->placeholder)
        return equals ? FAIL(STATUS_USAGE, "%s takes no value", name) : STATUS_DONE;
    const char *value = equals ? equals + 1 : *++*cursor;
    if (value && !equals && looks_like_option(value) && vh_step_named(without_dashes(name)))
        return FAIL(STATUS_USAGE, "%s needs %s; the step %s is written without dashes", name,
                    taken->expected, without_dashes(name));
    if (!value || (!equals && looks_like_option(value)))
        return FAIL(STATUS_USAGE, "%s needs %s", name, taken->expected);
    args->given[id] = value;
    const bool varies = chosen->takes_inputs && taken->takes_fields && strchr(value, '{');
    if (!varies && !take_value(id, value, args))
        return FAIL(STATUS_USAGE, "%s takes %s, not \"%s\"", name, taken->expected, value);
    return STATUS_DONE;
}

static exit_status take_input(const command *chosen, const char *word, arguments *args) {
    if (vh_step_named(word) && access(word, F_OK) != 0)
        return FAIL(STATUS_USAGE, "%s is a step, so -- must come before it: voxhalo %s %s", word,
                    chosen->name, chosen->usage);
    args->inputs[args->input_count++] = word;
    args->step_words++;
    return STATUS_DONE;
}

static exit_status take_words(const command *chosen, const char **words, arguments *args) {
    /* The inputs and then the step words are moved to the front of `words`, behind the cursor. */
    args->inputs = args->step_words = words;
    bool after_dashes = false;
    for (const char **cursor = words; *cursor; cursor++) {
        const char *word = *cursor;
        const bool among_steps = chosen->takes_steps && (args->operand || after_dashes);
        if (chosen->takes_inputs && !after_dashes && strcmp(word, "--") == 0) {
            after_dashes = true;
            continue;
        }
        if (looks_like_option(word)) {
            char name[NAME_SIZE];
            snprintf(name, sizeof name, "%.*s", (int)strcspn(word, "="), word);
            const option_id id = option_named(name);
            if (id != OPTION_COUNT && command_takes(chosen, id)) {
                TRY(take_option(chosen, id, name, &cursor, args));
                continue;
            }
            if (!among_steps || !is_meant_for_a_step(chosen, name))
                return refuse_option(chosen, name);
        }
        if (among_steps)
            args->step_words[args->step_word_count++] = word;
        else if (chosen->takes_inputs)
            TRY(take_input(chosen, word, args));
        else if (chosen->operand && !args->operand)
            args->operand = word;
        else if (chosen->second_operand && !args->second_operand)
            args->second_operand = word;
        else
            return FAIL(STATUS_USAGE, "unexpected \"%s\"; see `voxhalo help %s`", word,
                        chosen->name);
    }
    const char *missing = args->operand ? chosen->second_operand : chosen->operand;
    if (missing && !chosen->operand_is_optional && !args->second_operand)
        return FAIL(STATUS_USAGE, "%s is missing: voxhalo %s %s", missing, chosen->name,
                    chosen->usage);
    return STATUS_DONE;
}

static exit_status refuse_command(const char *word) {
    if (vh_step_named(word))
        return FAIL(STATUS_USAGE, "%s is a step, not a command: voxhalo run INPUT %s ... -o OUTPUT",
                    word, word);
    if (option_named(word) != OPTION_COUNT)
        return FAIL(STATUS_USAGE, "%s must come after the command; see `voxhalo help`", word);
    vh_spelling spelling = {.typed = word};
    for (size_t index = 0; command_at(index); index++)
        vh_spelling_offer(&spelling, command_at(index)->name);
    if (spelling.best)
        return FAIL(STATUS_USAGE, "unknown command \"%s\"; did you mean %s?", word, spelling.best);
    return FAIL(STATUS_USAGE, "unknown command \"%s\"; see `voxhalo help`", word);
}

static bool asks_for_help(const char *word) {
    return strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0;
}

/* The topic is the step that --help follows, or else the command. If --help comes first, the topic
 * is the word after it. */
static void find_help_topic(const char *const *words, arguments *args) {
    if (asks_for_help(words[0])) {
        args->operand = words[1] && !looks_like_option(words[1]) ? words[1] : NULL;
        return;
    }
    const command *first = command_named(words[0]);
    args->operand = first || !looks_like_option(words[0]) ? words[0] : NULL;
    vh_step_word word = VH_STEP_WORD;
    for (; first && first->takes_steps && *words && !asks_for_help(*words); words++) {
        vh_read_step_word(&word, *words);
        if (word.role == VH_WORD_STEP) {
            args->operand = word.step->name;
            args->operand_is_step = true;
        }
    }
}

exit_status parse_command_line(const char **words, const command **chosen, arguments *args) {
    *args = (arguments){.read = VH_READ_OPTIONS};
    if (!words[0] || has_word(words, "--help") || has_word(words, "-h")) {
        *chosen = &help_command;
        if (words[0])
            find_help_topic(words, args);
        return STATUS_DONE;
    }
    *chosen = command_named(words[0]);
    if (!*chosen)
        return refuse_command(words[0]);
    for (option_id id = 0; id < OPTION_COUNT; id++)
        if (command_takes(*chosen, id) && options[id].default_text)
            take_value(id, options[id].default_text, args);
    return take_words(*chosen, words + 1, args);
}
