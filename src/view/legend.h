/* Explains a picture's colours. */
#ifndef VH_VIEW_LEGEND_H
#define VH_VIEW_LEGEND_H

#include "view/overlay.h"

/* Draws the legend from the top left of `room`, whose height is ignored, and returns the area that
 * it takes. That is wider than the room only if one line does not fit. */
vh_area vh_draw_legend(const vh_canvas *canvas, vh_area room, const vh_overlay *overlay);

/* Returns what a reader should know before looking, like "the mask is empty", or "". */
const char *vh_verdict(const vh_overlay *overlay);

#endif
