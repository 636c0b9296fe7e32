/* Finds the role of each word of a chain. Everything that reads step words goes through it. */
#include "engine/step.h"

#include <strings.h>

static const vh_option_info *operand_image(const vh_step_info *info) {
    const vh_step *step = vh_step_of(info);
    const vh_option *last = step->option_count ? &step->options[step->option_count - 1] : NULL;
    return last && last->is_operand ? &last->info : NULL;
}

static const vh_option_info *option_named(const vh_step_info *step, const char *name,
                                          size_t length) {
    const vh_option_info *option;
    for (size_t index = 0; step && (option = vh_step_option_at(step, index)); index++)
        if (strncasecmp(option->name, name, length) == 0 && !option->name[length])
            return option;
    return NULL;
}

static void read_option(vh_step_word *word, const char *text) {
    const size_t length = strcspn(text, "=");
    word->option = option_named(word->step, text + 2, length - 2);
    word->value_at = text[length] ? length + 1 : 0;
    word->role = !word->option  ? VH_WORD_UNKNOWN_OPTION
                 : text[length] ? VH_WORD_VALUE
                                : VH_WORD_OPTION;
    const bool takes_value = word->role == VH_WORD_OPTION && word->option->kind != VH_OPTION_FLAG;
    word->awaits = takes_value ? VH_WORD_VALUE : VH_WORD_NONE;
}

void vh_read_step_word(vh_step_word *word, const char *text) {
    if (strncmp(text, "--", 2) == 0) {
        read_option(word, text);
    } else if (word->awaits) {
        *word = (vh_step_word){.role = word->awaits, .step = word->step, .option = word->option};
    } else {
        const vh_step_info *step = vh_step_named(text);
        *word = (vh_step_word){.role = step ? VH_WORD_STEP : VH_WORD_UNKNOWN_STEP,
                               .awaits = step && step->operand ? VH_WORD_OPERAND : VH_WORD_NONE,
                               .step = step,
                               .option = step ? operand_image(step) : NULL};
    }
}
