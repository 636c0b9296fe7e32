/* Checks options against their descriptors, for C callers and parsed chains alike. */
#include "core/geometry.h"
#include "engine/label_text.h"
#include "engine/step.h"

void vh_step_defaults(const vh_step *step, vh_any_options *options) {
    memset(options, 0, sizeof *options);
    if (step->defaults)
        memcpy(options, step->defaults, *(const size_t *)step->defaults);
}

static vh_status check_number(vh_context *context, const vh_option_info *option, double value) {
    if (isnan(value) && option->required)
        return vh_fail(context, VH_ERROR_ARGUMENT, "--%s %s is required", option->name,
                       option->placeholder);
    if (value < option->min && option->max >= INT32_MAX)
        return vh_fail(context, VH_ERROR_ARGUMENT, "--%s must be at least %g, not %g", option->name,
                       option->min, value);
    if (value < option->min || value > option->max)
        return vh_fail(context, VH_ERROR_ARGUMENT, "--%s must be %.10g to %.10g, not %.10g",
                       option->name, option->min, option->max, value);
    return VH_OK;
}

vh_status vh_check_integer(vh_context *context, const vh_option *option, int32_t value) {
    return option->check ? option->check(context, value)
                         : check_number(context, &option->info, value);
}

static vh_status check_numbers(vh_context *context, const vh_option_info *option,
                               const vh_numbers *numbers) {
    if (numbers->count == 0)
        return check_number(context, option, NAN);
    if (numbers->count > VH_MAX_NUMBERS)
        return vh_fail(context, VH_ERROR_ARGUMENT, "--%s takes at most %d numbers, not %zu",
                       option->name, VH_MAX_NUMBERS, numbers->count);
    for (size_t index = 0; index < numbers->count; index++) {
        if (isnan(numbers->values[index]))
            return vh_fail(context, VH_ERROR_ARGUMENT, "--%s cannot hold NaN", option->name);
        VH_TRY(check_number(context, option, numbers->values[index]));
    }
    return VH_OK;
}

static vh_status check_choice(vh_context *context, const vh_option_info *option, int choice) {
    if (choice == -1 && option->required)
        return check_number(context, option, NAN);
    for (int index = 0; option->choices[index]; index++)
        if (index == choice)
            return VH_OK;
    return vh_fail(context, VH_ERROR_ARGUMENT, "--%s has no choice %d", option->name, choice);
}

static vh_status check_lengths(vh_context *context, const vh_option_info *option,
                               const vh_length lengths[3]) {
    for (int axis = 0; axis < 3; axis++) {
        if ((unsigned)lengths[axis].unit > VH_LENGTH_VOXELS)
            return vh_fail(context, VH_ERROR_ARGUMENT, "--%s has an unknown unit", option->name);
        if (axis < 2 || !isnan(lengths[axis].value))
            VH_TRY(check_number(context, option, lengths[axis].value));
    }
    return VH_OK;
}

static vh_status check_indices(vh_context *context, const vh_option_info *option,
                               const int32_t indices[3]) {
    const int given = indices[2] != VH_NO_INDEX                                ? 3
                      : indices[1] != VH_NO_INDEX || indices[0] != VH_NO_INDEX ? 2
                                                                               : 0;
    for (int axis = 0; axis < given; axis++)
        VH_TRY(check_number(context, option, indices[axis]));
    return VH_OK;
}

static vh_status check_amount(vh_context *context, const vh_option_info *option,
                              const vh_amount *amount) {
    if ((unsigned)amount->unit > VH_AMOUNT_VOXELS)
        return vh_fail(context, VH_ERROR_ARGUMENT, "--%s has an unknown unit", option->name);
    return check_number(context, option, amount->value);
}

static vh_status check_bound(vh_context *context, const vh_option_info *option,
                             const vh_bound *bound) {
    if ((unsigned)bound->unit > VH_BOUND_PERCENTILE)
        return vh_fail(context, VH_ERROR_ARGUMENT, "--%s has an unknown unit", option->name);
    if (bound->unit == VH_BOUND_VALUE)
        return check_number(context, option, bound->value);
    if (bound->value < 0 || bound->value > 100)
        return vh_fail(context, VH_ERROR_ARGUMENT, "--%s must be 0%% to 100%%, not %.10g%%",
                       option->name, bound->value);
    return VH_OK;
}

static vh_status check_bits(vh_context *context, const vh_option_info *option, uint32_t bits,
                            uint32_t known) {
    if (bits & ~known)
        return vh_fail(context, VH_ERROR_ARGUMENT, "--%s cannot be %d", option->name, (int)bits);
    return VH_OK;
}

static vh_status check_labels(vh_context *context, const vh_option_info *option, const char *text) {
    return text ? vh_check_label_text(context, option, text) : check_number(context, option, NAN);
}

static vh_status check_image(vh_context *context, const vh_option *option, const vh_image *image) {
    if (image || !option->info.required)
        return VH_OK;
    if (option->is_operand)
        return vh_fail(context, VH_ERROR_ARGUMENT, "`%s` must not be NULL", option->info.name);
    return vh_fail(context, VH_ERROR_ARGUMENT, "--%s IMAGE is required", option->info.name);
}

static vh_status check_option(vh_context *context, const vh_option *described, const void *field) {
    const vh_option_info *option = &described->info;
    const int32_t *integers = field;
    switch (option->kind) {
    case VH_OPTION_NUMBER:
        return check_number(context, option, *(const double *)field);
    case VH_OPTION_NUMBERS:
        return check_numbers(context, option, field);
    case VH_OPTION_INTEGER:
        return *integers || option->default_text ? vh_check_integer(context, described, *integers)
                                                 : VH_OK;
    case VH_OPTION_FLAG:
        return check_bits(context, option, *integers, 1);
    case VH_OPTION_SIDES:
        return check_bits(context, option, *integers, 2 * VH_SIDE_SUPERIOR - 1);
    case VH_OPTION_AMOUNT:
        return check_amount(context, option, field);
    case VH_OPTION_BOUND:
        return check_bound(context, option, field);
    case VH_OPTION_IMAGE:
        return check_image(context, described, *(const vh_image *const *)field);
    case VH_OPTION_CHOICE:
        return check_choice(context, option, *integers);
    case VH_OPTION_AXIS_INTEGERS:
        if (!option->default_text && !(integers[0] | integers[1] | integers[2]))
            return VH_OK;
        for (int axis = 0; axis < (integers[2] ? 3 : 2); axis++)
            VH_TRY(check_number(context, option, integers[axis]));
        return VH_OK;
    case VH_OPTION_AXIS_LENGTHS:
        return check_lengths(context, option, field);
    case VH_OPTION_INDICES:
        return check_indices(context, option, integers);
    case VH_OPTION_LABELS:
    case VH_OPTION_LABEL_MAP:
        return check_labels(context, option, *(const char *const *)field);
    case VH_OPTION_ORIENTATION:
        return vh_check_orientation(context, memchr(field, 0, 4) ? field : NULL);
    default:
        return VH_OK;
    }
}

vh_status vh_step_check(vh_context *context, const vh_step *step, const void *options) {
    for (size_t index = 0; index < step->option_count; index++) {
        const vh_option *option = &step->options[index];
        VH_TRY(check_option(context, option, vh_option_field(option, options)));
    }
    return step->check ? step->check(context, options) : VH_OK;
}
