/* An image can keep the stored values from which its voxels were rounded. Filters never use
 * them. */
#ifndef VH_CORE_UNROUNDED_H
#define VH_CORE_UNROUNDED_H

#include "core/image.h"

#include <float.h>
#include <math.h>

/* Labels and masks may be this far from whole numbers, as scaling and resampling leave them. */
#define VH_WHOLE_TOLERANCE 0.01

/* Stored values are converted in blocks of this many. */
enum { VH_VALUE_BLOCK = 2048 };

struct vh_unrounded {
    atomic_int references;
    vh_stored_values values;
    vh_block *block;  /* NULL if the values are the caller's */
    bool lost_digits; /* false if only scaled values were rounded, harmlessly */
};

static inline bool vh_stored_is_integer(const vh_stored_values *stored) {
    return stored->type < VH_STORED_FLOAT32;
}

static inline bool vh_stored_is_scaled(const vh_stored_values *stored) {
    return stored->slope != 1 || stored->intercept != 0;
}

/* Loads `count` values from index `first`, and applies the slope and intercept. */
void vh_stored_load(const vh_stored_values *stored, int64_t first, int count, double *values);

/* Returns whether float32 would lose any of those values' stored digits. */
bool vh_stored_loses_digits(const vh_stored_values *stored, const double *values, int count);

/* Rounds to the nearest float32, but never to 0, so that no voxel drops out of a mask. */
static inline float vh_round_to_float(double value) {
    const float nearest = (float)value;
    return nearest == 0 && value != 0 ? copysignf(FLT_TRUE_MIN, nearest) : nearest;
}

/* Rounds to the nearest label. NaN becomes the background. */
static inline double vh_round_to_label(double value) {
    return isnan(value) ? 0 : rint(value);
}

/* Attaches the stored values to the image, replacing any that it had. */
vh_status vh_image_keep_unrounded(vh_context *context, vh_image *image,
                                  const vh_stored_values *values, bool lost_digits);
void vh_unrounded_free(vh_unrounded *unrounded);

static inline bool vh_image_lost_digits(const vh_image *image) {
    return image->unrounded && image->unrounded->lost_digits;
}

/* Reads up to VH_VALUE_BLOCK values of a host image. Each is the stored value, unless its voxel has
 * been changed since the file was read. */
void vh_image_exact_values(const vh_image *image, int64_t first, int count, double *values);

#endif
