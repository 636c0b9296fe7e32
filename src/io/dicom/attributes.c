#include "io/dicom/attributes.h"

#include "io/names/name_list.h"

#include <math.h>
#include <string.h>

const char *vh_dicom_code(vh_dicom_item *item, vh_dicom_tag tag, char text[VH_DICOM_TEXT_SIZE]) {
    vh_dicom_text(item, tag, text, VH_DICOM_TEXT_SIZE);
    const vh_span trimmed = vh_span_trim((vh_span){text, strlen(text)});
    for (size_t at = 0; at < trimmed.length; at++) {
        const char letter = trimmed.text[at];
        text[at] = (char)(letter >= 'a' && letter <= 'z' ? letter - 'a' + 'A' : letter);
    }
    text[trimmed.length] = '\0';
    return text;
}

static vh_span next_value(const char **text) {
    const vh_span value = {*text, strcspn(*text, "\\")};
    *text += value.length + (value.text[value.length] != '\0');
    return vh_span_trim(value);
}

bool vh_dicom_has_value(const char *text, const char *values) {
    while (*text) {
        const vh_span value = next_value(&text);
        for (const char *rest = values; *rest;) {
            const vh_span wanted = next_value(&rest);
            if (wanted.length == value.length && memcmp(wanted.text, value.text, value.length) == 0)
                return true;
        }
    }
    return false;
}

/* Some writers follow their locale, and put a comma for the decimal point. */
static bool parse_numbers(char *text, int count, double *numbers) {
    for (char *comma = text; (comma = strchr(comma, ','));)
        *comma = '.';
    const char *rest = text;
    for (int at = 0; at < count; at++)
        if (!vh_span_number(next_value(&rest), &numbers[at]))
            return false;
    return true;
}

bool vh_dicom_numbers(vh_dicom_item *item, vh_dicom_tag tag, int count, double *numbers) {
    char text[VH_DICOM_TEXT_SIZE];
    vh_dicom_text(item, tag, text, sizeof text);
    return parse_numbers(text, count, numbers);
}

double vh_dicom_number(vh_dicom_item *item, vh_dicom_tag tag, double missing) {
    char text[VH_DICOM_TEXT_SIZE];
    double number;
    if (!*vh_dicom_code(item, tag, text))
        return missing;
    return parse_numbers(text, 1, &number) ? number : NAN;
}

int32_t vh_dicom_integer(vh_dicom_item *item, vh_dicom_tag tag, int32_t missing) {
    const double number = vh_dicom_number(item, tag, NAN);
    return fabs(number) <= INT32_MAX && number == floor(number) ? (int32_t)number : missing;
}

vh_dicom_item *vh_dicom_group(const vh_dicom_scope *scope, vh_dicom_tag group) {
    vh_dicom_item *found = vh_dicom_next_item(scope->own, group, NULL);
    if (!found)
        found = vh_dicom_next_item(scope->shared, group, NULL);
    return found ? found : scope->data;
}
