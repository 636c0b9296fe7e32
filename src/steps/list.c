#include "steps/list.h"

#include <strings.h>

#define ADDRESS(name) &vh_step_##name,
#define GROUP(heading, addresses) {heading, (const vh_step *const[]){addresses NULL}},

static const vh_step *const steps[] = {VH_STEPS(ADDRESS)};

static const struct {
    const char *heading;
    const vh_step *const *members; /* ends with NULL */
} groups[] = {VH_STEP_GROUPS(GROUP, ADDRESS)};

const vh_step_info *vh_step_at(size_t index) {
    return index < sizeof steps / sizeof(void *) ? &steps[index]->info : NULL;
}

const vh_step_info *vh_step_named(const char *name) {
    for (size_t index = 0; vh_step_at(index); index++)
        if (strcasecmp(vh_step_at(index)->name, name) == 0)
            return vh_step_at(index);
    return NULL;
}

const char *vh_step_group(const vh_step_info *step) {
    for (size_t index = 0; index < sizeof groups / sizeof *groups; index++)
        for (const vh_step *const *member = groups[index].members; *member; member++)
            if (&(*member)->info == step)
                return groups[index].heading;
    return NULL;
}

const vh_option_info *vh_step_option_at(const vh_step_info *step, size_t index) {
    const vh_step *descriptor = vh_step_of(step);
    if (index >= descriptor->option_count || descriptor->options[index].is_operand)
        return NULL;
    return &descriptor->options[index].info;
}
