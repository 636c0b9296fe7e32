#include "patterns.h"

#include "core/voxel.h"

#include <float.h>

static bool on_serpentine(const int64_t size[4], int64_t x, int64_t y, int64_t z) {
    const int64_t last_row = (size[1] - 1) / 2 * 2;
    if (z % 2 == 0)
        return y % 2 == 0 || (y < last_row && x == (y / 2 % 2 ? 0 : size[0] - 1));
    if (z / 2 % 2)
        return x == 0 && y == 0;
    return y == last_row && x == (last_row / 2 % 2 ? 0 : size[0] - 1);
}

static double extreme_value(vh_type type, uint64_t *random) {
    static const double least[] = {0, INT16_MIN, 0, INT32_MIN, -1e30};
    static const double greatest[] = {UINT8_MAX, INT16_MAX, UINT16_MAX, INT32_MAX, 1e30};
    static const double special[] = {NAN, -NAN, INFINITY, -INFINITY};
    static const double tiny[] = {0.0, -0.0, FLT_TRUE_MIN, -FLT_MIN / 4};
    const uint32_t draw = random_below(random, 400);
    if (draw < 40)
        return draw < 20 ? least[type] : greatest[type];
    if (type == VH_FLOAT32 && draw < 200)
        return draw < 42 ? special[random_below(random, 4)] : tiny[draw % 4];
    const double fraction = random_below(random, UINT32_MAX) / (double)UINT32_MAX;
    return least[type] + fraction * (greatest[type] - least[type]);
}

static double pattern_value(vh_type type, const int64_t size[4], pattern kind, int64_t index,
                            uint64_t *random) {
    const int64_t x = index % size[0], y = index / size[0] % size[1];
    const int64_t z = index / size[0] / size[1] % size[2];
    const double offset = type == VH_UINT8 ? 0 : type == VH_UINT16 ? 32700 : -100;
    switch (kind) {
    case PERCOLATION:
        return random_below(random, 100) < 33 ? 1 + random_below(random, 3) : 0;
    case SERPENTINE:
        return on_serpentine(size, x, y, z) ? 7 : 0;
    case CHECKERBOARD:
        return (x + y + z) % 2 ? 200 : 0;
    case TISSUE:
        return offset + (double)((x / 23 + y / 7 + z / 3) % 3 * 80) +
               random_below(random, 9000) / 100.0;
    case EXTREMES:
        return extreme_value(type, random);
    default:
        return random_below(random, 50) ? 1 : 0;
    }
}

vh_image *make_image(vh_type type, const int64_t size[4], pattern kind, uint64_t *random) {
    vh_image *image = NULL;
    ASSERT_OK(vh_image_create(context, type, 4, size, VH_MEMORY_HOST, &image));
    void *voxels = vh_image_data(image);
    for (int64_t index = 0, count = vh_image_count(image); index < count; index++)
        VH_FOR_TYPE(type, T,
                    ((T *)voxels)[index] = (T)pattern_value(type, size, kind, index, random));
    return image;
}

double voxel_at(const vh_image *image, int64_t index) {
    VH_FOR_TYPE(vh_image_type(image), T, return ((const T *)vh_image_data(image))[index]);
}
