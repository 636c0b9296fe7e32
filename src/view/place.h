/* Chooses where a picture's three slices meet. */
#ifndef VH_VIEW_PLACE_H
#define VH_VIEW_PLACE_H

#include "view/counts.h"

/* `place` is on the frame's axes. */
vh_status vh_choose_place(vh_context *context, const vh_scene *scene, const vh_counts *counts,
                          int64_t place[3]);

#endif
