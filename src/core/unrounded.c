#include "core/unrounded.h"

#include "core/memory.h"
#include "core/volume.h"

#include <stdlib.h>

#define LOAD_CASE(type, T)                                              \
    case type:                                                          \
        for (int at = 0; at < count; at++)                              \
            values[at] = (double)((const T *)stored->data)[first + at]; \
        break

void vh_stored_load(const vh_stored_values *stored, int64_t first, int count, double *values) {
    switch (stored->type) {
        LOAD_CASE(VH_STORED_INT8, int8_t);
        LOAD_CASE(VH_STORED_UINT8, uint8_t);
        LOAD_CASE(VH_STORED_INT16, int16_t);
        LOAD_CASE(VH_STORED_UINT16, uint16_t);
        LOAD_CASE(VH_STORED_INT32, int32_t);
        LOAD_CASE(VH_STORED_UINT32, uint32_t);
        LOAD_CASE(VH_STORED_INT64, int64_t);
        LOAD_CASE(VH_STORED_UINT64, uint64_t);
        LOAD_CASE(VH_STORED_FLOAT32, float);
    default:
        LOAD_CASE(VH_STORED_FLOAT64, double);
    }
    const double slope = stored->slope, intercept = stored->intercept;
    if (vh_stored_is_scaled(stored))
        for (int at = 0; at < count; at++)
            values[at] = values[at] * slope + intercept;
}

/* Rounding a scaled value loses no information from the file, unless it merges two stored integers
 * or changes a stored float32 by more than its last digits. */
bool vh_stored_loses_digits(const vh_stored_values *stored, const double *values, int count) {
    const double step = vh_stored_is_integer(stored) ? nextafter(fabs(stored->slope) / 2, 0) : 0;
    const double part = stored->type == VH_STORED_FLOAT32 ? 2 * FLT_EPSILON : 0;
    for (int at = 0; at < count; at++)
        if (fabs((float)values[at] - values[at]) >
            step + part * fabs(values[at] - stored->intercept))
            return true;
    return false;
}

vh_status vh_image_keep_unrounded(vh_context *context, vh_image *image,
                                  const vh_stored_values *values, bool lost_digits) {
    vh_unrounded *unrounded = malloc(sizeof *unrounded);
    if (!unrounded)
        return vh_fail_memory(context);
    *unrounded = (vh_unrounded){1, *values, NULL, lost_digits};
    vh_unrounded_free(image->unrounded);
    image->unrounded = unrounded;
    return VH_OK;
}

void vh_unrounded_free(vh_unrounded *unrounded) {
    if (!unrounded || --unrounded->references > 0)
        return;
    if (unrounded->block)
        vh_block_release(unrounded->block);
    free(unrounded);
}

void vh_image_exact_values(const vh_image *image, int64_t first, int count, double *values) {
    vh_read_values(&(vh_volume){.data = image->data, .type = image->type}, first, count, values);
    if (!image->unrounded)
        return;
    double stored[VH_VALUE_BLOCK];
    vh_stored_load(&image->unrounded->values, first, count, stored);
    const bool floats = image->type == VH_FLOAT32;
    for (int at = 0; at < count; at++) {
        const double given = floats ? vh_round_to_float(stored[at]) : vh_round_to_label(stored[at]);
        values[at] = values[at] == given ? stored[at] : values[at];
    }
}

bool vh_image_stored_values(const vh_image *image, vh_stored_values *stored) {
    if (image->unrounded)
        *stored = image->unrounded->values;
    return image->unrounded != NULL;
}
