/* Turns the text of a list or map of labels into ranges of numbers, and those into a lookup. */
#ifndef VH_STEPS_LABELS_LABEL_RANGES_H
#define VH_STEPS_LABELS_LABEL_RANGES_H

#include "engine/step.h"

typedef struct vh_label_range {
    int32_t first, last;
    int32_t to; /* the new number, or VH_LOOKUP_KEEP in a list */
} vh_label_range;

/* The ranges are ascending and do not overlap. They are in host scratch memory. */
typedef struct vh_label_ranges {
    vh_label_range *items;
    int64_t count;
    int32_t others; /* what becomes of the labels that are in no range */
} vh_label_ranges;

/* Refuses a map that gives a label two numbers, as far as that is known without names. */
vh_status vh_check_label_map(vh_context *context, const vh_option_info *option, const char *text);

/* Refuses an unknown name, and plans a result with labels, in a type that holds the new numbers. */
vh_status vh_plan_label_ranges(vh_context *context, const vh_option_info *option, const char *text,
                               const vh_image *grid, vh_plan *plan);

vh_status vh_find_label_ranges(vh_context *context, const vh_option_info *option, const char *text,
                               const vh_label_names *names, vh_label_ranges *ranges);

/* Makes the lookup in host scratch memory. The background, each label with a name and each new
 * number get an interval of their own, so that the lookup tells which of them occur. */
vh_status vh_lookup_of_ranges(vh_context *context, const vh_label_ranges *ranges,
                              const vh_label_names *names, vh_lookup *lookup);

#endif
