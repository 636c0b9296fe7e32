#include "chest.h"

#include <string.h>

#define WIDTH_MM 350.0

enum { AIR_HU = -1000, BODY_HU = 40, NOISE_SD = 25, NOISE_BITS = 12, QUANTILES = 1 << NOISE_BITS };

/* Equally likely noise values, the largest of which is 92. They come from the binomial
 * distribution, a Gaussian to this precision, as libm's exp and log differ between machines. */
static void tabulate_noise(int16_t quantiles[QUANTILES]) {
    enum { HALF_TRIALS = 2 * NOISE_SD * NOISE_SD, REACH = 8 * NOISE_SD };
    double weights[REACH] = {1};
    double total = 1;
    for (int value = 1; value < REACH; value++) {
        weights[value] = weights[value - 1] * (HALF_TRIALS - value + 1) / (HALF_TRIALS + value);
        total += 2 * weights[value];
    }
    int value = 0;
    double covered = weights[0] / 2;
    for (int rank = 0; rank < QUANTILES / 2; rank++) {
        while (covered < (rank + 0.5) / QUANTILES * total && value + 1 < REACH)
            covered += weights[++value];
        quantiles[2 * rank] = (int16_t)value;
        quantiles[2 * rank + 1] = (int16_t)-value;
    }
}

/* SplitMix64's output for this position in its sequence, cut to an index of the noise table. */
static unsigned random_rank(uint64_t position) {
    uint64_t bits = (position + 1) * 0x9e3779b97f4a7c15U;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111ebU;
    return bits >> (64 - NOISE_BITS);
}

/* The voxel's centre, where the image spans -1 to 1. */
static double coordinate(int64_t index, int64_t length) {
    return (double)(2 * index + 1 - length) / (double)length;
}

static double square(double value) {
    return value * value;
}

/* An ellipse meets a row where |x - centre| is below this; 0 if it misses the row. */
static double half_chord(double half_axis, double squared_distance) {
    return half_axis * sqrt(fmax(0, 1 - squared_distance));
}

void paint_chest_slice(const int64_t size[3], int64_t k, int offset, int least, int16_t *slice) {
    int16_t noise[QUANTILES];
    tabulate_noise(noise);
    const double z = coordinate(k, size[2]);
    uint64_t position = k * size[1] * size[0];
    for (int64_t j = 0; j < size[1]; j++) {
        const double y = coordinate(j, size[1]);
        const double body = half_chord(0.9, square(y / 0.7));
        const double lung = half_chord(0.3, square(y / 0.45) + square(z / 0.8));
        for (int64_t i = 0; i < size[0]; i++) {
            const double x = fabs(coordinate(i, size[0]));
            int value = x < body ? BODY_HU : AIR_HU;
            if (fabs(x - 0.4) < lung)
                value = CHEST_LUNG_HU;
            value += offset + noise[random_rank(position++)];
            *slice++ = (int16_t)(value < least ? least : value);
        }
    }
}

void chest_affine(const int64_t size[3], double affine[12]) {
    memset(affine, 0, 12 * sizeof *affine);
    for (int axis = 0; axis < 3; axis++) {
        const bool single_slice = axis == 2 && size[2] == 1;
        const double spacing = WIDTH_MM / (double)size[single_slice ? 0 : axis];
        affine[4 * axis + axis] = spacing;
        affine[4 * axis + 3] = spacing * (double)(1 - size[axis]) / 2;
    }
}
