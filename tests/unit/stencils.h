/* Parts of the definitions of filters that read a window around each voxel. */
#ifndef VH_TESTS_STENCILS_H
#define VH_TESTS_STENCILS_H

#include "definitions.h"

/* A volume's values as float32 holds them, reflected beyond its faces. */
typedef struct padded {
    double *storage; /* to be freed */
    const double *first;
    int64_t steps[3];
} padded;

padded pad_values(const volume *v, const double *values, const int radius[3]);
/* The address of a voxel, given its index in the volume. */
const double *padded_at(const volume *v, const padded *around, int64_t index);

/* Repeats a statement for each offset in a box. */
#define FOR_OFFSETS(radius, x, y, z)                          \
    for (int z = -(radius)[2]; (z) <= (radius)[2]; (z)++)     \
        for (int y = -(radius)[1]; (y) <= (radius)[1]; (y)++) \
            for (int x = -(radius)[0]; (x) <= (radius)[0]; (x)++)

static inline int64_t offset_in(const padded *around, int x, int y, int z) {
    return x + y * around->steps[1] + z * around->steps[2];
}

/* The option's value, or the reported estimate if it was left out. */
double given_or_reported(const volume *v, double given, const char *name);
/* The noise, which is 0 if the step is to change nothing. */
double noise_of(const volume *v, double given);
void draw_noise(step_case *each, const vh_option *option, void *field);

/* Compares one voxel. What is not finite must be the same. */
void expect_near(const volume *v, int64_t index, double wanted, double tolerance);

/* A length in voxels, which is 0 along an axis of one voxel. */
double voxels_along(const volume *v, const vh_length lengths[3], int axis);

/* Gives the perpendicular axes in which a slope per voxel along axis a has the components
 * axes[a][0] to axes[a][2], per millimetre. An axis of one voxel has none. */
void dual_axes(const volume *v, double axes[3][3]);

#endif
