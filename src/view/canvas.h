/* A canvas holds RGB pixels. Drawing outside it is ignored, so a layout can be measured by drawing
 * it on an empty canvas. */
#ifndef VH_VIEW_CANVAS_H
#define VH_VIEW_CANVAS_H

#include <stdint.h>

typedef struct vh_rgb {
    uint8_t red, green, blue;
} vh_rgb;

typedef struct vh_canvas {
    int width, height;
    vh_rgb *pixels; /* row after row, from the top */
} vh_canvas;

typedef struct vh_area {
    int left, top, width, height;
} vh_area;

enum { VH_TEXT_HEIGHT = 14 };

/* Interpolates linearly: a `fraction` of 0 gives `from`, and 1 gives `to`. */
vh_rgb vh_rgb_mix(vh_rgb from, vh_rgb to, double fraction);

void vh_canvas_blend(const vh_canvas *canvas, int x, int y, vh_rgb colour, double opacity);
void vh_canvas_fill(const vh_canvas *canvas, vh_area area, vh_rgb colour);

/* Draws text from its top left corner. The font has capitals, digits and + - . , = only. */
void vh_canvas_text(const vh_canvas *canvas, int left, int top, vh_rgb colour, const char *text);
int vh_text_width(const char *text);

#endif
