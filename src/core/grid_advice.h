/* The words that tell a user how to put two images on one grid. */
#ifndef VH_CORE_GRID_ADVICE_H
#define VH_CORE_GRID_ADVICE_H

#include "core/grid.h"

enum { VH_ADVICE_BYTES = 768 };

void vh_advise_resampling(const vh_image *reference, const vh_image *other, vh_remedy remedy,
                          char text[VH_ADVICE_BYTES]);

#endif
