#include "patterns.h"

#include "core/image.h"
#include "core/voxel.h"
#include "positions.h"

#include <float.h>

double type_least(vh_type type) {
    return (const double[]){0, INT16_MIN, 0, INT32_MIN, -FLT_MAX}[type];
}

double type_greatest(vh_type type) {
    return (const double[]){UINT8_MAX, INT16_MAX, UINT16_MAX, INT32_MAX, FLT_MAX}[type];
}

double voxel_at(const vh_image *image, int64_t index) {
    VH_FOR_TYPE(image->type, T, return ((const T *)image->data)[index]);
}

static void set_voxel(vh_image *image, int64_t index, double value) {
    VH_FOR_TYPE(image->type, T, ((T *)image->data)[index] = (T)value);
}

static bool on_serpentine(const int64_t size[4], int64_t x, int64_t y, int64_t z) {
    const int64_t last_row = (size[1] - 1) / 2 * 2;
    if (z % 2 == 0)
        return y % 2 == 0 || (y < last_row && x == (y / 2 % 2 ? 0 : size[0] - 1));
    if (z / 2 % 2)
        return x == 0 && y == 0;
    return y == last_row && x == (last_row / 2 % 2 ? 0 : size[0] - 1);
}

static double extreme_value(vh_type type, uint64_t *random) {
    static const double special[] = {NAN, -NAN, INFINITY, -INFINITY};
    static const double tiny[] = {0.0, -0.0, FLT_TRUE_MIN, -FLT_MIN / 4};
    const double least = type == VH_FLOAT32 ? -1e30 : type_least(type);
    const double greatest = type == VH_FLOAT32 ? 1e30 : type_greatest(type);
    const uint32_t draw = random_below(random, 400);
    if (draw < 40)
        return draw < 20 ? least : greatest;
    if (type == VH_FLOAT32 && draw < 200)
        return draw < 42 ? special[random_below(random, 4)] : tiny[draw % 4];
    const double fraction = random_below(random, UINT32_MAX) / (double)UINT32_MAX;
    return least + fraction * (greatest - least);
}

/* The same for the same key, so that two images share their labels. Some are 0. */
static double label_for(vh_type type, uint64_t key) {
    const uint32_t greatest = type == VH_FLOAT32 ? INT32_MAX - 127 : (uint32_t)type_greatest(type);
    const uint32_t draw = random_below(&key, 12);
    if (draw < 4)
        return draw;
    return draw == 4 ? greatest : random_below(&key, greatest);
}

static double pattern_value(const vh_image *image, pattern kind, const int64_t at[3],
                            uint32_t shift, uint64_t *random) {
    const int64_t x = at[0], y = at[1], z = at[2];
    const double offset = image->type == VH_UINT8 ? 0 : image->type == VH_UINT16 ? 32700 : -100;
    switch (kind) {
    case PERCOLATION:
        return random_below(random, 100) < 33 ? 1 + random_below(random, 3) : 0;
    case SERPENTINE:
        return on_serpentine(image->size, x, y, z) ? 7 : 0;
    case CHECKERBOARD:
        return (x + y + z) % 2 ? 200 : 0;
    case TISSUE:
        return offset + (double)((x / 23 + y / 7 + z / 3) % 3 * 80) +
               random_below(random, 9000) / 100.0;
    case EXTREMES:
        return extreme_value(image->type, random);
    case DENSE:
        return random_below(random, 50) ? 1 : 0;
    case CRUMBS:
        return random_below(random, 10) == 0;
    case PARCELS:
        return label_for(image->type, (x + shift) / 7 << 20 | (y + shift / 3) / 5 << 10 | z / 4);
    default:
        return kind == PINHOLES;
    }
}

