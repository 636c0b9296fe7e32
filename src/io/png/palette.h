/* Decides whether the indices of a coloured palette are labels or the tones of a photograph. */
#ifndef VH_IO_PNG_PALETTE_H
#define VH_IO_PNG_PALETTE_H

#include "io/convert/colours.h"

enum { VH_PNG_PALETTE_SIZE = 256 };

typedef struct vh_palette {
    int count;
    vh_colour colours[VH_PNG_PALETTE_SIZE];
    /* vh_palette_examine fills these in. */
    bool is_used[VH_PNG_PALETTE_SIZE];
    bool is_photograph;
} vh_palette;

bool vh_palette_is_coloured(const vh_palette *palette);
/* Examines slice k of the image, which holds the palette's indices. */
void vh_palette_examine(vh_palette *palette, const vh_image *image, int64_t k);
/* Replaces those indices with their colours' luma. */
void vh_palette_to_luma(const vh_palette *palette, vh_image *image, int64_t k);

#endif
