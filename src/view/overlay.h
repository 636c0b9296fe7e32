/* The colours that a scene's marks get on its panels. */
#ifndef VH_VIEW_OVERLAY_H
#define VH_VIEW_OVERLAY_H

#include "view/palette.h"
#include "view/panel.h"

typedef struct vh_overlay {
    const vh_scene *scene;
    const vh_counts *counts;
    bool is_plain_mask; /* its one label has neither a name nor a number that means anything */
    const vh_label_names *colours; /* the names, if their colours are used */
    vh_rgb palette[VH_PALETTE_SIZE];
} vh_overlay;

void vh_overlay_start(const vh_scene *scene, const vh_counts *counts, vh_overlay *overlay);

vh_rgb vh_label_colour(const vh_overlay *overlay, int32_t label);
vh_rgb vh_agreement_colour(vh_agreement agreement);
/* `fraction` is a difference over the largest one. */
vh_rgb vh_difference_colour(double fraction);

/* A `bold` tint stays plain to see in a small panel. */
void vh_overlay_draw(const vh_canvas *canvas, int left, int top, const vh_overlay *overlay,
                     const vh_panel *panel, bool bold);

#endif
