#include "view/panel.h"

#include "core/memory.h"

#include <stdlib.h>

typedef struct span {
    int64_t first, count;
} span;

/* The voxel under a pixel's centre. If voxels are smaller than pixels, all that the pixel
 * covers. */
static span voxels_under(int pixel, int pixels, int64_t voxels) {
    if (voxels <= pixels)
        return (span){(2 * pixel + 1) * voxels / (2 * pixels), 1};
    const int64_t first = pixel * voxels / pixels;
    return (span){first, (pixel + 1) * voxels / pixels - first};
}

typedef struct patch {
    int64_t offset, count, columns, column_stride, row_stride;
} patch;

int vh_panel_row_width(const vh_panel *panel) {
    return panel->width - abs(panel->shear);
}

int vh_panel_row_start(const vh_panel *panel, int y) {
    return (panel->shear < 0 ? -panel->shear : 0) +
           panel->shear * (2 * y + 1) / (2 * panel->height);
}

/* On a sheared grid, the patch is empty for a pixel to the left or right of the row. */
static patch patch_under(const vh_frame *frame, const vh_panel *panel, int x, int y) {
    const int along = x - vh_panel_row_start(panel, y), width = vh_panel_row_width(panel);
    if (along < 0 || along >= width)
        return (patch){0};
    const span columns = voxels_under(along, width, frame->size[panel->across]);
    const span rows = voxels_under(y, panel->height, frame->size[panel->down]);
    int64_t place[3] = {0};
    place[panel->across] = columns.first;
    place[panel->down] = rows.first;
    place[panel->through] = panel->slice;
    return (patch){vh_frame_offset(frame, place), columns.count * rows.count, columns.count,
                   frame->stride[panel->across], frame->stride[panel->down]};
}

static int64_t patch_offset(const patch *under, int64_t at) {
    return under->offset + at % under->columns * under->column_stride +
           at / under->columns * under->row_stride;
}

static vh_pixel_mark mark_of(const vh_scene *scene, const patch *under) {
    vh_pixel_mark found = {0};
    for (int64_t at = 0; at < under->count; at++) {
        double mark;
        vh_read_marks(scene, patch_offset(under, at), 1, &mark);
        found.mixed = found.mixed || (at > 0 && mark != found.greatest);
        found.greatest = fmax(found.greatest, mark);
    }
    return found;
}

vh_status vh_panel_find_marks(vh_context *context, const vh_scene *scene, vh_panel *panel) {
    VH_TRY(vh_scratch(context, VH_MEMORY_HOST, sizeof *panel->marks * panel->width * panel->height,
                      &panel->marks));
    for (int y = 0; y < panel->height; y++) {
        for (int x = 0; x < panel->width; x++) {
            const patch under = patch_under(&scene->frame, panel, x, y);
            panel->marks[y * panel->width + x] = mark_of(scene, &under);
        }
    }
    return VH_OK;
}

static uint8_t grey_of(const vh_image *image, const patch *under, vh_grey_window window) {
    const vh_volume voxels = vh_image_volume(image, 0);
    double sum = 0;
    for (int64_t at = 0; at < under->count; at++) {
        const double value = vh_value_at(&voxels, patch_offset(under, at));
        /* fmax makes NaN black. */
        sum += fmin(fmax((value - window.lower) / (window.upper - window.lower), 0), 1);
    }
    return (uint8_t)lround(UINT8_MAX * sum / (double)under->count);
}

void vh_panel_draw_grey(const vh_canvas *canvas, int left, int top, const vh_frame *frame,
                        const vh_panel *panel, const vh_image *image, vh_grey_window window) {
    for (int y = 0; y < panel->height; y++) {
        for (int x = 0; x < panel->width; x++) {
            const patch under = patch_under(frame, panel, x, y);
            if (under.count == 0)
                continue;
            const uint8_t grey = image ? grey_of(image, &under, window) : 0;
            vh_canvas_blend(canvas, left + x, top + y, (vh_rgb){grey, grey, grey}, 1);
        }
    }
}

static bool has_mark(const vh_panel *panel, int x, int y, double mark) {
    return x >= 0 && y >= 0 && x < panel->width && y < panel->height &&
           panel->marks[y * panel->width + x].greatest == mark;
}

bool vh_panel_is_outline(const vh_frame *frame, const vh_panel *panel, int x, int y) {
    const vh_pixel_mark own = panel->marks[y * panel->width + x];
    /* A heavy line would hide the detail of small voxels. */
    const bool fine = vh_panel_row_width(panel) < 2 * frame->size[panel->across] ||
                      panel->height < 2 * frame->size[panel->down];
    const int reach = fine ? 1 : 2;
    for (int down = -reach; down <= reach; down++)
        for (int across = -reach; across <= reach; across++)
            if (!has_mark(panel, x + across, y + down, own.greatest))
                return true;
    return own.mixed;
}
