/* Converts values to JSON. Each json_t that is returned is a new reference. */
#ifndef VH_TOOLS_JSON_H
#define VH_TOOLS_JSON_H

#include "voxhalo/voxhalo.h"

#include <jansson.h>

/* Each byte that is not valid UTF-8 becomes U+FFFD. NULL becomes null. */
json_t *text_json(const char *text);
/* A whole number becomes an integer. NaN and infinities become null. */
json_t *number_json(double value);
json_t *numbers_json(const double *values, size_t count);
json_t *indices_json(const int64_t values[3]);
/* Takes ownership of an array that has an object for each volume. Returns the object if there is
 * only one, and {"per_volume": volumes} otherwise, so that a key always has the same type. */
json_t *per_volume_json(json_t *volumes);

/* Returns the text of an object's member, or "" if there is none. */
const char *text_of(const json_t *object, const char *key);

const char *device_name(vh_device device);
/* Gives the device and the times of a call. */
json_t *timing_json(const vh_report *report);
/* Gives the results of a step by name. */
json_t *results_json(const vh_report *report);
/* Gives an array with an object for each row, or null for NULL. */
json_t *table_json(const vh_table *table);

#endif
