/* JSON values. Each function returns a new reference. */
#ifndef VH_TOOLS_JSON_H
#define VH_TOOLS_JSON_H

#include "voxhalo/voxhalo.h"

#include <jansson.h>

/* A string, with U+FFFD for each byte that is not UTF-8; null for NULL. */
json_t *text_json(const char *text);
/* An integer if the value is whole; null if it is NaN or infinite. */
json_t *number_json(double value);
json_t *numbers_json(const double *values, size_t count);
json_t *indices_json(const int64_t values[3]);
/* Takes over an array with an object of figures for each volume. Gives the only one, or else
 * {"per_volume": volumes}, so that no figure is now a number and now an array. */
json_t *per_volume_json(json_t *volumes);

const char *device_name(vh_device device);
/* Where a call ran, and its times. */
json_t *timing_json(const vh_report *report);
/* A step's results by name. */
json_t *results_json(const vh_report *report);

#endif
