/* The list of steps. */
#include "engine/step.h"

#include <strings.h>

static const vh_step *const steps[] = {
    &vh_step_gaussian, &vh_step_median,      &vh_step_rescale,  &vh_step_window,
    &vh_step_nan,      &vh_step_threshold,   &vh_step_binarize, &vh_step_hysteresis,
    &vh_step_grow,     &vh_step_grow_labels, &vh_step_label,    &vh_step_keep,
    &vh_step_fill,     &vh_step_dilate,      &vh_step_erode,    &vh_step_open,
    &vh_step_close,    &vh_step_distance,    &vh_step_and,      &vh_step_or,
    &vh_step_subtract, &vh_step_invert,      &vh_step_mask,     &vh_step_as,
    &vh_step_use,      &vh_step_save,        &vh_step_recipe,
};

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
