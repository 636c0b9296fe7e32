/* Reads the "labels" of nnU-Net's dataset.json. Version 1 has "1": "liver", and version 2 has
 * "liver": 1, or "liver": [1, 2] for a region. */
#include "io/names/parsers.h"

#include <errno.h>
#include <jansson.h>
#include <math.h>
#include <string.h>

static vh_span span_of(const char *text) {
    return vh_span_trim((vh_span){text, strlen(text)});
}

static vh_status read_value(vh_name_list *list, const json_t *value, int32_t *label) {
    if (json_is_string(value))
        return vh_read_label(list, span_of(json_string_value(value)), label);
    const double number = json_is_number(value) ? json_number_value(value) : -1;
    if (number < 0 || number > INT32_MAX || number != floor(number))
        return vh_name_list_fail(list, "the label is not a whole number from 0 to %d", INT32_MAX);
    *label = (int32_t)number;
    return VH_OK;
}

/* A region's name would be wrong on any one of its labels: that of "whole tumour" would give the
 * volume of the oedema alone. */
static vh_status add_entry(vh_name_list *list, const char *key, const json_t *value) {
    int32_t label;
    double number;
    if (json_is_string(value) && vh_span_number(span_of(key), &number)) {
        VH_TRY(vh_read_label(list, span_of(key), &label));
        return vh_name_list_add(list, label, span_of(json_string_value(value)), NULL);
    }
    const size_t members = json_array_size(value);
    VH_TRY(read_value(list, members > 0 ? json_array_get(value, 0) : value, &label));
    for (size_t index = 1; index < members; index++)
        VH_TRY(read_value(list, json_array_get(value, index), &label));
    return members > 1 ? VH_OK : vh_name_list_add(list, label, span_of(key), NULL);
}

static vh_status add_entries(vh_name_list *list, json_t *labels) {
    if (!json_is_object(labels))
        return vh_name_list_fail(list, "the JSON has no object \"labels\", like {\"labels\": "
                                       "{\"background\": 0, \"liver\": 1}}");
    size_t entry = 1;
    for (void *at = json_object_iter(labels); at; at = json_object_iter_next(labels, at), entry++) {
        const char *key = json_object_iter_key(at);
        const vh_status status = add_entry(list, key, json_object_iter_value(at));
        if (status == VH_ERROR_FILE && vh_label_name_fault(key))
            vh_prefix_error(list->context, "entry %zu of \"labels\"", entry);
        else if (status == VH_ERROR_FILE)
            vh_prefix_error(list->context, "\"%s\" in \"labels\"", key);
        VH_TRY(status);
    }
    if (list->count == 0)
        return vh_name_list_fail(list, "\"labels\" has no name for a single label from 1 up");
    return VH_OK;
}

vh_status vh_parse_dataset(vh_name_list *list, const char *text) {
    json_error_t error = {0};
    errno = 0;
    json_t *root = json_loads(text, JSON_REJECT_DUPLICATES, &error);
    if (!root && errno == ENOMEM) /* Jansson may report that as wrong syntax. */
        return vh_fail_memory(list->context);
    if (!root) {
        list->line = (size_t)vh_max(error.line, 0);
        return vh_name_list_fail(list, "the JSON is not valid: %s", error.text);
    }
    const vh_status status = add_entries(list, json_object_get(root, "labels"));
    json_decref(root);
    return status;
}
