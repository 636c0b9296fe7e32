#include "modes.h"

#include <stdio.h>
#include <stdlib.h>

enum { MAX_ALL_MODES = 1024 };

static const workload default_load = {
    .passes = 5, .large_cases = 1, .skips_blocks = true, PATTERNS(TISSUE, EXTREMES)};

static step_mode modes[MAX_ALL_MODES];
static int count;

uint32_t hash_text(const char *text, uint32_t state) {
    while (*text)
        state = state * 31 + (unsigned char)*text++;
    return state;
}

uint32_t hash_of_name(const step_mode *mode) {
    return hash_text(mode->options, hash_text(mode->step->info.name, 0));
}

void add_step_test(const vh_step *step, const step_test *test) {
    for (int index = 0; index < MAX_MODES && test->modes[index].options; index++) {
        if (count == MAX_ALL_MODES) {
            fputs("too many modes: raise MAX_ALL_MODES\n", stderr);
            abort();
        }
        step_mode *mode = &modes[count++];
        *mode = test->modes[index];
        mode->step = step;
        mode->test = test;
        if (!mode->load)
            mode->load = test->load ? test->load : &default_load;
        if (!mode->seed)
            mode->seed = (int)(hash_of_name(mode) % 65521);
    }
}

int mode_count(void) {
    return count;
}

const step_mode *mode_at(int index) {
    return &modes[index];
}

const step_test *test_of(const vh_step *step) {
    for (int index = 0; index < count; index++)
        if (modes[index].step == step)
            return modes[index].test;
    return NULL;
}

static bool starts_with_word(const char *text, const char *word) {
    return strcspn(text, " =") == strlen(word) && strncmp(text, word, strlen(word)) == 0;
}

/* What follows the option's name in the mode, or NULL. */
static const char *after_name(const step_mode *mode, const vh_option *option) {
    for (const char *at = mode->options; *at; at++)
        if ((at == mode->options || at[-1] == ' ') && starts_with_word(at, option->info.name))
            return at + strlen(option->info.name);
    return NULL;
}

bool mode_says(const step_mode *mode, const char *word) {
    return after_name(mode, &(vh_option){.info.name = word}) != NULL;
}

bool mode_names(const step_mode *mode, const vh_option *option) {
    return after_name(mode, option) != NULL;
}

int mode_choice(const step_mode *mode, const vh_option *option) {
    const char *rest = after_name(mode, option);
    for (int choice = 0; rest && *rest == '=' && option->info.choices[choice]; choice++)
        if (starts_with_word(rest + 1, option->info.choices[choice]))
            return choice;
    return -1;
}

bool is_free(const step_test *test, const vh_option *option) {
    for (int index = 0; index < MAX_MODES && test->modes[index].options; index++)
        if (mode_names(&test->modes[index], option))
            return false;
    return true;
}
