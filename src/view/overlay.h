/* The colours on the slices, and the legend that explains them. */
#ifndef VH_VIEW_OVERLAY_H
#define VH_VIEW_OVERLAY_H

#include "view/panel.h"

enum { VH_PALETTE_SIZE = 7, VH_LEGEND_GAP = 28 };

#define VH_TEXT_COLOUR ((vh_colour){226, 228, 232})

typedef struct vh_overlay {
    const vh_scene *scene;
    int count; /* distinct marks in the panels; VH_PALETTE_SIZE + 1 means "too many" */
    double marks[VH_PALETTE_SIZE + 1]; /* ascending */
    vh_colour colours[VH_PALETTE_SIZE];
} vh_overlay;

vh_overlay vh_overlay_for(const vh_scene *scene, const vh_panel *panels, int panel_count);

void vh_overlay_draw(const vh_canvas *canvas, int left, int top, const vh_overlay *overlay,
                     const vh_panel *panel);

/* Draws the legend after text that ends at `right`, and returns where the legend ends. */
int vh_overlay_draw_legend(const vh_canvas *canvas, int right, int top, const vh_overlay *overlay);

#endif
