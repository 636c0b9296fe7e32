#include "steps/measure/pairing.h"

#include "core/grid.h"
#include "engine/route.h"

#include <stdlib.h>

typedef struct measuring {
    const vh_measurement *measurement;
    const vh_image *first, *second;
    void *result;
} measuring;

static vh_status measure_volume(vh_job *job, void *shared) {
    const measuring *work = shared;
    return work->measurement->measure(job, work->second, work->result);
}

static vh_status align(vh_context *context, const vh_measurement *measurement,
                       const vh_image *first, const vh_image *second, vh_memory memory,
                       vh_image **out) {
    /* One volume of the first may meet every volume of the second. */
    vh_image grid = vh_grid_like(first);
    if (grid.size[3] == 1)
        grid.size[3] = second->size[3];
    const vh_status status = vh_grid_align(context, &grid, second, memory, out);
    if (status == VH_ERROR_DATA)
        vh_prefix_error(context, "%s", measurement->second_name);
    return status;
}

static vh_status attempt(vh_context *context, const vh_backend *backend, void *shared) {
    measuring work = *(const measuring *)shared;
    vh_image *placed = NULL, *aligned = NULL;
    vh_status status = work.second ? align(context, work.measurement, work.first, work.second,
                                           backend->memory, &aligned)
                                   : VH_OK;
    if (status == VH_OK)
        status = vh_image_place(context, work.first, backend->memory, &placed);
    if (status == VH_OK) {
        vh_job job = {.context = context, .backend = backend, .image = placed};
        work.second = aligned;
        status = vh_job_walk(&job, vh_max(placed->size[3], aligned ? aligned->size[3] : 1),
                             measure_volume, &work);
    }
    vh_image_free(placed);
    vh_image_free(aligned);
    return status;
}

vh_status vh_measure(vh_context *context, const vh_measurement *measurement, const vh_image *first,
                     const vh_image *second, void *result) {
    VH_TRY(vh_report_begin(context, measurement->name, 1));
    const vh_plan work = {.type = second ? second->type : VH_UINT8, .cpu_ns = measurement->cpu_ns};
    vh_memory memory = vh_choose_memory(context, first, &work);
    const vh_status status = vh_route(context, &memory, false, attempt,
                                      &(measuring){measurement, first, second, result});
    if (status != VH_OK)
        vh_prefix_error(context, "%s", measurement->name);
    return status;
}

vh_status vh_reserve(vh_context *context, void *array, size_t used, size_t count,
                     size_t item_size) {
    void *items;
    memcpy(&items, array, sizeof items);
    items = reallocarray(items, used + count + 1, item_size);
    if (!items)
        return vh_fail_memory(context);
    memcpy(array, &items, sizeof items);
    return VH_OK;
}
