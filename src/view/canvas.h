/* A canvas holds RGB pixels. Drawing outside it is ignored, so a layout can be measured by drawing
 * it on an empty canvas. */
#ifndef VH_VIEW_CANVAS_H
#define VH_VIEW_CANVAS_H

#include "core/context.h"

typedef struct vh_rgb {
    uint8_t red, green, blue;
} vh_rgb;

typedef struct vh_canvas {
    int width, height;
    vh_rgb *pixels;           /* row after row, from the top */
    struct vh_glyphs *glyphs; /* the letters that have been drawn so far */
} vh_canvas;

typedef struct vh_area {
    int left, top, width, height;
} vh_area;

#define VH_TEXT_COLOUR ((vh_rgb){226, 228, 232})
#define VH_DIM_COLOUR ((vh_rgb){150, 155, 165})

/* Makes a canvas in scratch memory, filled with the backdrop's colour. */
vh_status vh_canvas_create(vh_context *context, int width, int height, vh_canvas *canvas);

/* Interpolates linearly: a `fraction` of 0 gives `from`, and 1 gives `to`. */
vh_rgb vh_rgb_mix(vh_rgb from, vh_rgb to, double fraction);

void vh_canvas_blend(const vh_canvas *canvas, int x, int y, vh_rgb colour, double opacity);
void vh_canvas_fill(const vh_canvas *canvas, vh_area area, vh_rgb colour);

#endif
