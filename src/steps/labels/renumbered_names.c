#include "steps/labels/renumbered_names.h"

#include "core/memory.h"

/* The names of one volume's result, with room to add those of earlier volumes. */
typedef struct name_list {
    vh_label_name *entries;
    size_t count;
} name_list;

static vh_status begin_list(const vh_job *job, name_list *list) {
    const size_t room = vh_label_names_count(job->given_image->label_names) +
                        vh_label_names_count(*job->result_names);
    list->count = 0;
    return vh_scratch(job->context, VH_MEMORY_HOST, room * sizeof *list->entries, &list->entries);
}

static bool have_same_name(const vh_label_name *a, const vh_label_name *b) {
    return a && b && strcmp(a->name, b->name) == 0;
}

/* Adds a name unless an earlier volume gave that number another meaning. */
static void add_name(const vh_job *job, name_list *list, const vh_label_name *named, int32_t to,
                     bool was_used) {
    if (was_used && !have_same_name(named, vh_label_names_find(*job->result_names, to)))
        return;
    list->entries[list->count] = *named;
    list->entries[list->count++].label = to;
}

static vh_status replace_names(const vh_job *job, const name_list *list) {
    vh_label_names *names;
    VH_TRY(vh_label_names_create(job->context, list->entries, list->count, &names));
    vh_label_names_assign(job->result_names, names);
    vh_label_names_free(names);
    return VH_OK;
}

/* What the labels that get one number have in common. */
typedef struct shared_name {
    const vh_label_name *first;
    bool differs;
} shared_name;

vh_status vh_rename_listed(const vh_job *job, const vh_lookup *lookup, const bool *found) {
    const vh_label_names *names = job->given_image->label_names;
    if (!names)
        return VH_OK;
    shared_name *shared; /* by the interval of the new number */
    VH_TRY(vh_scratch_zeros(job->context, lookup->count * sizeof *shared, &shared));
    for (int64_t interval = 0; interval < lookup->count; interval++) {
        const int32_t from = lookup->starts[interval], to = vh_lookup_value(lookup, interval, from);
        const vh_label_name *named = vh_label_names_find(names, from);
        if (to <= 0 || (!named && !found[interval]))
            continue;
        shared_name *own = &shared[vh_lookup_interval(lookup, to)];
        own->first = own->first ? own->first : named;
        own->differs |= !have_same_name(own->first, named);
    }
    name_list list;
    VH_TRY(begin_list(job, &list));
    for (int64_t interval = 0; interval < lookup->count; interval++)
        if (shared[interval].first && !shared[interval].differs)
            add_name(job, &list, shared[interval].first, lookup->starts[interval], job->volume > 0);
    return replace_names(job, &list);
}

vh_status vh_rename_by_size(const vh_job *job, const vh_lookup *lookup, int32_t count,
                            int32_t earlier_count) {
    const vh_label_names *names = job->given_image->label_names;
    if (!names)
        return VH_OK;
    name_list list;
    VH_TRY(begin_list(job, &list));
    for (const vh_label_name *named = names->entries; named < names->entries + names->count;
         named++) {
        const uint32_t interval = vh_lookup_interval(lookup, named->label);
        const int32_t to = lookup->values[interval];
        if (lookup->starts[interval] == named->label)
            add_name(job, &list, named, to, to <= earlier_count);
    }
    const vh_label_names *earlier = job->volume > 0 ? *job->result_names : NULL;
    for (size_t index = 0; index < vh_label_names_count(earlier); index++)
        if (earlier->entries[index].label > count)
            list.entries[list.count++] = earlier->entries[index];
    return replace_names(job, &list);
}
