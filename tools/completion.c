#include "completion.h"

#include "commands.h"
#include "util/text.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

/* The state of the command line after its finished words. */
typedef struct position {
    const command *chosen;
    int operand_count;
    const option *pending; /* the command's option whose value comes next, or NULL */
    bool among_steps;
    vh_step_word word;
    const char **names; /* the names that steps have given to images */
    size_t name_count;
} position;

static const option *command_option(const position *at, const char *text) {
    const option_id id = option_named(text);
    return id != OPTION_COUNT && command_takes(at->chosen, id) ? &options[id] : NULL;
}

static void pass_word(position *at, const char *text) {
    const option *own = command_option(at, text);
    if (at->pending) {
        at->pending = NULL;
    } else if (strcmp(text, "--") == 0) {
        at->among_steps = at->chosen->takes_steps;
    } else if (own) {
        at->pending = own->placeholder && !strchr(text, '=') ? own : NULL;
    } else if (at->among_steps) {
        vh_read_step_word(&at->word, text);
        if (at->word.role == VH_WORD_OPERAND && at->word.step->kind == VH_STEP_NAME)
            at->names[at->name_count++] = text;
    } else if (text[0] != '-') {
        at->operand_count++;
        at->among_steps = at->chosen->takes_steps && !at->chosen->takes_inputs;
    }
}

static void offer(const char *partial, const char *prefix, const char *name, const char *summary) {
    char word[256];
    snprintf(word, sizeof word, "%s%s", prefix, name);
    if (vh_starts_with(word, partial))
        printf("%s%s%s\n", word, summary ? "\t" : "", summary ? summary : "");
}

static void offer_files(void) {
    puts(":files");
}

static void offer_commands(const char *partial) {
    for (size_t index = 0; command_at(index); index++)
        offer(partial, "", command_at(index)->name, command_at(index)->summary);
}

static void offer_steps(const char *partial, bool also_command_names) {
    for (size_t index = 0; vh_step_at(index); index++)
        if (also_command_names || !command_named(vh_step_at(index)->name))
            offer(partial, "", vh_step_at(index)->name, vh_step_at(index)->summary);
}

static void offer_recipes(const char *partial) {
    for (size_t index = 0; vh_recipe_at(index); index++)
        offer(partial, "", vh_recipe_at(index)->name, "A built-in recipe");
}

static void offer_image_names(const position *at, const char *partial, const char *prefix) {
    offer(partial, prefix, "input", NULL);
    for (size_t index = 0; index < at->name_count; index++)
        offer(partial, prefix, at->names[index], NULL);
}

static void offer_options(const position *at, const char *partial) {
    const vh_option_info *info;
    const vh_step_info *step = at->word.step;
    for (size_t index = 0; step && (info = vh_step_option_at(step, index)); index++)
        offer(partial, "--", info->name, info->summary);
    for (option_id id = 0; id < OPTION_COUNT; id++)
        if (command_takes(at->chosen, id))
            offer(partial, "", options[id].name, options[id].summary);
}

/* Offers the lower-case words of a placeholder like "lung|bone|L,U" or "cuda[:N]|scalar". */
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
    return strstr(placeholder, "FILE") || strstr(placeholder, "PNG") ||
           strstr(placeholder, "CSV") || strstr(placeholder, "HTML");
}

static void offer_command_value(const char *partial, const option *own) {
    if (!own->placeholder)
        return;
    if (strchr(own->placeholder, '|'))
        offer_alternatives(partial, own->placeholder);
    if (stands_for_a_path(own->placeholder))
        offer_files();
}

static void offer_step_value(const position *at, const char *partial, const vh_option_info *info) {
    static const char *const common_orientations[] = {"RAS", "LAS", "LPS", NULL};
    const char *const *choice =
        info->kind == VH_OPTION_ORIENTATION ? common_orientations : info->choices;
    for (; choice && *choice; choice++)
        offer(partial, "", *choice, NULL);
    if (info->kind == VH_OPTION_IMAGE && partial[0] == '@')
        offer_image_names(at, partial, "@");
    else if (info->kind == VH_OPTION_IMAGE)
        offer_files();
    else if (!info->choices && info->placeholder && strchr(info->placeholder, '|'))
        offer_alternatives(partial, info->placeholder);
}

/* Completes the value in --name=value. */
static void offer_joined_value(const position *at, const char *partial) {
    const option *own = command_option(at, partial);
    vh_step_word word = at->word;
    vh_read_step_word(&word, partial);
    if (own)
        offer_command_value(strchr(partial, '=') + 1, own);
    else if (word.role == VH_WORD_VALUE)
        offer_step_value(at, partial + word.value_at, word.option);
}

static void offer_step_operand(const position *at, const char *partial) {
    const vh_step_info *step = at->word.step;
    if (step->kind == VH_STEP_RECIPE)
        offer_recipes(partial);
    if (at->word.option)
        offer_step_value(at, partial, at->word.option);
    else if (stands_for_a_path(step->operand))
        offer_files();
    else if (step->kind == VH_STEP_RECALL)
        offer_image_names(at, partial, "");
}

static void offer_operand(const position *at, const char *partial) {
    const command *chosen = at->chosen;
    const int most = (chosen->operand != NULL) + (chosen->second_operand != NULL);
    if (at->operand_count >= most && !chosen->takes_inputs) {
        offer_options(at, partial);
    } else if (chosen == &help_command) {
        offer_commands(partial);
        offer_steps(partial, false);
        offer_recipes(partial);
    } else {
        offer_files();
    }
}

void print_completions(const char **words) {
    if (!words[0] || !words[1]) {
        offer_commands(words[0] ? words[0] : "");
        return;
    }
    /* The names are collected at the front of `words`, behind the word that is being read. */
    position at = {.chosen = command_named(words[0]), .word = VH_STEP_WORD, .names = words};
    if (!at.chosen)
        return;
    for (words++; words[1]; words++)
        pass_word(&at, *words);

    const char *partial = *words;
    if (at.pending)
        offer_command_value(partial, at.pending);
    else if (at.word.awaits == VH_WORD_VALUE)
        offer_step_value(&at, partial, at.word.option);
    else if (partial[0] == '-' && strchr(partial, '='))
        offer_joined_value(&at, partial);
    else if (partial[0] == '-')
        offer_options(&at, partial);
    else if (at.word.awaits == VH_WORD_OPERAND)
        offer_step_operand(&at, partial);
    else if (at.among_steps)
        offer_steps(partial, true);
    else
        offer_operand(&at, partial);
}
