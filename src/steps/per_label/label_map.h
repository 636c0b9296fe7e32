/* The steps with --per-label share these functions on their input and result. */
#ifndef VH_STEPS_PER_LABEL_LABEL_MAP_H
#define VH_STEPS_PER_LABEL_LABEL_MAP_H

#include "engine/job.h"

/* clang-format off */
#define VH_PER_LABEL_OPTION(options, text) \
    {{.name = "per-label", .kind = VH_OPTION_FLAG, .summary = (text)}, \
     .offset = offsetof(options, per_label)}
/* clang-format on */

/* This is the job's input as labels of an integer type. */
typedef struct vh_label_map {
    vh_volume labels;
    int32_t greatest; /* no label is above it */
} vh_label_map;

/* Plans a result that has the input's labels and type. */
void vh_plan_per_label(vh_plan *plan, const vh_image *grid, double cpu_ns);

/* Refuses an input that does not hold labels. */
vh_status vh_job_label_map(const vh_job *job, vh_label_map *map);

/* Writes the labels under `within`, which may be NULL, to the job's output, and 0 elsewhere. */
vh_status vh_copy_labels(const vh_job *job, const vh_label_map *map, const vh_bits *within);
/* Reports the number of set bits as the result "voxels". */
vh_status vh_report_voxels(const vh_job *job, const vh_bits *bits);

#endif
