/* Colour is read as its brightness and transparency is dropped. These functions find out whether
 * that would damage a mask or labels. */
#ifndef VH_IO_CONVERT_COLOURS_H
#define VH_IO_CONVERT_COLOURS_H

#include "core/image.h"

#define VH_COLOUR_NOTE "%s: colour was converted to grey (luma)"

typedef struct vh_colour {
    uint16_t red, green, blue;
    uint16_t alpha; /* 0 is transparent */
} vh_colour;

/* Records which colours each grey value came from. Release it with free. */
typedef struct vh_colours vh_colours;

/* `type` must be uint8 or uint16. */
vh_status vh_colours_create(vh_context *context, vh_type type, vh_colours **out);
/* Records that a pixel became `value`. Any thread may call it. */
void vh_colours_add(vh_colours *colours, uint32_t value, vh_colour colour);
/* Refuses an image whose content is only in its transparency. With `labels`, also refuses one in
 * which regions have merged or transparent pixels would count as set, unless it is a photograph. */
vh_status vh_colours_check(vh_context *context, const char *path, const vh_colours *colours,
                           const vh_image *image, bool labels);

/* These are the BT.601 weights in 65536ths, for 8 or 16 bits. They sum to 1, so grey keeps its
 * value. */
static inline uint32_t vh_luma(uint32_t red, uint32_t green, uint32_t blue) {
    return (19595 * red + 38470 * green + 7471 * blue + 32768) >> 16;
}

#endif
