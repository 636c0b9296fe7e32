/* The parts of vh_convert. */
#ifndef VH_IO_CONVERT_PARTS_H
#define VH_IO_CONVERT_PARTS_H

#include "io/convert/convert.h"

/* A parallel pass over the scaled values of an image, a block at a time. */
typedef struct vh_value_pass {
    const vh_stored_values *stored;
    vh_image *image;
    unsigned (*visit)(const struct vh_value_pass *job, int64_t first, const double *values,
                      int count);
    atomic_uint found; /* the flags that the visits have returned */
    unsigned stop_at;  /* any of these flags ends the pass */
} vh_value_pass;

vh_status vh_visit_values(vh_context *context, vh_value_pass *job, __typeof__(job->visit) visit);

/* Fills an image of float32. The type becomes int32 if the values are whole
 * numbers that float32 would change. If voxels are rounded, the image keeps the stored values. */
vh_status vh_convert_to_float32(vh_context *context, const char *path, vh_stored_voxels *stored,
                                const vh_stored_values *values, vh_image *image);

vh_status vh_convert_to_luma(vh_context *context, const char *path, const vh_stored_voxels *stored,
                             const uint8_t *voxels, vh_image *image);

/* Packs the values as doubles at the start of their memory, with the same result on any machine.
 * Returns false if neither layout makes them all numbers within a double's range. */
bool vh_float128_to_doubles(void *values, int64_t count);

#endif
