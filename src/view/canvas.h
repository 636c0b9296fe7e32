/* RGB pixels to draw on. Whatever falls outside is dropped, so an empty canvas measures text. */
#ifndef VH_VIEW_CANVAS_H
#define VH_VIEW_CANVAS_H

#include <stdint.h>

typedef struct vh_colour {
    uint8_t red, green, blue;
} vh_colour;

typedef struct vh_canvas {
    int width, height;
    vh_colour *pixels; /* row after row, from the top */
} vh_canvas;

typedef struct vh_area {
    int left, top, width, height;
} vh_area;

enum { VH_TEXT_HEIGHT = 14 };

/* `from` with that share, 0 to 1, of `to`. */
vh_colour vh_colour_mix(vh_colour from, vh_colour to, double share);

void vh_canvas_blend(const vh_canvas *canvas, int x, int y, vh_colour colour, double opacity);
void vh_canvas_fill(const vh_canvas *canvas, vh_area area, vh_colour colour);

/* Writes letters, as capitals, digits and + - . , = from that corner. */
void vh_canvas_text(const vh_canvas *canvas, int left, int top, vh_colour colour, const char *text);
int vh_text_width(const char *text);

#endif
