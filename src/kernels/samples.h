/* These item functions (kernels/items.h) measure a volume at pseudo-random sites. A regular grid of
 * sites could fall in step with the image. */
#ifndef VH_KERNELS_SAMPLES_H
#define VH_KERNELS_SAMPLES_H

#include "core/volume.h"

typedef struct vh_sites {
    vh_volume volume;
    int index_axis[3]; /* the sites follow the caller's axes, and not the order in memory */
    int margin[3];     /* no site is nearer than this to a face */
} vh_sites;

VH_INLINE int64_t vh_site_coordinate(const vh_sites *sites, int64_t item, int axis,
                                     int64_t length) {
    uint64_t hash = (uint64_t)(3 * item + sites->index_axis[axis] + 1) * 0x9e3779b97f4a7c15;
    hash = (hash ^ hash >> 30) * 0xbf58476d1ce4e5b9;
    hash = (hash ^ hash >> 27) * 0x94d049bb133111eb;
    const double part = (double)(hash >> 40) * 0x1p-24;
    return sites->margin[axis] +
           (int64_t)(part * (double)(length - 2 * (int64_t)sites->margin[axis]));
}

VH_INLINE int64_t vh_site_index(const vh_sites *sites, int64_t item) {
    const vh_volume *volume = &sites->volume;
    const int64_t row = vh_site_coordinate(sites, item, 2, volume->nz) * volume->ny +
                        vh_site_coordinate(sites, item, 1, volume->ny);
    return row * volume->nx + vh_site_coordinate(sites, item, 0, volume->nx);
}

typedef struct vh_value_samples {
    vh_sites sites; /* of a float32 volume */
    float *values;
} vh_value_samples;

VH_INLINE void vh_item_sample_values(const vh_value_samples *work, int64_t item) {
    work->values[item] =
        ((const float *)work->sites.volume.data)[vh_site_index(&work->sites, item)];
}

enum { VH_NOISE_LAGS = 3 };

/* A residual is the product of second differences along the axes, between voxels that are 1, 2 or 3
 * apart. For independent noise, it is uncorrelated with the mean and the slope, so choosing sites
 * by these does not bias it. */
typedef struct vh_noise_sample {
    float mean; /* NaN if the site meets a constant region, or has a voxel that is not finite */
    float slope;
    float residuals[VH_NOISE_LAGS];
} vh_noise_sample;

typedef struct vh_noise_samples {
    vh_sites sites; /* an axis's margin is its longest lag; with 0, the axis is not used */
    vh_noise_sample *samples;
} vh_noise_samples;

VH_INLINE void vh_read_cube(const vh_sites *sites, int64_t centre, int lag, float cube[27]) {
    const vh_volume *volume = &sites->volume;
    int64_t steps[3] = {1, volume->nx, volume->nx * volume->ny};
    for (int axis = 0; axis < 3; axis++)
        steps[axis] *= lag < sites->margin[axis] ? lag : sites->margin[axis];
    VH_FOR_TYPE(volume->type, T, {
        const T *first = (const T *)volume->data + centre - steps[0] - steps[1] - steps[2];
        for (int z = 0; z < 3; z++)
            for (int y = 0; y < 3; y++)
                for (int x = 0; x < 3; x++)
                    cube[9 * z + 3 * y + x] =
                        (float)first[x * steps[0] + y * steps[1] + z * steps[2]];
    });
}

/* Its weights have a norm of 1, so it keeps the variance of independent noise. */
VH_INLINE float vh_second_difference(const float *line, int step, bool is_used) {
    return is_used ? ((line[0] - line[step]) + (line[step + step] - line[step])) * 0.408248290F
                   : line[step];
}

VH_INLINE float vh_cube_residual(const float cube[27], const int margin[3]) {
    float plane[9], line[3];
    for (int at = 0; at < 9; at++)
        plane[at] = vh_second_difference(cube + at, 9, margin[2] > 0);
    for (int at = 0; at < 3; at++)
        line[at] = vh_second_difference(plane + at, 3, margin[1] > 0);
    return fabsf(vh_second_difference(line, 1, margin[0] > 0));
}

/* Sums the differences between opposite faces. */
VH_INLINE float vh_cube_slope(const float cube[27]) {
    float slope = 0;
    for (int step = 1; step < 27; step *= 3) {
        float rise = 0;
        for (int face = 0; face < 9; face++) {
            const int at = face / step * step * 3 + face % step;
            rise += cube[at + 2 * step] - cube[at];
        }
        slope += fabsf(rise);
    }
    return slope;
}

/* Noise seldom repeats its extremes, or one value in most voxels. Padding, a mask's outside and
 * clipped values do. An unused axis repeats every voxel three times. */
VH_INLINE bool vh_cube_meets_constant(const float cube[27], const int margin[3]) {
    float least = cube[13], greatest = cube[13];
    for (int at = 0; at < 27; at++) {
        least = cube[at] < least ? cube[at] : least;
        greatest = cube[at] > greatest ? cube[at] : greatest;
    }
    int lowest = 0, highest = 0, central = 0;
    for (int at = 0; at < 27; at++) {
        lowest += cube[at] == least;
        highest += cube[at] == greatest;
        central += cube[at] == cube[13];
    }
    const int axes = (margin[0] > 0) + (margin[1] > 0) + (margin[2] > 0);
    const int many = axes == 3 ? 4 : axes == 2 ? 3 * 3 : 2 * 9;
    return lowest >= many || highest >= many || central >= 18;
}

VH_INLINE void vh_item_sample_noise(const vh_noise_samples *work, int64_t item) {
    const int64_t centre = vh_site_index(&work->sites, item);
    const int *margin = work->sites.margin;
    vh_noise_sample sample = {0, 0, {0, 0, 0}};
    float cube[27], total = 0;
    bool is_constant = false;
    for (int lag = 1; lag <= VH_NOISE_LAGS && !is_constant; lag++) {
        vh_read_cube(&work->sites, centre, lag, cube);
        total += sample.residuals[lag - 1] = vh_cube_residual(cube, margin);
        if (lag == 1)
            for (int at = 0; at < 27; at++)
                sample.mean += cube[at] * (1.0F / 27);
        sample.slope += vh_cube_slope(cube);
        if (lag == 2)
            is_constant = vh_cube_meets_constant(cube, margin);
    }
    if (is_constant || !isfinite(total + sample.slope))
        sample.mean = NAN;
    work->samples[item] = sample;
}

#endif
