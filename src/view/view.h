/* vh_view in parts, for a picture that is one of a chain's files. */
#ifndef VH_VIEW_VIEW_H
#define VH_VIEW_VIEW_H

#include "io/files.h"
#include "voxhalo/view.h"

/* Lays `given`, which may be NULL, over the defaults, and checks all that needs no image. */
vh_status vh_view_take_options(vh_context *context, const vh_view_options *given,
                               vh_view_options *options);

typedef struct vh_picture {
    const vh_image *image; /* as for vh_view */
    vh_view_options options;
    const vh_image *input; /* the picture is named after its file */
    bool silhouette;       /* the image is a mask or labels, so all that is set gets one grey */
    bool as_masks;         /* `mask` and `versus` agree wherever both are set */
} vh_picture;

/* Grows a picture's grid so that it also holds `other`, if that is on the same lattice. */
void vh_grid_move_to_union(vh_image *grid, const vh_image *other);

/* Draws a picture that stays hidden until the commit, adding to the current report. */
vh_status vh_view_add(vh_context *context, vh_outputs *outputs, const vh_picture *picture,
                      const char *path);

#endif
