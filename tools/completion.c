#include "completion.h"

#include "commands/help_json.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

/* What a word is expected to be. Without a placeholder, it is no option's or step's value. */
typedef struct value {
    const char *placeholder;
    const char *const *choices;
} value;

/* What the finished words add up to. */
typedef struct position {
    const char *const *words;
    const command *chosen;
    int operand_count;
    bool among_steps;
    const vh_step_info *step;
    bool needs_step_operand;
    value pending;
} position;

static bool starts_with(const char *text, const char *start) {
    return strncmp(text, start, strlen(start)) == 0;
}

static value value_of_option(const position *at, const char *word) {
    const option_id id = option_named(word);
    if (id != OPTION_COUNT && command_takes(at->chosen, id))
        return (value){options[id].placeholder, NULL};
    const vh_option_info *info = step_option_named(at->step, word);
    return info ? (value){info->placeholder, info->choices} : (value){0};
}

static void pass_word(position *at, const char *word) {
    if (at->pending.placeholder) {
        at->pending = (value){0};
    } else if (strcmp(word, "--") == 0) {
        at->among_steps = at->chosen->takes_steps;
    } else if (word[0] == '-') {
        if (!strchr(word, '='))
            at->pending = value_of_option(at, word);
    } else if (at->needs_step_operand) {
        at->needs_step_operand = false;
    } else if (at->among_steps) {
        at->step = vh_step_named(word);
        at->needs_step_operand = at->step && at->step->operand;
    } else {
        at->operand_count++;
        at->among_steps = at->chosen->takes_steps && !at->chosen->takes_inputs;
    }
}

static void offer(const char *partial, const char *prefix, const char *name, const char *summary) {
    char word[256];
    snprintf(word, sizeof word, "%s%s", prefix, name);
    if (starts_with(word, partial))
        printf("%s%s%s\n", word, summary ? "\t" : "", summary ? summary : "");
}

static void offer_files(void) {
    puts(":files");
}

static void offer_commands(const char *partial) {
    for (size_t index = 0; command_at(index); index++)
        offer(partial, "", command_at(index)->name, command_at(index)->summary);
}

static void offer_steps(const char *partial) {
    for (size_t index = 0; vh_step_at(index); index++)
        offer(partial, "", vh_step_at(index)->name, vh_step_at(index)->summary);
}

static void offer_recipes(const char *partial) {
    for (size_t index = 0; vh_recipe_at(index); index++)
        offer(partial, "", vh_recipe_at(index)->name, "A built-in recipe");
}

static void offer_image_names(const position *at, const char *partial, const char *prefix) {
    offer(partial, prefix, "input", NULL);
    for (const char *const *word = at->words; word[1] && word[2]; word++)
        if (strcmp(*word, "as") == 0)
            offer(partial, prefix, word[1], NULL);
}

static void offer_options(const position *at, const char *partial) {
    const vh_option_info *info;
    for (size_t index = 0; at->step && (info = vh_step_option_at(at->step, index)); index++)
        offer(partial, "--", info->name, info->summary);
    for (option_id id = 0; id < OPTION_COUNT; id++)
        if (command_takes(at->chosen, id))
            offer(partial, "", options[id].name, options[id].summary);
}

/* In a placeholder like "lung|bone|L,U" or "cuda[:N]|scalar", the words in lower case. */
static void offer_alternatives(const char *partial, const char *placeholder) {
    for (const char *next = placeholder; *next; next += *next == '|') {
        char word[64];
        snprintf(word, sizeof word, "%.*s", (int)strcspn(next, "|["), next);
        if (islower((unsigned char)word[0]))
            offer(partial, "", word, NULL);
        next += strcspn(next, "|");
    }
}

static bool stands_for_a_path(const char *placeholder) {
    static const char *const paths[] = {"FILE", "IMAGE", "PNG", "CSV"};
    for (size_t index = 0; index < VH_COUNT(paths); index++)
        if (strstr(placeholder, paths[index]))
            return true;
    return false;
}

static void offer_values(const position *at, const char *partial, value expected) {
    if (!expected.placeholder)
        return;
    for (const char *const *choice = expected.choices; choice && *choice; choice++)
        offer(partial, "", *choice, NULL);
    if (!expected.choices && strchr(expected.placeholder, '|'))
        offer_alternatives(partial, expected.placeholder);
    if (partial[0] == '@' && strcmp(expected.placeholder, "IMAGE") == 0)
        offer_image_names(at, partial, "@");
    else if (stands_for_a_path(expected.placeholder))
        offer_files();
}

static void offer_step_operand(const position *at, const char *partial) {
    if (is_recipe_step(at->step))
        offer_recipes(partial);
    if (at->step == vh_step_named("use"))
        offer_image_names(at, partial, "");
    offer_values(at, partial, (value){at->step->operand, NULL});
}

static void offer_operand(const position *at, const char *partial) {
    const command *chosen = at->chosen;
    const int most = (chosen->operand != NULL) + (chosen->second_operand != NULL);
    if (at->operand_count >= most && !chosen->takes_inputs) {
        offer_options(at, partial);
    } else if (chosen == &help_command) {
        offer_commands(partial);
        offer_steps(partial);
        offer_recipes(partial);
    } else {
        offer_files();
    }
}

void print_completions(const char *const *words) {
    if (!words[0] || !words[1]) {
        offer_commands(words[0] ? words[0] : "");
        return;
    }
    position at = {.words = words, .chosen = command_named(words[0])};
    if (!at.chosen)
        return;
    for (words++; words[1]; words++)
        pass_word(&at, *words);

    const char *partial = *words;
    if (at.pending.placeholder)
        offer_values(&at, partial, at.pending);
    else if (partial[0] == '-' && strchr(partial, '='))
        offer_values(&at, strchr(partial, '=') + 1, value_of_option(&at, partial));
    else if (partial[0] == '-')
        offer_options(&at, partial);
    else if (at.needs_step_operand)
        offer_step_operand(&at, partial);
    else if (at.among_steps)
        offer_steps(partial);
    else
        offer_operand(&at, partial);
}
