/* A panel is one slice or projection of a picture, in pixels. */
#ifndef VH_VIEW_PANEL_H
#define VH_VIEW_PANEL_H

#include "view/canvas.h"
#include "view/projection.h"

/* In pixels. */
enum { VH_LONGEST_SIDE = 512, VH_SHORTEST_SIDE = 8 };

/* The greatest mark of the voxels under one pixel, and whether their marks differ. */
typedef struct vh_pixel_mark {
    double greatest;
    bool mixed;
} vh_pixel_mark;

typedef struct vh_panel {
    const vh_scene *scene;
    const vh_projections *projections; /* NULL for a slice */
    int through;                       /* the frame's axis along which it is seen */
    int64_t slice;
    int64_t columns, rows, origin, column_stride, row_stride; /* in voxels */
    int width, height;
    int shear;            /* pixels by which the last row lies to the right of the first */
    bool coarse;          /* it has 32 greys, so that a noisy scan takes fewer bytes of PNG */
    vh_pixel_mark *marks; /* NULL if the scene has none */
} vh_panel;

/* These two make a panel without its marks. `sides` are the lengths of the frame's axes, in
 * pixels. */
vh_panel vh_slice_panel(const vh_scene *scene, const int sides[3], int through, int64_t slice);
vh_panel vh_projection_panel(const vh_scene *scene, const int sides[3], int through,
                             const vh_projections *projections);

/* These return the width of a row of voxels in pixels, and the x at which row `y` starts. */
int vh_panel_row_width(const vh_panel *panel);
int vh_panel_row_start(const vh_panel *panel, int y);

/* Fills panel->marks, in scratch memory, if the scene has marks. */
vh_status vh_panel_find_marks(vh_context *context, vh_panel *panel);

/* Row 0 shows the scene's image, and row 1 its subject. */
void vh_panel_draw_grey(const vh_canvas *canvas, int left, int top, const vh_panel *panel, int row,
                        vh_grey_window window);

/* Whether the pixel is in the outline of its mark, which lies just inside the marked voxels. */
bool vh_panel_is_outline(const vh_panel *panel, int x, int y);

#endif
