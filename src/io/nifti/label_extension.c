/* Finds the label table among a file's extensions, and keeps it in step with an image's names. */
#include "io/nifti/format.h"
#include "io/nifti/label_table.h"

#include <stdlib.h>
#include <string.h>

typedef struct extension {
    vh_bytes whole, content;
    bool is_table;
} extension;

/* Takes the first of the extensions, whose sizes were checked when they were read. */
static bool next_extension(vh_bytes *rest, extension *next) {
    if (rest->size == 0)
        return false;
    vh_extension_start start;
    const char *bytes = rest->data;
    memcpy(&start, bytes, sizeof start);
    next->whole = (vh_bytes){bytes, start.size};
    next->content = (vh_bytes){bytes + sizeof start, start.size - (int64_t)sizeof start};
    next->is_table = vh_is_label_table(start.code, next->content);
    *rest = (vh_bytes){bytes + start.size, rest->size - start.size};
    return true;
}

/* Of several tables the first counts, as in TotalSegmentator. A damaged one gives no names, and
 * leaves the cause in `damage`. */
static vh_status find_names(vh_context *context, vh_bytes extensions, vh_label_names **out,
                            char damage[VH_MESSAGE_SIZE]) {
    *out = NULL;
    damage[0] = '\0';
    for (extension next; next_extension(&extensions, &next);) {
        if (!next.is_table)
            continue;
        const vh_status status = vh_parse_label_table(context, next.content, out);
        if (status != VH_ERROR_FILE)
            return status;
        memcpy(damage, context->error, VH_MESSAGE_SIZE);
        context->error[0] = '\0';
        break;
    }
    return VH_OK;
}

vh_status vh_nifti_take_names(vh_context *context, const vh_metadata *metadata, const char *source,
                              vh_image *image) {
    vh_label_names *names;
    char damage[VH_MESSAGE_SIZE];
    VH_TRY(find_names(context, vh_nifti_stored_extensions(metadata), &names, damage));
    if (damage[0])
        vh_note(context, "%s: its table of label names is damaged, and is ignored: %s", source,
                damage);
    if (names)
        vh_label_names_assign(&image->label_names, names);
    vh_label_names_free(names);
    return VH_OK;
}

/* The size is that of the whole extension. */
static int64_t table_bytes(const vh_label_names *names) {
    const size_t used = sizeof(vh_extension_start) + vh_print_label_table(names, NULL);
    return VH_EXTENSION_MULTIPLE * vh_divide_up((int64_t)used, VH_EXTENSION_MULTIPLE);
}

static void put_content(const vh_label_names *names, char *content, size_t size) {
    memset(content, ' ', size); /* XML may end with spaces, but not with zeros. */
    vh_print_label_table(names, content);
}

size_t vh_image_label_extension(const vh_image *image, void *content, size_t capacity) {
    if (!image->label_names)
        return 0;
    const size_t size = table_bytes(image->label_names) - sizeof(vh_extension_start);
    if (size <= capacity)
        put_content(image->label_names, content, size);
    return size;
}

/* The table comes first, since TotalSegmentator reads no other extension. */
static vh_status replace_table(vh_context *context, const vh_label_names *names, const char *path,
                               vh_bytes *extensions, void **buffer) {
    int64_t size = names ? table_bytes(names) : 0;
    if (size + extensions->size >
        VH_MAX_UNUSED_BYTES - VH_NIFTI_HEADER_BYTES - VH_NIFTI_EXTENDER_BYTES)
        return vh_fail(
            context, VH_ERROR_DATA,
            "%s: the label names would take the extensions over %d MiB; name fewer labels", path,
            VH_MAX_UNUSED_BYTES >> 20);
    char *bytes = *buffer = malloc(size + extensions->size + 1);
    if (!bytes)
        return vh_fail_memory(context);
    if (names) {
        const vh_extension_start start = {(int32_t)size, VH_LABEL_TABLE_CODE};
        put_content(names, mempcpy(bytes, &start, sizeof start), size - sizeof start);
    }
    for (extension next; next_extension(extensions, &next);) {
        if (!next.is_table) {
            memcpy(bytes + size, next.whole.data, next.whole.size);
            size += next.whole.size;
        }
    }
    *extensions = (vh_bytes){bytes, size};
    return VH_OK;
}

vh_status vh_nifti_put_names(vh_context *context, const vh_label_names *names, const char *path,
                             vh_bytes *extensions, void **buffer) {
    vh_label_names *stored;
    char damage[VH_MESSAGE_SIZE];
    VH_TRY(find_names(context, *extensions, &stored, damage));
    const bool is_current = vh_label_names_equal(stored, names);
    vh_label_names_free(stored);
    return is_current ? VH_OK : replace_table(context, names, path, extensions, buffer);
}
