/* A table of label names. It never changes once made, so images and threads share it. NULL is the
 * table with no names, and every function here accepts it. */
#ifndef VH_CORE_LABEL_NAMES_H
#define VH_CORE_LABEL_NAMES_H

#include "core/context.h"
#include "voxhalo/label_names.h"

#include <stdatomic.h>

typedef struct vh_label_names {
    atomic_int references;
    size_t count;
    vh_label_name entries[]; /* in ascending order of label; their text follows them */
} vh_label_names;

/* Copies and sorts the entries, under the rules of vh_image_set_label_names. */
vh_status vh_label_names_create(vh_context *context, const vh_label_name *entries, size_t count,
                                vh_label_names **out);
vh_label_names *vh_label_names_retain(const vh_label_names *names);
void vh_label_names_free(vh_label_names *names);
/* Makes `*place` a new reference to `names`, and releases the one that it held. */
void vh_label_names_assign(vh_label_names **place, const vh_label_names *names);

static inline size_t vh_label_names_count(const vh_label_names *names) {
    return names ? names->count : 0;
}

/* Returns NULL if the label has no name. */
const vh_label_name *vh_label_names_find(const vh_label_names *names, int32_t label);

bool vh_label_names_equal(const vh_label_names *a, const vh_label_names *b);

/* Returns why the text cannot be a name, as words that follow "the name", or NULL if it can. */
const char *vh_label_name_fault(const char *name);

#endif
