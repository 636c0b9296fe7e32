/* The definition of --per-label: a loop over the labels. */
#ifndef VH_TESTS_PER_LABEL_H
#define VH_TESTS_PER_LABEL_H

#include "definitions.h"

extern const workload label_maps;

/* `change` turns the mask in v->values into its result. `length` gives that of an offset, and is
 * only needed if labels can gain voxels. */
void expect_per_label(const volume *v, void (*change)(const volume *v),
                      double (*length)(const volume *v, const int64_t offset[3]));

#endif
