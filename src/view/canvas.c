#include "view/canvas.h"

#include "core/memory.h"
#include "view/font.h"

static const vh_rgb backdrop = {24, 26, 31};

vh_status vh_canvas_create(vh_context *context, int width, int height, vh_canvas *canvas) {
    *canvas = (vh_canvas){.width = width, .height = height};
    VH_TRY(vh_scratch(context, VH_MEMORY_HOST, sizeof(vh_rgb) * width * height, &canvas->pixels));
    VH_TRY(vh_scratch_zeros(context, sizeof *canvas->glyphs, &canvas->glyphs));
    for (int at = 0; at < width * height; at++)
        canvas->pixels[at] = backdrop;
    return VH_OK;
}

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
    *pixel = opacity == 1 ? colour : vh_rgb_mix(*pixel, colour, opacity);
}

void vh_canvas_fill(const vh_canvas *canvas, vh_area area, vh_rgb colour) {
    for (int y = area.top; y < area.top + area.height; y++)
        for (int x = area.left; x < area.left + area.width; x++)
            vh_canvas_blend(canvas, x, y, colour, 1);
}
