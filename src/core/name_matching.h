/* Finds the names that two tables give different numbers, in any letter case. */
#ifndef VH_CORE_NAME_MATCHING_H
#define VH_CORE_NAME_MATCHING_H

#include "core/label_names.h"

typedef struct vh_name_conflict {
    const char *name;
    int32_t labels[2]; /* in the first table and in the second */
} vh_name_conflict;

/* Lists them in the order of the first table. The caller frees the list, also after a failure. */
vh_status vh_find_name_conflicts(vh_context *context, const vh_label_names *first,
                                 const vh_label_names *second, vh_name_conflict **list,
                                 size_t *count);

vh_status vh_label_names_conflict(vh_context *context, const vh_label_names *first,
                                  const vh_label_names *second, bool *conflict);

#endif
