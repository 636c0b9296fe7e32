#include "difference.h"

#include <string.h>

static double value_at(const void *voxel, vh_type type) {
    switch (type) {
    case VH_UINT8:
        return *(const uint8_t *)voxel;
    case VH_INT16:
        return *(const int16_t *)voxel;
    case VH_UINT16:
        return *(const uint16_t *)voxel;
    case VH_INT32:
        return *(const int32_t *)voxel;
    case VH_FLOAT32:
        return *(const float *)voxel;
    }
    return NAN;
}

static bool comparable(const vh_image *a, const vh_image *b) {
    for (int axis = 0; axis < 4; axis++)
        if (vh_image_size(a, axis) != vh_image_size(b, axis))
            return false;
    return vh_image_type(a) == vh_image_type(b);
}

difference find_difference(const vh_image *a, const vh_image *b) {
    if (!comparable(a, b))
        return (difference){vh_image_voxel_count(a), INFINITY};
    const vh_type type = vh_image_type(a);
    const size_t voxel_size = vh_type_size(type);
    const size_t bytes = vh_image_voxel_count(a) * voxel_size;
    const char *first = vh_image_data(a);
    const char *second = vh_image_data(b);
    difference found = {0, 0};
    if (memcmp(first, second, bytes) == 0)
        return found;
    for (size_t offset = 0; offset < bytes; offset += voxel_size) {
        if (memcmp(first + offset, second + offset, voxel_size) == 0)
            continue;
        const double gap = fabs(value_at(first + offset, type) - value_at(second + offset, type));
        found.voxels++;
        found.largest = fmax(found.largest, isnan(gap) ? INFINITY : gap);
    }
    return found;
}

bool same_tables(const vh_table *a, const vh_table *b) {
    if (!a || !b)
        return a == b;
    if (vh_table_row_count(a) != vh_table_row_count(b))
        return false;
    size_t column = 0;
    for (; vh_table_column_at(a, column); column++) {
        for (size_t row = 0; row < vh_table_row_count(a); row++) {
            const double first = vh_table_value(a, row, column);
            const double second = vh_table_value(b, row, column);
            if ((first != second && !(isnan(first) && isnan(second))) ||
                strcmp(vh_table_text(a, row, column), vh_table_text(b, row, column)) != 0)
                return false;
        }
    }
    return !vh_table_column_at(b, column);
}
