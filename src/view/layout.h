/* Arranges a title, panels, captions, a strip and a legend into a picture. */
#ifndef VH_VIEW_LAYOUT_H
#define VH_VIEW_LAYOUT_H

#include "view/canvas.h"
#include "view/projection.h"
#include "view/title.h"

typedef struct vh_drawing {
    const vh_scene *scene;
    const vh_counts *counts;
    const vh_title *title;
    const vh_projections *projections; /* NULL for slices */
    int64_t place[3];                  /* where the slices meet, on the frame's axes */
    vh_grey_window windows[2];
} vh_drawing;

/* Draws on a new canvas in scratch memory. */
vh_status vh_draw(vh_context *context, const vh_drawing *drawing, vh_canvas *canvas);

#endif
