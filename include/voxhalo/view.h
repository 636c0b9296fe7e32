/* A picture shows slices or projections of an image, with a mask, a result or differences drawn on
 * them. docs/pictures.md says what is drawn and how the defaults are chosen. */
#ifndef VOXHALO_VIEW_H
#define VOXHALO_VIEW_H

#include "voxhalo/chain.h"

#include <math.h>

VH_BEGIN_C

#define VH_VIEW_AUTO (-1)

/* All images here are optional. They are placed on the picture's grid by position, as
 * docs/grids.md describes. */
typedef struct vh_view_options {
    size_t struct_size;
    const vh_image *mask;   /* a mask or labels, to be outlined */
    const vh_image *values; /* instead of `mask`: a result to be shown in a second row */
    const vh_image *versus; /* if given, shows where `mask` or `values` (A) differs from this (B) */
    int64_t at[3];          /* the voxel in which the slices meet, or VH_VIEW_AUTO three times */
    int64_t volume;         /* from 0, or VH_VIEW_AUTO: the first, or the first that differs */
    double lower;           /* the values shown as black and white; both NaN for automatic */
    double upper;
    const vh_image *grid; /* if given, the picture shows this image's grid, not the main image's */
    int32_t project;      /* 1 for maximum intensity projections instead of slices; not with `at` */
    int32_t reserved;     /* must be 0 */
} vh_view_options;

/* clang-format off */
#define VH_VIEW_OPTIONS {sizeof(vh_view_options), NULL, NULL, NULL, \
    {VH_VIEW_AUTO, VH_VIEW_AUTO, VH_VIEW_AUTO}, VH_VIEW_AUTO, NAN, NAN, NULL, 0, 0}
/* clang-format on */

/* Writes a colour PNG atomically: after a failure there is no partial file. The images may be in
 * host or GPU memory, and the CPU does the drawing. `options` may be NULL. `image` may be NULL if
 * there is a mask, which is then drawn on black. The context's report says what was shown, in the
 * results "i", "j", "k", "volume", "lower" and "upper"; projections have no "i", "j" or "k". The
 * title is the name of the file that `image`, or else the mask, was read from. */
VH_API vh_status vh_view(vh_context *context, const vh_image *image, const vh_view_options *options,
                         const char *path);

/* Checks a picture's path before any work is done. It fails if vh_view would refuse the path, or if
 * the picture would damage the file or folder `input` or a file that `chain` uses. `input` and
 * `chain` may be NULL. */
VH_API vh_status vh_view_check(vh_context *context, const char *path, const char *input,
                               const vh_chain *chain);

/* Adds a step named "preview", which calls vh_view on the chain's scan, usually its input. The
 * current image is its `mask` if it is a mask or labels, and otherwise its `values`. It is also the
 * `grid`. If a `compare` step has measured it, the other image is `versus`. The step is checked,
 * skipped and written like a `save`, and may not replace an input. `options` may be NULL, and must
 * not hold any image. The step's report also has "as_labels", which is 1 if it drew a `mask`. */
VH_API vh_status vh_chain_append_preview(vh_context *context, vh_chain *chain,
                                         const vh_view_options *options, const char *path);

VH_END_C
#endif
