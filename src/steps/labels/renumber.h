/* The two ways to renumber a job's labels. Each writes the output, reports its results, and gives
 * the result its label names. Each uses the job's state. */
#ifndef VH_STEPS_LABELS_RENUMBER_H
#define VH_STEPS_LABELS_RENUMBER_H

#include "engine/step.h"

/* This is the `prepare` of a step that renumbers. */
vh_status vh_prepare_renumbering(const vh_job *job, vh_plan *plan);

/* Applies the list or map that is the text of that option. */
vh_status vh_renumber_listed(const vh_job *job, const vh_option_info *option, const char *text);

vh_status vh_renumber_by_size(const vh_job *job);

#endif
