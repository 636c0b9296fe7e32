/* These steps divide an image along its ridges. docs/steps.md defines the results. They follow the
 * rules of the steps in steps.h. */
#ifndef VOXHALO_WATERSHED_H
#define VOXHALO_WATERSHED_H

#include "voxhalo/steps.h"

VH_BEGIN_C

/* vh_watershed floods each volume from labelled seeds, and gives int32 labels. A volume without a
 * seed is VH_ERROR_DATA. The result "voxels" counts the voxels that got a label. */
typedef struct vh_watershed_options {
    size_t struct_size;
    const vh_image *seeds;  /* required: whole numbers from 1, and 0 for no seed */
    const vh_image *within; /* optional mask that the result cannot leave */
} vh_watershed_options;

/* vh_split gives the touching round objects of a mask int32 labels from 1. Results: "components"
 * and "depth". */
typedef struct vh_split_options {
    size_t struct_size;
    double depth; /* in mm: how much wider an object is than its neck, in radius; NaN: chosen */
} vh_split_options;

/* clang-format off */
#define VH_WATERSHED_OPTIONS {sizeof(vh_watershed_options), NULL, NULL}
#define VH_SPLIT_OPTIONS {sizeof(vh_split_options), NAN}
/* clang-format on */

VH_API vh_status vh_watershed(vh_context *context, const vh_image *image,
                              const vh_watershed_options *options, vh_image **out);
VH_API vh_status vh_split(vh_context *context, const vh_image *image,
                          const vh_split_options *options, vh_image **out);

VH_END_C
#endif
