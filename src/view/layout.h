/* Arranges panels, letters and captions into a picture. */
#ifndef VH_VIEW_LAYOUT_H
#define VH_VIEW_LAYOUT_H

#include "view/canvas.h"
#include "view/scene.h"

/* Draws the three slices through the voxel `place`, on a new canvas in scratch memory. */
vh_status vh_draw_scene(vh_context *context, const vh_scene *scene, const int64_t place[3],
                        const vh_grey_window windows[2], vh_canvas *canvas);

#endif
