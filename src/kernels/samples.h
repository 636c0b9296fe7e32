/* These item functions (kernels/items.h) measure a volume at pseudo-random sites. A regular grid of
 * sites could fall in step with the image. */
#ifndef VH_KERNELS_SAMPLES_H
#define VH_KERNELS_SAMPLES_H

#include "core/volume.h"
#include "kernels/hessian.h"

/* The sites of a run are this far apart, so that their residuals have few voxels in common. */
enum { VH_SITE_STEP = 4 };

typedef struct vh_sites {
    vh_volume volume;
    int index_axis[3]; /* the sites follow the caller's axes, and not the order in memory */
    int margin[3];     /* no site is nearer than this to a face */
    int run_bits;      /* 2^run_bits sites in turn lie along i, where they share cache lines */
} vh_sites;

VH_INLINE int64_t vh_site_coordinate(const vh_sites *sites, int64_t item, int axis,
                                     int64_t length) {
    uint64_t hash = (uint64_t)(3 * (item >> sites->run_bits) + sites->index_axis[axis] + 1) *
                    0x9e3779b97f4a7c15;
    hash = (hash ^ hash >> 30) * 0xbf58476d1ce4e5b9;
    hash = (hash ^ hash >> 27) * 0x94d049bb133111eb;
    const double part = (double)(hash >> 40) * 0x1p-24;
    const int64_t room = length - 2 * (int64_t)sites->margin[axis];
    const int64_t in_run = sites->index_axis[axis] ? 0 : item & ((1 << sites->run_bits) - 1);
    const int64_t at = (int64_t)(part * (double)room) + VH_SITE_STEP * in_run;
    return sites->margin[axis] + (at < room ? at : at % room);
}

VH_INLINE int64_t vh_site_index(const vh_sites *sites, int64_t item) {
    const vh_volume *volume = &sites->volume;
    const int64_t row = vh_site_coordinate(sites, item, 2, volume->nz) * volume->ny +
                        vh_site_coordinate(sites, item, 1, volume->ny);
    return row * volume->nx + vh_site_coordinate(sites, item, 0, volume->nx);
}

typedef struct vh_hessian_samples {
    vh_sites sites; /* of a smoothed float32 volume */
    vh_hessian_scales scales;
    bool is_first; /* otherwise the greater of the old and the new norm is kept */
    float *norms;
} vh_hessian_samples;

VH_INLINE void vh_item_sample_hessian(const vh_hessian_samples *work, int64_t item) {
    enum { SIDE = 2 * VH_HESSIAN_RADIUS + 1, PLANE = SIDE * SIDE, VOXELS = SIDE * PLANE };
    const vh_volume *volume = &work->sites.volume;
    const int64_t size[3] = {volume->nx, volume->ny, volume->nz};
    int64_t at[3][SIDE];
    VH_UNROLLED
    for (int axis = 0; axis < 3; axis++) {
        const int64_t first =
            vh_site_coordinate(&work->sites, item, axis, size[axis]) - VH_HESSIAN_RADIUS;
        VH_UNROLLED
        for (int step = 0; step < SIDE; step++)
            at[axis][step] = vh_border_index(first + step, size[axis], VH_BORDER_REFLECT);
    }
    /* Only a vector's first lane counts, and the others read on past the cube. */
    float cube[VOXELS + VH_LANES(float)] = {0}, norms[VH_LANES(float)];
    VH_UNROLLED
    for (int row = 0; row < PLANE; row++) {
        const float *from = (const float *)volume->data +
                            (at[2][row / SIDE] * size[1] + at[1][row % SIDE]) * size[0];
        VH_UNROLLED
        for (int x = 0; x < SIDE; x++)
            cube[row * SIDE + x] = from[at[0][x]];
    }
    const vh_neighbourhood around = {cube + VOXELS / 2, SIDE, PLANE};
    vh_store(norms, vh_hessian_norm(&work->scales, around));
    if (work->is_first || norms[0] > work->norms[item] || isnan(norms[0]))
        work->norms[item] = norms[0];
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

VH_INLINE void vh_lag_steps(const vh_sites *sites, int lag, int64_t steps[3]) {
    const int64_t pitches[3] = {1, sites->volume.nx, sites->volume.nx * sites->volume.ny};
    for (int axis = 0; axis < 3; axis++)
        steps[axis] = pitches[axis] * (lag < sites->margin[axis] ? lag : sites->margin[axis]);
}

/* Its weights have a norm of 1, so it keeps the variance of independent noise. */
VH_INLINE float vh_second_difference(const float *line, int step, bool is_used) {
    return is_used ? ((line[0] - line[step]) + (line[step + step] - line[step])) * 0.408248290F
                   : line[step];
}

VH_INLINE float vh_cube_residual(const float cube[27], const int margin[3]) {
    float plane[9], line[3];
    VH_UNROLLED
    for (int at = 0; at < 9; at++)
        plane[at] = vh_second_difference(cube + at, 9, margin[2] > 0);
    VH_UNROLLED
    for (int at = 0; at < 3; at++)
        line[at] = vh_second_difference(plane + at, 3, margin[1] > 0);
    return fabsf(vh_second_difference(line, 1, margin[0] > 0));
}

/* Sums the differences between opposite faces. */
VH_INLINE float vh_cube_slope(const float cube[27]) {
    float slope = 0;
    VH_UNROLLED
    for (int axis = 0; axis < 3; axis++) {
        const int step = axis == 0 ? 1 : axis == 1 ? 3 : 9;
        float rise = 0;
        VH_UNROLLED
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
    VH_UNROLLED
    for (int at = 0; at < 27; at++) {
        least = cube[at] < least ? cube[at] : least;
        greatest = cube[at] > greatest ? cube[at] : greatest;
    }
    int lowest = 0, highest = 0, central = 0;
    VH_UNROLLED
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
    float cubes[VH_NOISE_LAGS][27], total = 0;
    /* All loads come first, so that their cache misses overlap. */
    VH_FOR_TYPE(work->sites.volume.type, T, {
        const T *own = (const T *)work->sites.volume.data + centre;
        VH_UNROLLED
        for (int lag = 0; lag < VH_NOISE_LAGS; lag++) {
            int64_t steps[3];
            vh_lag_steps(&work->sites, lag + 1, steps);
            VH_UNROLLED
            for (int at = 0; at < 27; at++) {
                const int x = at % 3 - 1, y = at / 3 % 3 - 1, z = at / 9 - 1;
                cubes[lag][at] = (float)own[x * steps[0] + y * steps[1] + z * steps[2]];
            }
        }
    });
    VH_UNROLLED
    for (int lag = 0; lag < VH_NOISE_LAGS; lag++) {
        total += sample.residuals[lag] = vh_cube_residual(cubes[lag], margin);
        sample.slope += vh_cube_slope(cubes[lag]);
    }
    VH_UNROLLED
    for (int at = 0; at < 27; at++)
        sample.mean += cubes[0][at] * (1.0F / 27);
    if (vh_cube_meets_constant(cubes[1], margin) || !isfinite(total + sample.slope))
        sample.mean = NAN;
    work->samples[item] = sample;
}

#endif
