#include "report_json.h"

#include "json_values.h"

#include <string.h>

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
    /* Two classes have a list of one. */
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
