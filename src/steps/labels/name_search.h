/* Finds labels by a name that the user has typed, in any letter case. */
#ifndef VH_STEPS_LABELS_NAME_SEARCH_H
#define VH_STEPS_LABELS_NAME_SEARCH_H

#include "core/label_names.h"

/* Returns the next entry with that name, or NULL. `after` is NULL at first, and then the last
 * result. If some entries have the name in exactly that case, the others do not count. */
const vh_label_name *vh_next_named(const vh_label_names *names, const char *name,
                                   const vh_label_name *after);

/* Fails if no label has the name. The message lists the names, the most similar first. */
vh_status vh_require_named(vh_context *context, const vh_label_names *names, const char *name);

#endif
