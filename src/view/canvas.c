#include "view/canvas.h"

static uint8_t mix(uint8_t from, uint8_t to, double fraction) {
    return (uint8_t)(from + (to - from) * fraction + 0.5);
}

vh_rgb vh_rgb_mix(vh_rgb from, vh_rgb to, double fraction) {
    return (vh_rgb){mix(from.red, to.red, fraction), mix(from.green, to.green, fraction),
                    mix(from.blue, to.blue, fraction)};
}

void vh_canvas_blend(const vh_canvas *canvas, int x, int y, vh_rgb colour, double opacity) {
    if (x < 0 || y < 0 || x >= canvas->width || y >= canvas->height)
        return;
    vh_rgb *pixel = &canvas->pixels[y * canvas->width + x];
    *pixel = vh_rgb_mix(*pixel, colour, opacity);
}

void vh_canvas_fill(const vh_canvas *canvas, vh_area area, vh_rgb colour) {
    for (int y = area.top; y < area.top + area.height; y++)
        for (int x = area.left; x < area.left + area.width; x++)
            vh_canvas_blend(canvas, x, y, colour, 1);
}
