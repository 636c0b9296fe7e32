#include "view/panel.h"

#include "core/memory.h"

#include <stdlib.h>

enum { COARSE_STEPS = 31 };

static const double silhouette_grey = 0.35;

static double sine_of(double cosine) {
    return sqrt(fmax(0, 1 - cosine * cosine));
}

/* The panel is a parallelogram with these sides, and this cosine between them. */
static vh_panel shaped_panel(const vh_scene *scene, int through, double across, double down,
                             double cosine) {
    const int shear = (int)lround(down * cosine);
    return (vh_panel){.scene = scene,
                      .through = through,
                      .columns = scene->frame.size[vh_axis_across(through)],
                      .rows = scene->frame.size[vh_axis_down(through)],
                      .width = (int)vh_max(VH_SHORTEST_SIDE, lround(across)) + abs(shear),
                      .height = (int)vh_max(VH_SHORTEST_SIDE, lround(down * sine_of(cosine))),
                      .shear = shear};
}

vh_panel vh_slice_panel(const vh_scene *scene, const int sides[3], int through, int64_t slice) {
    const vh_frame *frame = &scene->frame;
    const int across = vh_axis_across(through), down = vh_axis_down(through);
    vh_panel panel =
        shaped_panel(scene, through, sides[across], sides[down], frame->cosine[through]);
    panel.slice = slice;
    panel.origin = frame->origin + slice * frame->stride[through];
    panel.column_stride = frame->stride[across];
    panel.row_stride = frame->stride[down];
    return panel;
}

/* A projection lies in the plane at right angles to its rays. On a sheared grid, that shortens the
 * other two axes and changes the angle between them. */
vh_panel vh_projection_panel(const vh_scene *scene, const int sides[3], int through,
                             const vh_projections *projections) {
    const int across = vh_axis_across(through), down = vh_axis_down(through);
    const double *cosines = scene->frame.cosine;
    const double across_sine = sine_of(cosines[down]), down_sine = sine_of(cosines[across]);
    const double cosine =
        (cosines[through] - cosines[across] * cosines[down]) / (across_sine * down_sine);
    vh_panel panel = shaped_panel(scene, through, sides[across] * across_sine,
                                  sides[down] * down_sine, fmin(fmax(cosine, -1), 1));
    panel.projections = projections;
    panel.origin = projections->start[through];
    panel.column_stride = 1;
    panel.row_stride = panel.columns;
    return panel;
}

int vh_panel_row_width(const vh_panel *panel) {
    return panel->width - abs(panel->shear);
}

int vh_panel_row_start(const vh_panel *panel, int y) {
    return (panel->shear < 0 ? -panel->shear : 0) +
           panel->shear * (2 * y + 1) / (2 * panel->height);
}

typedef struct span {
    int64_t first, end;
} span;

/* The voxel under a pixel's centre. If voxels are smaller than pixels, all that the pixel
 * covers. */
static span voxels_under(int pixel, int pixels, int64_t voxels) {
    if (voxels > pixels)
        return (span){pixel * voxels / pixels, (pixel + 1) * voxels / pixels};
    const int64_t voxel = (2 * pixel + 1) * voxels / (2 * pixels);
    return (span){voxel, voxel + 1};
}

static int64_t offset_of(const vh_panel *panel, int64_t column, int64_t row) {
    return panel->origin + column * panel->column_stride + row * panel->row_stride;
}

static vh_pixel_mark mark_of(const vh_panel *panel, span columns, span rows) {
    double least = INFINITY, greatest = 0;
    for (int64_t row = rows.first; row < rows.end; row++) {
        for (int64_t column = columns.first; column < columns.end; column++) {
            const int64_t offset = offset_of(panel, column, row);
            const double mark = panel->projections ? panel->projections->marks[offset]
                                                   : vh_mark_at(panel->scene, offset);
            least = mark < least ? mark : least;
            greatest = mark > greatest ? mark : greatest;
        }
    }
    return (vh_pixel_mark){greatest, least != greatest};
}

