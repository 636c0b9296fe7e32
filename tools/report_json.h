/* A vh_report in JSON. Each json_t is a new reference. */
#ifndef VH_TOOLS_REPORT_JSON_H
#define VH_TOOLS_REPORT_JSON_H

#include "voxhalo/voxhalo.h"

#include <jansson.h>

const char *device_name(vh_device device);
/* Where a call ran, and its times. */
json_t *timing_json(const vh_report *report);
/* A step's results by name. */
json_t *results_json(const vh_report *report);

#endif
