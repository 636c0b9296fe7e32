#include "steps/list.h"

#include <strings.h>

#define ADDRESS(name) &vh_step_##name,

static const vh_step *const steps[] = {VH_STEPS(ADDRESS)};

const vh_step_info *vh_step_at(size_t index) {
    return index < sizeof steps / sizeof(void *) ? &steps[index]->info : NULL;
}

const vh_step_info *vh_step_named(const char *name) {
    for (size_t index = 0; vh_step_at(index); index++)
        if (strcasecmp(vh_step_at(index)->name, name) == 0)
            return vh_step_at(index);
    return NULL;
}

const vh_option_info *vh_step_option_at(const vh_step_info *step, size_t index) {
    const vh_step *descriptor = vh_step_of(step);
    if (index >= descriptor->option_count || descriptor->options[index].is_operand)
        return NULL;
    return &descriptor->options[index].info;
}
