/* A strip is a row of small slices at equal steps through the whole volume. The marks have no say
 * in their choice, so a part that a mask misses is shown as surely as one that it covers. */
#ifndef VH_VIEW_STRIP_H
#define VH_VIEW_STRIP_H

#include "view/overlay.h"

enum { VH_STRIP_SLICES = 10 };

typedef struct vh_strip {
    vh_panel panels[VH_STRIP_SLICES];
    int count;
    int pitch; /* in pixels, from one slice to the next */
} vh_strip;

/* `sides` are those of the large panels, and `width` is the room in pixels. */
vh_status vh_make_strip(vh_context *context, const vh_scene *scene, const int sides[3], int width,
                        vh_strip *strip);

/* Draws the slices, and under them the marked area of every slice. Returns the height. `windows`
 * has one for each row of the picture, whose last row the strip shows. */
int vh_draw_strip(const vh_canvas *canvas, int left, int top, const vh_strip *strip,
                  const vh_overlay *overlay, const vh_grey_window windows[2]);

#endif
