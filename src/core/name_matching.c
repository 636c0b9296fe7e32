#include "core/name_matching.h"

#include "core/image.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

static int compare_names(const void *a, const void *b) {
    return strcasecmp(((const vh_label_name *)a)->name, ((const vh_label_name *)b)->name);
}

static bool is_called(const vh_label_names *names, int32_t label, const char *name) {
    const vh_label_name *entry = vh_label_names_find(names, label);
    return entry && strcasecmp(entry->name, name) == 0;
}

/* Labels may share a name, so a label that has it in both tables is never in conflict. */
vh_status vh_find_name_conflicts(vh_context *context, const vh_label_names *first,
                                 const vh_label_names *second, vh_name_conflict **list,
                                 size_t *count) {
    *list = NULL;
    *count = 0;
    if (!first || !second || first == second)
        return VH_OK;
    *list = malloc(first->count * sizeof **list);
    vh_label_name *unmatched = *list ? malloc(second->count * sizeof *unmatched) : NULL;
    if (!unmatched)
        return vh_fail_memory(context);
    size_t left = 0;
    for (const vh_label_name *own = second->entries; own < second->entries + second->count; own++)
        if (!is_called(first, own->label, own->name))
            unmatched[left++] = *own;
    qsort(unmatched, left, sizeof *unmatched, compare_names);
    for (const vh_label_name *own = first->entries; own < first->entries + first->count; own++) {
        const vh_label_name *other =
            bsearch(own, unmatched, left, sizeof *unmatched, compare_names);
        if (other && !is_called(second, own->label, own->name))
            (*list)[(*count)++] = (vh_name_conflict){own->name, {own->label, other->label}};
    }
    free(unmatched);
    return VH_OK;
}

vh_status vh_label_names_conflict(vh_context *context, const vh_label_names *first,
                                  const vh_label_names *second, bool *conflict) {
    vh_name_conflict *list;
    size_t count;
    const vh_status status = vh_find_name_conflicts(context, first, second, &list, &count);
    free(list);
    *conflict = count > 0;
    return status;
}

vh_status vh_image_label_names_conflict(vh_context *context, const vh_image *a, const vh_image *b,
                                        bool *conflict) {
    if (!a || !b || !conflict)
        return vh_fail(context, VH_ERROR_ARGUMENT, "the images and `conflict` must not be NULL");
    return vh_label_names_conflict(context, a->label_names, b->label_names, conflict);
}
