/* A fixed-width font of the printable ASCII characters, in two sizes. */
#ifndef VH_VIEW_FONT_H
#define VH_VIEW_FONT_H

#include "view/canvas.h"

typedef enum vh_font { VH_FONT_LARGE, VH_FONT_SMALL } vh_font;

/* In pixels. The text's height is that of a large capital. */
enum { VH_TEXT_HEIGHT = 14, VH_GLYPH_WIDTH = 12, VH_GLYPH_HEIGHT = 20 };

typedef struct vh_glyph {
    bool is_ready;
    uint8_t ink[VH_GLYPH_HEIGHT][VH_GLYPH_WIDTH];
} vh_glyph;

/* It starts as zeros. */
typedef struct vh_glyphs {
    vh_glyph of[2][128];
} vh_glyphs;

int vh_text_width(vh_font font, const char *text);

/* Draws text from its top left corner, and returns where it ends. */
int vh_draw_text(const vh_canvas *canvas, vh_font font, int left, int top, vh_rgb colour,
                 const char *text);

#endif
