/* vh_view in parts, for a picture that is one of a chain's files. */
#ifndef VH_VIEW_VIEW_H
#define VH_VIEW_VIEW_H

#include "io/files.h"
#include "voxhalo/view.h"

/* Lays `given`, which may be NULL, over the defaults, and checks all that needs no image. */
vh_status vh_view_take_options(vh_context *context, const vh_view_options *given,
                               vh_view_options *options);

/* Draws a picture that stays hidden until the commit, adding to the current report. */
vh_status vh_view_add(vh_context *context, vh_outputs *outputs, const vh_image *image,
                      const vh_view_options *options, const char *path);

#endif
