/* A panel is one slice of a picture, in pixels. */
#ifndef VH_VIEW_PANEL_H
#define VH_VIEW_PANEL_H

#include "view/canvas.h"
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

#endif
