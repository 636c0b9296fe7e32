/* The colours of labels. A label's colour depends on its number alone, so it is the same in every
 * picture of a cohort. */
#ifndef VH_VIEW_PALETTE_H
#define VH_VIEW_PALETTE_H

#include "view/canvas.h"

/* Okabe and Ito's colours, which stay distinct under the common kinds of colour blindness. */
enum { VH_ORANGE, VH_SKY_BLUE, VH_GREEN, VH_YELLOW, VH_VERMILION, VH_PURPLE, VH_BLUE, VH_BASIC };
extern const vh_rgb vh_basic_colours[VH_BASIC];

/* It is a prime, so that labels numbered in hundreds or in bytes do not share colours. */
enum { VH_PALETTE_SIZE = 251 };

/* Gives the first `count` colours, or at least the basic ones. */
void vh_make_palette(int count, vh_rgb palette[VH_PALETTE_SIZE]);

static inline int vh_palette_index(int32_t label) {
    return (label - 1) % VH_PALETTE_SIZE;
}

#endif
