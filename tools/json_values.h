/* JSON values for what Jansson alone refuses. Each function returns a new reference. */
#ifndef VH_TOOLS_JSON_VALUES_H
#define VH_TOOLS_JSON_VALUES_H

#include <jansson.h>

/* A string, with U+FFFD for each byte that is not UTF-8; null for NULL. */
json_t *text_json(const char *text);
/* An integer if the value is whole; null if it is NaN or infinite. */
json_t *number_json(double value);
json_t *numbers_json(const double *values, size_t count);
/* A number for an image of one volume, an array for several. */
json_t *per_volume_json(const double *values, size_t count);

#endif
