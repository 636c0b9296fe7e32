#include "view/strip.h"

#include "view/font.h"

#include <stdio.h>

/* In pixels. */
enum { GAP = 4, TALLEST = 200, LINE = 20, PROFILE_HEIGHT = 36 };

/* An axis is thin if both others are this many times as long. */
enum { THIN = 3 };

static const vh_rgb profile_colour = {116, 124, 140};

/* The slices are axial, unless they would be slivers, as in a thin sagittal slab. */
static int strip_axis(const int sides[3]) {
    for (int axis = 0; axis < 2; axis++)
        if (THIN * sides[axis] <= vh_min(sides[!axis], sides[2]))
            return axis;
    return 2;
}

vh_status vh_make_strip(vh_context *context, const vh_scene *scene, const int sides[3], int width,
                        vh_strip *strip) {
    const int through = strip_axis(sides);
    const int64_t slices = scene->frame.size[through];
    strip->count = (int)vh_min(VH_STRIP_SLICES, slices);
    strip->pitch = (width + GAP) / strip->count;
    const vh_panel large = vh_slice_panel(scene, sides, through, 0);
    const double scale =
        fmin((strip->pitch - GAP - 1.0) / large.width, (double)TALLEST / large.height);
    const int small[3] = {(int)(sides[0] * scale), (int)(sides[1] * scale),
                          (int)(sides[2] * scale)};
    for (int at = 0; at < strip->count; at++) {
        const int64_t slice = (2 * at + 1) * slices / (2 * strip->count);
        strip->panels[at] = vh_slice_panel(scene, small, through, slice);
        strip->panels[at].coarse = true;
        VH_TRY(vh_panel_find_marks(context, &strip->panels[at]));
    }
    return VH_OK;
}

static void draw_heading(const vh_canvas *canvas, int left, int top, const vh_panel *panel) {
    static const char *const planes[] = {"sagittal", "coronal", "axial"};
    static const char *const ways[] = {"R to L", "A to P", "S to I"};
    const vh_frame *frame = &panel->scene->frame;
    char text[64];
    if (frame->placed)
        snprintf(text, sizeof text, "%s%s slices, %s", frame->oblique ? "oblique " : "",
                 planes[panel->through], ways[panel->through]);
    else
        snprintf(text, sizeof text, "slices along %c", 'i' + panel->through);
    vh_draw_text(canvas, VH_FONT_SMALL, left, top, VH_DIM_COLOUR, text);
}

/* Where slices share a column of pixels, the bar is the lowest of theirs and a dot marks the
 * highest, so that both a gap and a speck of one slice show. */
static void draw_profile(const vh_canvas *canvas, vh_area area, const vh_overlay *overlay,
                         int through) {
    const vh_frame *frame = &overlay->scene->frame;
    const int64_t *areas = overlay->counts->slices[frame->axis[through]];
    const int64_t slices = frame->size[through];
    const int bottom = area.top + area.height;
    int64_t largest = 1;
    for (int64_t slice = 0; slice < slices; slice++)
        largest = vh_max(largest, areas[slice]);
    for (int x = 0; x < area.width; x++) {
        const int64_t first = x * slices / area.width;
        const int64_t end = vh_max(first + 1, (x + 1) * slices / area.width);
        int64_t low = INT64_MAX, high = 0;
        for (int64_t slice = first; slice < end; slice++) {
            const int64_t marked = areas[vh_frame_turn(frame, through, slice)];
            low = vh_min(low, vh_divide_up(marked * area.height, largest));
            high = vh_max(high, vh_divide_up(marked * area.height, largest));
        }
        vh_canvas_fill(canvas, (vh_area){area.left + x, bottom - (int)low, 1, (int)low},
                       profile_colour);
        vh_canvas_fill(canvas, (vh_area){area.left + x, bottom - (int)high, 1, high > 0},
                       VH_TEXT_COLOUR);
    }
    vh_canvas_fill(canvas, (vh_area){area.left, bottom, area.width, 1}, profile_colour);
}

int vh_draw_strip(const vh_canvas *canvas, int left, int top, const vh_strip *strip,
                  const vh_overlay *overlay, const vh_grey_window windows[2]) {
    const vh_scene *scene = overlay->scene;
    const vh_panel *first = strip->panels;
    const int row = scene->second_row, width = strip->count * strip->pitch - GAP;
    draw_heading(canvas, left, top, first);
    for (int at = 0; canvas->pixels && at < strip->count; at++) {
        const int x = left + at * strip->pitch + (strip->pitch - GAP - first->width) / 2;
        vh_panel_draw_grey(canvas, x, top + LINE, &strip->panels[at], row, windows[row]);
        vh_overlay_draw(canvas, x, top + LINE, overlay, &strip->panels[at], true);
    }
    const int height = LINE + first->height;
    if (scene->marks == VH_MARKS_NONE)
        return height;
    const vh_area profile = {left, top + height + GAP, width, PROFILE_HEIGHT};
    draw_profile(canvas, profile, overlay, first->through);
    vh_draw_text(canvas, VH_FONT_SMALL, left, profile.top + PROFILE_HEIGHT + 2 * GAP, VH_DIM_COLOUR,
                 scene->marks == VH_MARKS_LABELS ? "area of the mask in each slice"
                                                 : "area that differs in each slice");
    return height + GAP + PROFILE_HEIGHT + LINE;
}
