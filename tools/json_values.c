#include "json_values.h"

#include <math.h>
#include <string.h>

/* The length of the UTF-8 character that starts `text`, by Jansson's own rules; 0 if invalid. */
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
    json_t *string = json_string("");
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
