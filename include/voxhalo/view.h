/* Pictures for people: three slices of an image with a mask, a result or differences on them.
 * docs/pictures.md says what is drawn and how the defaults are chosen. */
#ifndef VOXHALO_VIEW_H
#define VOXHALO_VIEW_H

#include "voxhalo/chain.h"

#include <math.h>

VH_BEGIN_C

#define VH_VIEW_AUTO (-1)

/* The images are optional. They lie on the image's grid, give or take flipped and permuted axes. */
typedef struct vh_view_options {
    size_t struct_size;
    const vh_image *mask;   /* a mask or labels, to be outlined */
    const vh_image *values; /* or else a result to be shown in a second row */
    const vh_image *versus; /* shows instead where `mask` or `values` (A) differs from this (B) */
    int64_t at[3];          /* the voxel in which the slices meet, or VH_VIEW_AUTO three times */
    int64_t volume;         /* from 0, or VH_VIEW_AUTO: the first, or the first that differs */
    double lower;           /* the values shown as black and white; both NaN to choose them */
    double upper;
} vh_view_options;

/* clang-format off */
#define VH_VIEW_OPTIONS {sizeof(vh_view_options), NULL, NULL, NULL, \
    {VH_VIEW_AUTO, VH_VIEW_AUTO, VH_VIEW_AUTO}, VH_VIEW_AUTO, NAN, NAN}
/* clang-format on */

/* Writes a colour PNG, whole or not at all. Images may be in either memory, and the host draws.
 * `options` may be NULL; so may `image` if there is a mask, which then stands on black. The
 * context's report gives what was shown: "i", "j", "k", "volume", "lower" and "upper". */
VH_API vh_status vh_view(vh_context *context, const vh_image *image, const vh_view_options *options,
                         const char *path);

/* Lets a caller fail before the work: refuses a path that vh_view would refuse, or at which the
 * picture would spoil the file or folder `input` or a file of `chain`. Either may be NULL. */
VH_API vh_status vh_view_check(vh_context *context, const char *path, const char *input,
                               const vh_chain *chain);

/* Adds a step named "preview": vh_view of the chain's input, with the current image as its `mask`
 * or `values`, by content. It is checked, skipped and written as a `save` is, and may not replace
 * an input. `options` may be NULL, and must hold no image. */
VH_API vh_status vh_chain_append_preview(vh_context *context, vh_chain *chain,
                                         const vh_view_options *options, const char *path);

VH_END_C
#endif
