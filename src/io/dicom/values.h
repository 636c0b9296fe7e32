/* Makes the voxels of an image from its frames. */
#ifndef VH_IO_DICOM_VALUES_H
#define VH_IO_DICOM_VALUES_H

#include "io/dicom/stack.h"
#include "io/formats.h"

/* Where a slice of an image comes from. */
typedef struct vh_dicom_slice {
    const vh_dicom_frame *frame;
    int channel;
    int least, greatest; /* of its samples, once it is decoded, if they have 16 bits */
} vh_dicom_slice;

/* Returns the type that the voxels are likely to get. */
vh_type vh_dicom_likely_type(const vh_dicom_stack *stack);

/* Decodes and rescales the slices of all the image's volumes, in parallel, and sets its type. */
vh_status vh_dicom_read_values(const vh_reading *reading, const vh_dicom_stack *stack,
                               vh_dicom_slice *slices, vh_image *image);

/* Gives the number of even slices that take the place of the stack's, or fails if it is absurd. */
vh_status vh_dicom_count_even_slices(const vh_reading *reading, const vh_dicom_stack *stack,
                                     int64_t *count);
/* Fills `even`, which has no voxels yet, from an image with a slice for each position. */
vh_status vh_dicom_interpolate(const vh_reading *reading, const vh_dicom_stack *stack,
                               const vh_image *uneven, vh_image *even);

#endif
