#include "core/label_names.h"

#include "core/image.h"

#include <stdlib.h>
#include <string.h>

_Static_assert(VH_MAX_LABEL_NAME == 255, "a message below states the limit");

/* Returns the character at `*text` and steps over it, or returns -1 if it is not sound UTF-8. */
static int32_t take_character(const unsigned char **text) {
    static const int32_t least[] = {0, 0x80, 0x800, 0x10000};
    const unsigned char first = *(*text)++;
    if (first < 0x80)
        return first;
    if (first < 0xC0 || first >= 0xF8)
        return -1;
    const int more = first >= 0xF0 ? 3 : first >= 0xE0 ? 2 : 1;
    int32_t code = first & 0x3F >> more;
    for (int index = 0; index < more; index++) {
        if ((**text & 0xC0) != 0x80)
            return -1;
        code = code << 6 | (*(*text)++ & 0x3F);
    }
    const bool is_surrogate = code >= 0xD800 && code <= 0xDFFF;
    /* XML, which holds the names in a NIfTI file, cannot hold U+FFFE and U+FFFF. */
    const bool is_reserved = code == 0xFFFE || code == 0xFFFF;
    return code < least[more] || code > 0x10FFFF || is_surrogate || is_reserved ? -1 : code;
}

const char *vh_label_name_fault(const char *name) {
    if (!name || !*name)
        return "is empty";
    if (strlen(name) > VH_MAX_LABEL_NAME)
        return "is longer than 255 bytes";
    for (const unsigned char *at = (const unsigned char *)name; *at;) {
        const int32_t code = take_character(&at);
        if (code < 0)
            return "is not UTF-8";
        if (code < 0x20 || (code >= 0x7F && code < 0xA0))
            return "has a control character";
    }
    return NULL;
}

static int compare_labels(const void *a, const void *b) {
    const int32_t first = ((const vh_label_name *)a)->label;
    const int32_t second = ((const vh_label_name *)b)->label;
    return (first > second) - (first < second);
}

static vh_status check_entry(vh_context *context, const vh_label_name *entry) {
    if (entry->label < 1)
        return vh_fail(context, VH_ERROR_ARGUMENT, "labels with a name count from 1, not %d",
                       entry->label);
    const char *fault = vh_label_name_fault(entry->name);
    return fault
               ? vh_fail(context, VH_ERROR_ARGUMENT, "the name of label %d %s", entry->label, fault)
               : VH_OK;
}

vh_status vh_label_names_create(vh_context *context, const vh_label_name *entries, size_t count,
                                vh_label_names **out) {
    *out = NULL;
    if (count == 0)
        return VH_OK;
    size_t text_bytes = 0;
    for (size_t index = 0; index < count; index++) {
        VH_TRY(check_entry(context, &entries[index]));
        text_bytes += strlen(entries[index].name) + 1;
    }
    vh_label_names *names = malloc(sizeof *names + count * sizeof *entries + text_bytes);
    if (!names)
        return vh_fail_memory(context);
    atomic_init(&names->references, 1);
    names->count = count;
    char *text = (char *)(names->entries + count);
    for (size_t index = 0; index < count; index++) {
        vh_label_name *entry = &names->entries[index];
        *entry = entries[index];
        entry->name = text;
        text = stpcpy(text, entries[index].name) + 1;
        if (!entry->has_colour)
            memset(entry->colour, 0, sizeof entry->colour);
    }
    qsort(names->entries, count, sizeof *entries, compare_labels);
    for (size_t index = 1; index < count; index++) {
        const int32_t label = names->entries[index].label;
        if (label == names->entries[index - 1].label) {
            free(names);
            return vh_fail(context, VH_ERROR_ARGUMENT, "label %d is named twice", label);
        }
    }
    *out = names;
    return VH_OK;
}

vh_label_names *vh_label_names_retain(const vh_label_names *names) {
    vh_label_names *shared = (vh_label_names *)names; /* The count is not part of the value. */
    if (shared)
        shared->references++;
    return shared;
}

void vh_label_names_free(vh_label_names *names) {
    if (names && --names->references == 0)
        free(names);
}

void vh_label_names_assign(vh_label_names **place, const vh_label_names *names) {
    vh_label_names *old = *place;
    *place = vh_label_names_retain(names);
    vh_label_names_free(old);
}

const vh_label_name *vh_label_names_find(const vh_label_names *names, int32_t label) {
    return names ? bsearch(&(vh_label_name){.label = label}, names->entries, names->count,
                           sizeof *names->entries, compare_labels)
                 : NULL;
}

bool vh_label_names_equal(const vh_label_names *a, const vh_label_names *b) {
    if (!a || !b || a->count != b->count)
        return a == b;
    for (size_t index = 0; index < a->count; index++) {
        const vh_label_name *first = &a->entries[index], *second = &b->entries[index];
        if (first->label != second->label || strcmp(first->name, second->name) != 0 ||
            first->has_colour != second->has_colour ||
            memcmp(first->colour, second->colour, sizeof first->colour) != 0)
            return false;
    }
    return true;
}

const vh_label_name *vh_image_label_name(const vh_image *image, int32_t label) {
    return vh_label_names_find(image->label_names, label);
}

const vh_label_name *vh_image_label_name_at(const vh_image *image, size_t index) {
    const vh_label_names *names = image->label_names;
    return index < vh_label_names_count(names) ? &names->entries[index] : NULL;
}

vh_status vh_image_set_label_names(vh_context *context, vh_image *image, const vh_label_name *names,
                                   size_t count) {
    if (!image || (!names && count > 0))
        return vh_fail(context, VH_ERROR_ARGUMENT, "the image and the names must not be NULL");
    vh_label_names *table;
    VH_TRY(vh_label_names_create(context, names, count, &table));
    vh_label_names_free(image->label_names);
    image->label_names = table;
    return VH_OK;
}

void vh_image_copy_label_names(vh_image *image, const vh_image *source) {
    vh_label_names_assign(&image->label_names, source->label_names);
}