static void paint_blob(vh_image *image, int64_t volume, uint64_t *random) {
    const int64_t *size = image->size;
    int64_t centre[3], reach[3];
    for (int axis = 0; axis < 3; axis++) {
        centre[axis] = random_below(random, size[axis]);
        reach[axis] = random_below(random, size[axis] / 3 + 2);
    }
    const double label = 1 + random_below(random, 4), hollow = random_below(random, 3) * 0.25;
    for (int64_t z = vh_max(0, centre[2] - reach[2]); z < size[2]; z++) {
        for (int64_t y = vh_max(0, centre[1] - reach[1]); y < size[1]; y++) {
            const double dz = (double)(z - centre[2]) / ((double)reach[2] + 0.5);
            const double dy = (double)(y - centre[1]) / ((double)reach[1] + 0.5);
            for (int64_t x = 0; x < size[0] && dy * dy + dz * dz < 1; x++) {
                const double dx = (double)(x - centre[0]) / ((double)reach[0] + 0.5);
                const double square = dx * dx + dy * dy + dz * dz;
                if (square < 1)
                    set_voxel(image, ((volume * size[2] + z) * size[1] + y) * size[0] + x,
                              square < hollow ? 0 : label);
            }
        }
    }
}

/* Half of the shells get another around them, so that two labels enclose the same voxels. */
static void paint_shells(vh_image *image, int64_t volume, uint64_t *random) {
    const int64_t *size = image->size, count = vh_voxels_per_volume(image);
    int64_t centre[3] = {0}, reach[3] = {0}, at[3];
    for (uint32_t left = 2 + random_below(random, vh_min(count / 40 + 1, 150)); left > 0; left--) {
        const bool encloses =
            random_below(random, 2) && vh_max(reach[0], vh_max(reach[1], reach[2])) < 5;
        for (int axis = 0; axis < 3; axis++) {
            centre[axis] = encloses ? centre[axis] : random_below(random, size[axis]);
            reach[axis] = encloses ? reach[axis] + 1 : random_below(random, 3);
        }
        const double label = label_for(image->type, random_below(random, 40));
        const bool is_solid = random_below(random, 4) == 0;
        const int64_t box[3] = {2 * reach[0] + 1, 2 * reach[1] + 1, 2 * reach[2] + 1};
        for (int64_t place = 0; place < box[0] * box[1] * box[2]; place++) {
            position_of(box, place, at);
            bool is_inside = true, is_wall = is_solid;
            for (int axis = 0; axis < 3; axis++) {
                is_wall |= size[axis] > 1 && (at[axis] == 0 || at[axis] == box[axis] - 1);
                at[axis] += centre[axis] - reach[axis];
                is_inside &= at[axis] >= 0 && at[axis] < size[axis];
            }
            if (is_inside && is_wall && random_below(random, 200) > 0)
                set_voxel(image, volume * count + (at[2] * size[1] + at[1]) * size[0] + at[0],
                          label);
        }
    }
}

static void scatter(vh_image *image, pattern kind, int64_t volume, uint64_t *random) {
    const int64_t count = vh_voxels_per_volume(image);
    for (uint32_t left = random_below(random, 12); left > 0; left--) {
        if (kind == BLOBS) {
            paint_blob(image, volume, random);
            continue;
        }
        const double value = kind == SPECKS ? label_for(image->type, random_below(random, 30)) : 0;
        set_voxel(image, volume * count + random_below(random, count), value);
    }
}

vh_image *make_image(vh_type type, const int64_t size[4], pattern kind, uint64_t *random) {
    vh_image *image = NULL;
    ASSERT_OK(vh_image_create(context, type, 4, size, VH_MEMORY_HOST, &image));
    for (int64_t volume = 0, index = 0; volume < size[3]; volume++) {
        const uint32_t shift = kind == PARCELS ? random_below(random, 12) : 0;
        int64_t at[3];
        for (at[2] = 0; at[2] < size[2]; at[2]++)
            for (at[1] = 0; at[1] < size[1]; at[1]++)
                for (at[0] = 0; at[0] < size[0]; at[0]++)
                    set_voxel(image, index++, pattern_value(image, kind, at, shift, random));
        if (kind == BLOBS || kind == SPECKS || kind == PINHOLES)
            scatter(image, kind, volume, random);
        if (kind == SHELLS)
            paint_shells(image, volume, random);
    }
    return image;
}

