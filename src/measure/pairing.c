#include "measure/pairing.h"

#include "core/grid.h"

#include <fenv.h>
#include <stdlib.h>

typedef struct measuring {
    const vh_measurement *measurement;
    const vh_image *second;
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
    vh_image grid = {.geometry = first->geometry};
    memcpy(grid.size, first->size, sizeof grid.size);
    if (grid.size[3] == 1)
        grid.size[3] = second->size[3];
    const vh_status status = vh_grid_align(context, &grid, second, memory, out);
    if (status == VH_ERROR_DATA)
        vh_prefix_error(context, "%s", measurement->second_name);
    return status;
}

static vh_status measure_in(vh_context *context, const vh_measurement *measurement,
                            vh_memory memory, const vh_image *first, const vh_image *second,
                            void *result) {
    context->report.device = memory == VH_MEMORY_CUDA ? VH_DEVICE_CUDA : VH_DEVICE_CPU;
    vh_image *placed = NULL, *aligned = NULL;
    vh_status status =
        second ? align(context, measurement, first, second, memory, &aligned) : VH_OK;
    if (status == VH_OK)
        status = vh_image_place(context, first, memory, &placed);
    if (status == VH_OK) {
        vh_job job = {
            .context = context, .backend = vh_backend_for(context, memory), .image = placed};
        status = vh_job_walk(&job, vh_max(first->size[3], second ? second->size[3] : 1),
                             measure_volume, &(measuring){measurement, aligned, result});
    }
    vh_image_free(placed);
    vh_image_free(aligned);
    return status;
}

vh_status vh_measure(vh_context *context, const vh_measurement *measurement, const vh_image *first,
                     const vh_image *second, void *result) {
    VH_TRY(vh_report_begin(context, measurement->name, 1));
    fenv_t callers;
    fegetenv(&callers);
    fesetenv(FE_DFL_ENV);
    const vh_plan work = {.type = second ? second->type : VH_UINT8, .cpu_ns = measurement->cpu_ns};
    const vh_memory memory = vh_choose_memory(context, first, &work);
    vh_status status = measure_in(context, measurement, memory, first, second, result);
    if (vh_cpu_takes_over(context, status, memory))
        status = measure_in(context, measurement, VH_MEMORY_HOST, first, second, result);
    fesetenv(&callers);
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
