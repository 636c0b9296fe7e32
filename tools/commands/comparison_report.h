/* Prints a vh_comparison as text or as JSON. */
#ifndef VH_TOOLS_COMPARISON_REPORT_H
#define VH_TOOLS_COMPARISON_REPORT_H

#include "../console.h"

static inline bool compared_as_labels(const vh_comparison *comparison) {
    return vh_comparison_overlap(comparison, 0, 0) != NULL;
}

void report_comparison(const vh_comparison *comparison, bool has_nsd);

#endif