static const double *draw_spacing(uint64_t *random) {
    /* The last is uneven enough to reach the cap on the cost of a step in grow-labels. */
    static const double spacings[][3] = {
        {0.7, 1, 2.5}, {1, 1, 1}, {3, 0.4883, 0.4883}, {0.9, 1.7, 0.6}, {0.05, 0.4, 500}};
    return spacings[random_below(random, VH_COUNT(spacings))];
}

static void set_any_affine(vh_image *image, const double spacing[3], uint64_t *random) {
    const uint32_t first_row = random_below(random, 3), turn = 1 + random_below(random, 2);
    /* Of 0.3 radians. libm's own might differ between machines, and the hashes with them. */
    const bool tilted = random_below(random, 2);
    const double cosine = tilted ? 0.955336489125606 : 1, sine = tilted ? 0.29552020666133955 : 0;
    double affine[3][4] = {{0, 0, 0, -90}, {0, 0, 0, 12.5}, {0, 0, 0, 300}};
    for (int axis = 0; axis < 3; axis++)
        affine[(first_row + turn * axis) % 3][axis] =
            random_below(random, 2) ? spacing[axis] : -spacing[axis];
    for (int axis = 0; axis < 3; axis++) {
        const double x = affine[0][axis], y = affine[1][axis];
        affine[0][axis] = x * cosine - y * sine;
        affine[1][axis] = x * sine + y * cosine;
    }
    ASSERT_OK(vh_image_set_affine(context, image, (const double *)affine));
}

void place_anywhere(vh_image *image, uint64_t *random) {
    const double *spacing = draw_spacing(random);
    if (random_below(random, 4) == 0)
        ASSERT_OK(vh_image_set_spacing(context, image, spacing));
    else
        set_any_affine(image, spacing, random);
}

void place_in_patient(vh_image *image, uint64_t *random) {
    set_any_affine(image, draw_spacing(random), random);
}

void place_sheared(vh_image *image, uint64_t *random) {
    static const double spacings[][3] = {{0.5, 0.5, 2.5}, {1, 1, 1}, {1.3, 0.9, 0.7}};
    const double *spacing = spacings[random_below(random, VH_COUNT(spacings))];
    const uint32_t pair = random_below(random, 5);
    double affine[3][4] = {{spacing[0], 0, 0, 7}, {0, -spacing[1], 0, 0}, {0, 0, spacing[2], -3}};
    for (uint32_t axis = 0; axis < 3; axis++) {
        const double slant = (1 + random_below(random, 7)) / (random_below(random, 2) ? 9.1 : -9.1);
        if (axis == pair || pair > 2)
            affine[(axis + 1) % 3][axis] = slant * spacing[axis];
    }
    ASSERT_OK(vh_image_set_affine(context, image, (const double *)affine));
}

void make_one_mask(vh_image *image) {
    const double values[] = {1, 255, 2, type_greatest(image->type)};
    const double value = values[(image->size[0] + image->type) % VH_COUNT(values)];
    for (int64_t index = 0; index < vh_image_voxel_count(image); index++)
        if (voxel_at(image, index) != 0)
            set_voxel(image, index, value);
}

void make_mask_argument(vh_image *image) {
    for (int64_t index = 0; index < vh_image_voxel_count(image); index++)
        if (voxel_at(image, index) != 0 && !(voxel_at(image, index) >= 1))
            set_voxel(image, index, 1);
}

void disturb_mask(vh_image *image, uint64_t *random) {
    static const double odd[] = {3, 129, -1, NAN, NAN, -0.0, 0.5, 1.004, -0.003, 0.003, INFINITY};
    const int64_t count = vh_image_voxel_count(image);
    const bool is_float = image->type == VH_FLOAT32;
    const uint32_t kind = random_below(random, is_float ? 4 : 12);
    for (int64_t index = 0; is_float && kind == 0 && index < count; index++)
        set_voxel(image, index,
                  voxel_at(image, index) != 0 ? 0.995 - 0.25 * (double)(count % 2) : 0);
    const double value = odd[random_below(random, is_float ? VH_COUNT(odd) : 3)];
    if (kind > 0 && kind < 4 && (is_float || value >= type_least(image->type)))
        set_voxel(image, random_below(random, 3) ? random_below(random, count) : count - 1, value);
}
