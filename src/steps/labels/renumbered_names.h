/* Names follow labels to their new numbers. Where labels with different names, or with and without
 * one, get the same number in any volumes, that number has no name. Call these for each volume. */
#ifndef VH_STEPS_LABELS_RENUMBERED_NAMES_H
#define VH_STEPS_LABELS_RENUMBERED_NAMES_H

#include "engine/step.h"

/* The lookup is from vh_lookup_of_ranges, and `found` tells which of its intervals occur. A label
 * with a name counts even if no voxel has it, so that the scans of a cohort get the same names. */
vh_status vh_rename_listed(const vh_job *job, const vh_lookup *lookup, const bool *found);

/* The lookup gives the labels that occur the numbers from 1 to `count`. Earlier volumes have used
 * those up to `earlier_count`. */
vh_status vh_rename_by_size(const vh_job *job, const vh_lookup *lookup, int32_t count,
                            int32_t earlier_count);

#endif