vh_status vh_panel_find_marks(vh_context *context, vh_panel *panel) {
    if (panel->scene->marks == VH_MARKS_NONE)
        return VH_OK;
    const size_t bytes = sizeof *panel->marks * panel->width * panel->height;
    VH_TRY(vh_scratch_zeros(context, bytes, &panel->marks));
    const int width = vh_panel_row_width(panel);
    for (int y = 0; y < panel->height; y++) {
        const span rows = voxels_under(y, panel->height, panel->rows);
        vh_pixel_mark *marks = &panel->marks[y * panel->width + vh_panel_row_start(panel, y)];
        for (int x = 0; x < width; x++)
            marks[x] = mark_of(panel, voxels_under(x, width, panel->columns), rows);
    }
    return VH_OK;
}

/* Gives 0 for black and for NaN, and 1 for white. */
static double brightness(double value, vh_grey_window window, bool silhouette) {
    if (silhouette)
        return value >= 0.5 ? silhouette_grey : 0;
    if (!(value > window.lower))
        return 0;
    return value < window.upper ? (value - window.lower) / (window.upper - window.lower) : 1;
}

static uint8_t grey_of(const vh_panel *panel, const vh_volume *voxels, span columns, span rows,
                       vh_grey_window window, bool silhouette) {
    double sum = 0;
    for (int64_t row = rows.first; row < rows.end; row++)
        for (int64_t column = columns.first; column < columns.end; column++)
            sum +=
                brightness(vh_value_at(voxels, offset_of(panel, column, row)), window, silhouette);
    const int64_t count = (rows.end - rows.first) * (columns.end - columns.first);
    const double grey = UINT8_MAX * sum / (double)count;
    if (panel->coarse)
        return (uint8_t)((int)(grey * COARSE_STEPS / UINT8_MAX + 0.5) * UINT8_MAX / COARSE_STEPS);
    return (uint8_t)(grey + 0.5);
}

void vh_panel_draw_grey(const vh_canvas *canvas, int left, int top, const vh_panel *panel, int row,
                        vh_grey_window window) {
    const vh_scene *scene = panel->scene;
    const vh_image *image = row == 0 ? scene->image : scene->subject;
    vh_volume voxels = {0};
    if (panel->projections)
        voxels = (vh_volume){.data = panel->projections->greatest[row], .type = VH_FLOAT32};
    else if (image)
        voxels = vh_image_volume(image, 0);
    const bool is_inverted =
        image && image->geometry.is_inverted && image->content == VH_CONTENT_VALUES;
    const int width = vh_panel_row_width(panel);
    for (int y = 0; y < panel->height; y++) {
        const span rows = voxels_under(y, panel->height, panel->rows);
        const int start = left + vh_panel_row_start(panel, y);
        for (int x = 0; x < width; x++) {
            const span columns = voxels_under(x, width, panel->columns);
            const uint8_t grey =
                voxels.data ? grey_of(panel, &voxels, columns, rows, window, scene->silhouette) : 0;
            const uint8_t shown = is_inverted ? UINT8_MAX - grey : grey;
            vh_canvas_blend(canvas, start + x, top + y, (vh_rgb){shown, shown, shown}, 1);
        }
    }
}

static bool has_mark(const vh_panel *panel, int x, int y, double mark) {
    return x >= 0 && y >= 0 && x < panel->width && y < panel->height &&
           panel->marks[y * panel->width + x].greatest == mark;
}

bool vh_panel_is_outline(const vh_panel *panel, int x, int y) {
    const vh_pixel_mark own = panel->marks[y * panel->width + x];
    /* A heavy line would hide the detail of small voxels. */
    const bool fine =
        vh_panel_row_width(panel) < 2 * panel->columns || panel->height < 2 * panel->rows;
    const int reach = fine ? 1 : 2;
    for (int down = -reach; down <= reach; down++)
        for (int across = -reach; across <= reach; across++)
            if (!has_mark(panel, x + across, y + down, own.greatest))
                return true;
    return own.mixed;
}
