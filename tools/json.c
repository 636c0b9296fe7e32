#include "json.h"

#include <math.h>
#include <string.h>

/* Returns the length of the first UTF-8 character, or 0 if Jansson does not accept it. */
static size_t character_length(const char *text) {
    for (size_t length = 1; length <= strnlen(text, 4); length++) {
        json_t *character = json_stringn(text, length);
        if (character) {
            json_decref(character);
            return length;
        }
    }
    return 0;
}

json_t *text_json(const char *text) {
    if (!text)
        return json_null();
    json_t *string = json_string(text);
    if (string)
        return string;
    string = json_string("");
    while (*text && string) {
        size_t valid = 0;
        for (size_t length; (length = character_length(text + valid)) > 0;)
            valid += length;
        const char *replacement = text[valid] ? "\xEF\xBF\xBD" : "";
        json_t *longer = json_pack("s+%+", json_string_value(string), text, valid, replacement);
        json_decref(string);
        string = longer;
        text += valid + (text[valid] != '\0');
    }
    return string;
}

json_t *number_json(double value) {
    if (!isfinite(value))
        return json_null();
    if (value == trunc(value) && fabs(value) <= 0x1p53)
        return json_integer((json_int_t)value);
    return json_real(value);
}

json_t *numbers_json(const double *values, size_t count) {
    json_t *array = json_array();
    for (size_t index = 0; index < count; index++)
        json_array_append_new(array, number_json(values[index]));
    return array;
}

json_t *indices_json(const int64_t values[3]) {
    return json_pack("[III]", (json_int_t)values[0], (json_int_t)values[1], (json_int_t)values[2]);
}

json_t *per_volume_json(json_t *volumes) {
    json_t *figures = json_array_size(volumes) == 1 ? json_incref(json_array_get(volumes, 0))
                                                    : json_pack("{sO}", "per_volume", volumes);
    json_decref(volumes);
    return figures;
}

const char *text_of(const json_t *object, const char *key) {
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

const char *device_name(vh_device device) {
    return device == VH_DEVICE_CUDA ? "cuda" : "cpu";
}

json_t *timing_json(const vh_report *report) {
    return json_pack("{ss sf sf sf}", "device", device_name(report->device), "compute_ms",
                     report->compute_ms, "upload_ms", report->upload_ms, "download_ms",
                     report->download_ms);
}

static json_t *result_json(const vh_result *result, size_t volume) {
    const double *values = result->values + volume * result->per_volume;
    /* Two classes have only one threshold, which is still a list. */
    const bool is_list = result->per_volume > 1 || strcmp(result->name, "thresholds") == 0;
    return is_list ? numbers_json(values, result->per_volume) : number_json(*values);
}

json_t *results_json(const vh_report *report) {
    json_t *volumes = json_pack("[{}]");
    for (size_t index = 0; index < report->result_count; index++) {
        const vh_result *result = &report->results[index];
        for (size_t volume = 0; volume < result->count / result->per_volume; volume++) {
            if (volume == json_array_size(volumes))
                json_array_append_new(volumes, json_object());
            json_object_set_new(json_array_get(volumes, volume), result->name,
                                result_json(result, volume));
        }
    }
    return per_volume_json(volumes);
}

json_t *table_json(const vh_table *table) {
    if (!table)
        return json_null();
    json_t *rows = json_array();
    for (size_t row = 0; row < vh_table_row_count(table); row++) {
        json_t *object = json_object();
        const vh_column_info *info;
        for (size_t column = 0; (info = vh_table_column_at(table, column)); column++)
            json_object_set_new(object, info->name,
                                info->text ? text_json(vh_table_text(table, row, column))
                                           : number_json(vh_table_value(table, row, column)));
        json_array_append_new(rows, object);
    }
    return rows;
}
