#include "steps/measure/roll.h"

#include "core/memory.h"
#include "steps/common/histogram.h"
#include "steps/common/moments.h"

vh_status vh_roll_list(const vh_job *job, const vh_volume *labels, vh_roll *roll) {
    vh_job of_labels = *job;
    of_labels.in = *labels;
    vh_histogram histogram;
    VH_TRY(vh_job_histogram(&of_labels, NULL, &histogram));
    const int background = histogram.levels[0] == 0;
    *roll = (vh_roll){.census = {.labels = *labels,
                                 .names = histogram.levels + background,
                                 .count = histogram.bin_count - background}};
    return VH_OK;
}

vh_status vh_roll_tally(const vh_job *job, const vh_volume *values, vh_roll *roll) {
    vh_census *census = &roll->census;
    if (census->count == 0)
        return VH_OK;
    vh_scale *scales;
    VH_TRY(vh_scratch(job->context, VH_MEMORY_HOST, census->count * sizeof *scales, &scales));
    VH_TRY(
        vh_scratch(job->context, VH_MEMORY_HOST, census->count * sizeof(vh_tally), &roll->tallies));
    for (int64_t entry = 0; entry < census->count; entry++)
        scales[entry] = VH_NO_SCALE;
    census->scales = scales;
    if (values)
        census->values = *values;
    VH_TRY(job->backend->tally(job->context, census, roll->tallies));
    if (!values || values->type != VH_FLOAT32)
        return VH_OK;
    for (int64_t entry = 0; entry < census->count; entry++)
        scales[entry] =
            vh_scale_for(roll->tallies[entry].values.least, roll->tallies[entry].values.greatest);
    return job->backend->tally(job->context, census, roll->tallies);
}

vh_tally vh_roll_total(const vh_roll *roll) {
    vh_tally total = VH_EMPTY_TALLY;
    for (int64_t entry = 0; entry < roll->census.count; entry++)
        vh_tally_join(&total, &roll->tallies[entry]);
    return total;
}
