/* These functions work on the components of all labels at once. */
#ifndef VH_STEPS_PER_LABEL_COMPONENTS_H
#define VH_STEPS_PER_LABEL_COMPONENTS_H

#include "steps/per_label/label_map.h"

/* Cuts the labels into runs. */
vh_status vh_find_label_runs(const vh_job *job, const vh_label_map *map, vh_label_runs *runs);
/* Numbers the components of the runs, of which there are then runs->roots.count. With `measures`,
 * it also finds their sizes and boxes. */
vh_status vh_number_label_components(const vh_job *job, vh_connectivity connectivity, bool measures,
                                     vh_label_runs *runs);

/* Reports the result "components", and refuses more than int32 can number. */
vh_status vh_report_components(vh_context *context, int64_t count);
/* Writes the numbers of the labels' components to the job's output, which may hold the labels. */
vh_status vh_write_label_components(const vh_job *job, const vh_label_map *map,
                                    vh_connectivity connectivity);

/* Does the work of `keep --per-label`. The filter needs only its three tests. */
vh_status vh_keep_per_label(const vh_job *job, vh_connectivity connectivity,
                            vh_label_filter filter);

#endif
