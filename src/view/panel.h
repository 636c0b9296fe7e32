/* A panel is one slice of a picture, in pixels. An overlay gives the panels their colours. */
#ifndef VH_VIEW_PANEL_H
#define VH_VIEW_PANEL_H

#include "view/scene.h"

/* The greatest mark of the voxels under one pixel, and whether their marks differ. */
typedef struct vh_pixel_mark {
    double greatest;
    bool mixed;
} vh_pixel_mark;

typedef struct vh_panel {
    int across, down, through; /* the frame's axes */
    int64_t slice;
    int width, height;
    int shear;            /* pixels by which the last row lies to the right of the first */
    vh_pixel_mark *marks; /* NULL if the scene has none */
} vh_panel;

/* These return the width of a row of voxels in pixels, and the x at which row `y` starts. */
int vh_panel_row_width(const vh_panel *panel);
int vh_panel_row_start(const vh_panel *panel, int y);

/* Fills panel->marks, in scratch memory. */
vh_status vh_panel_find_marks(vh_context *context, const vh_scene *scene, vh_panel *panel);

void vh_panel_draw_grey(const vh_canvas *canvas, int left, int top, const vh_frame *frame,
                        const vh_panel *panel, const vh_image *image, vh_grey_window window);

/* Whether the pixel is in the outline of its mark, which lies just inside the marked voxels. */
bool vh_panel_is_outline(const vh_frame *frame, const vh_panel *panel, int x, int y);

enum { VH_MARK_COLOURS = 7, VH_LEGEND_GAP = 28 };

#define VH_TEXT_COLOUR ((vh_rgb){226, 228, 232})

typedef struct vh_overlay {
    const vh_scene *scene;
    int count; /* distinct marks in the panels; VH_MARK_COLOURS + 1 means "too many" */
    double marks[VH_MARK_COLOURS + 1]; /* ascending */
    vh_rgb colours[VH_MARK_COLOURS];
} vh_overlay;

vh_overlay vh_overlay_for(const vh_scene *scene, const vh_panel *panels, int panel_count);

void vh_overlay_draw(const vh_canvas *canvas, int left, int top, const vh_overlay *overlay,
                     const vh_panel *panel);

/* Draws the legend after text that ends at `right`, and returns where the legend ends. */
int vh_overlay_draw_legend(const vh_canvas *canvas, int right, int top, const vh_overlay *overlay);

#endif
