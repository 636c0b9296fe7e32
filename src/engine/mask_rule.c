/* A mask is the set of voxels that are neither 0 nor NaN. Its image must have no negative values
 * and must not be a probability map. A step's input must also have only one non-zero value. */
#include "core/memory.h"
#include "engine/job.h"
#include "engine/labels.h"

#include <stdio.h>

/* Allows for a 1 that another tool has stored inexactly. */
static bool is_at_least_one(double value) {
    return value >= 1 - VH_WHOLE_TOLERANCE;
}

static bool is_one_value(vh_type type, vh_value_bits found) {
    if (found.any == 0)
        return true;
    return found.any > 0 && found.any == found.all &&
           is_at_least_one(vh_key_value(type, found.any));
}

/* Prefixes the recorded error with the name of the image that is not a mask. */
static vh_status prefix_source(const vh_job *job, const vh_image *argument) {
    char name[64] = "the image";
    for (size_t index = 0; argument && index < job->step->option_count; index++) {
        const vh_option *option = &job->step->options[index];
        const vh_image **image = vh_option_image(option, job->options);
        if (image && *image == argument)
            snprintf(name, sizeof name, option->is_operand ? "its IMAGE" : "--%s",
                     option->info.name);
    }
    vh_prefix_error(job->context, "%s is no mask", name);
    return VH_ERROR_DATA;
}

static bool has_option(const vh_job *job, const char *name) {
    for (size_t index = 0; index < job->step->option_count; index++)
        if (strcmp(job->step->options[index].info.name, name) == 0)
            return true;
    return false;
}

static const char *per_label_advice(const vh_job *job) {
    if (job->step->labels_advice)
        return job->step->labels_advice;
    return has_option(job, "per-label") ? "add --per-label to treat each label on its own, or "
                                        : "";
}

static const char *grey_advice(const vh_job *job) {
    return has_option(job, "grey") ? "; to filter the values themselves, add --grey" : "";
}

/* `argument` is NULL for the input. `bits` are the volume's non-zero voxels. */
static vh_status check_values(const vh_job *job, const vh_image *argument, const vh_volume *volume,
                              const vh_bits *bits, vh_value_bits found) {
    vh_value_range range;
    VH_TRY(job->backend->value_range(job->context, volume, bits, &range));
    const double least = vh_key_value(volume->type, range.least);
    const double greatest = vh_key_value(volume->type, range.greatest);
    if (found.any < 0)
        vh_set_error(job->context,
                     "it has negative values, as a scan does; make a mask of it first, with "
                     "`threshold`, or with `binarize` if all but 0 are meant%s",
                     grey_advice(job));
    else if (least < 1 && greatest <= 1 + VH_WHOLE_TOLERANCE)
        vh_set_error(job->context,
                     "it has fractions from %.7g to %.7g, as probabilities do; make a mask of it "
                     "first, with `threshold --lower 0.5` or another bound%s",
                     least, greatest, grey_advice(job));
    else if (!argument)
        vh_set_error(job->context,
                     "it has several non-zero values, from %.10g to %.10g, which would be merged; "
                     "%sput `binarize` first if all of them are meant, or `select` or `threshold` "
                     "to choose some%s",
                     least, greatest, per_label_advice(job), grey_advice(job));
    else
        return VH_OK;
    return prefix_source(job, argument);
}

/* Labels that are not exactly whole need other advice: `binarize` and whole bounds miss them. */
static vh_status refuse_float_labels(const vh_job *job, const vh_volume *floats,
                                     const vh_volume *labels, const vh_bits *bits,
                                     vh_value_bits found) {
    vh_difference_sums differences;
    VH_TRY(job->backend->sum_differences(job->context, floats, labels, 0, &differences));
    if (differences.largest == 0)
        return check_values(job, NULL, labels, bits, found);
    vh_set_error(job->context,
                 "it has several labels, which would be merged, and they are a little off whole "
                 "numbers; %sin place of `binarize`, put `threshold --lower 0.5` first if all are "
                 "meant, or `select --labels 3` for the label 3",
                 per_label_advice(job));
    return prefix_source(job, NULL);
}

static vh_status read_mask(const vh_job *job, const vh_image *argument, const vh_volume *volume,
                           const vh_bits *bits) {
    vh_value_bits found;
    VH_TRY(job->backend->select_non_zero(job->context, volume, bits, &found));
    if (is_one_value(volume->type, found))
        return VH_OK;
    if (volume->type != VH_FLOAT32)
        return argument && found.any > 0 ? VH_OK : check_values(job, argument, volume, bits, found);

    /* Scaling and interpolation leave labels, and their background, slightly inexact. */
    vh_volume labels = *volume;
    int32_t greatest;
    const char *fault;
    VH_TRY(vh_job_labels(job, &labels, &greatest, &fault));
    if (fault || greatest == 0)
        return check_values(job, argument, volume, bits, found);
    VH_TRY(job->backend->select_non_zero(job->context, &labels, bits, &found));
    if (argument || is_one_value(labels.type, found))
        return VH_OK;
    return refuse_float_labels(job, volume, &labels, bits, found);
}

static vh_status take_mask(const vh_job *job, const vh_image *argument, vh_bits *bits) {
    const vh_image *image = argument ? argument : job->image;
    const vh_volume volume = vh_job_volume(job, image);
    if (image->is_packed) {
        *bits = vh_packed_bits(&volume);
        return VH_OK;
    }
    /* A caller may have changed the voxels of a mask, but not of one inside a running chain. */
    const bool is_own = image->is_private && image->content == VH_CONTENT_MASK;
    const bool is_unsigned = vh_type_range(image->type).lower == 0;
    if (is_own || image->holds_components || (argument && is_unsigned))
        return vh_job_non_zero(job, &volume, bits);
    VH_TRY(vh_job_bits(job, bits));
    const vh_block *mark = job->context->scratch;
    VH_TRY(read_mask(job, argument, &volume, bits));
    vh_scratch_release(job->context, mark);
    return VH_OK;
}

vh_status vh_job_input_mask(const vh_job *job, vh_bits *bits) {
    return take_mask(job, NULL, bits);
}

vh_status vh_job_mask(const vh_job *job, const vh_image *image, vh_bits *storage,
                      const vh_bits **bits) {
    *bits = image ? storage : NULL;
    return image ? take_mask(job, image, storage) : VH_OK;
}

vh_status vh_job_own_mask(const vh_job *job, const vh_image *image, vh_bits *bits) {
    return image->is_packed ? vh_job_combined(job, bits, VH_LOGIC_OR, NULL) : VH_OK;
}
