#include "step_figures.h"

#include <string.h>
#include <strings.h>

#define FIGURE(step, result, is_count) \
    { #step "_" #result, #step, #result, is_count }

const step_figure step_figures[STEP_FIGURE_COUNT] = {
    FIGURE(split, components, true), FIGURE(skeleton, length_mm, false),
    FIGURE(skeleton, ends, true),    FIGURE(skeleton, branches, true),
    FIGURE(mesh, triangles, true),   FIGURE(mesh, area_mm2, false),
    FIGURE(mesh, volume_ml, false)};

const step_figure *step_figure_named(const char *column) {
    for (int index = 0; index < STEP_FIGURE_COUNT; index++)
        if (strcasecmp(step_figures[index].column, column) == 0)
            return &step_figures[index];
    return NULL;
}

unsigned step_figures_of(const vh_step_info *step) {
    unsigned given = 0;
    for (int index = 0; step && index < STEP_FIGURE_COUNT; index++)
        if (strcmp(step->name, step_figures[index].step) == 0)
            given |= 1U << index;
    return given;
}

void add_step_figures(json_t *arrays, const vh_report *step) {
    for (const step_figure *each = step_figures; each < step_figures + STEP_FIGURE_COUNT; each++) {
        if (strcmp(step->step, each->step) != 0)
            continue;
        if (!json_object_get(arrays, each->column))
            json_object_set_new(arrays, each->column, json_array());
        for (const vh_result *result = step->results; result < step->results + step->result_count;
             result++)
            for (size_t at = 0; strcmp(result->name, each->result) == 0 && at < result->count; at++)
                json_array_append_new(json_object_get(arrays, each->column),
                                      number_json(result->values[at]));
    }
}
