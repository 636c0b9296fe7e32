/* Arranges panels, letters and captions into a picture. */
#include "core/memory.h"
#include "view/panel.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

/* In pixels. The longest axis gets LONGEST_SIDE, but a single slice may be larger. */
enum {
    LONGEST_SIDE = 512,
    LONGEST_2D_SIDE = 1024,
    SHORTEST_SIDE = 8,
    TICK = 5,
    LETTER_GAP = TICK + 5,
    MARGIN = LETTER_GAP + VH_TEXT_HEIGHT + 6,
    PADDING = 10,
    LINE = VH_TEXT_HEIGHT + PADDING,
    CAPTION_SIZE = 96
};

static const vh_rgb backdrop = {24, 26, 31}, dim_text = {150, 155, 165};

typedef struct layout {
    const vh_scene *scene;
    const int64_t *place;
    const vh_grey_window *windows;
    vh_panel panels[3];
    int panel_count;
    int tallest;
    vh_overlay overlay;
} layout;

/* The frame's axis along which the image is one slice thick, trying k first; or -1. */
static int flat_axis(const vh_frame *frame) {
    int flat = -1;
    for (int axis = 0; axis < 3; axis++)
        if (frame->size[axis] == 1 && (flat < 0 || frame->axis[axis] > frame->axis[flat]))
            flat = axis;
    return flat;
}

/* One scale for all axes, so that a millimetre has the same length everywhere. */
static void measure_sides(const vh_frame *frame, int flat, int pixels[3]) {
    double widest = 0;
    for (int axis = 0; axis < 3; axis++)
        widest = axis == flat ? widest : fmax(widest, frame->spacing[axis]);
    double extents[3] = {0};
    int longest = flat == 0;
    for (int axis = 0; axis < 3; axis++) {
        extents[axis] =
            axis == flat ? 0 : frame->spacing[axis] / widest * (double)frame->size[axis];
        longest = extents[axis] > extents[longest] ? axis : longest;
    }
    /* For a single slice, a whole number of pixels per voxel keeps all voxels equally wide. */
    const int64_t voxels = frame->size[longest];
    const int64_t side = flat < 0
                             ? LONGEST_SIDE
                             : vh_min(vh_divide_up(LONGEST_SIDE, voxels) * voxels, LONGEST_2D_SIDE);
    for (int axis = 0; axis < 3; axis++)
        pixels[axis] =
            (int)vh_max(SHORTEST_SIDE, lround((double)side * extents[axis] / extents[longest]));
}

static vh_status make_panels(vh_context *context, layout *plan) {
    const vh_scene *scene = plan->scene;
    const int flat = flat_axis(&scene->frame);
    int pixels[3];
    measure_sides(&scene->frame, flat, pixels);
    for (int through = 2; through >= 0; through--) {
        if (flat >= 0 && through != flat)
            continue;
        const int across = through == 0 ? 1 : 0, down = through == 2 ? 1 : 2;
        vh_panel *panel = &plan->panels[plan->panel_count++];
        const double cosine = scene->frame.cosine[through],
                     sine = sqrt(fmax(0, 1 - cosine * cosine));
        const int shear = (int)lround(pixels[down] * cosine);
        *panel = (vh_panel){.across = across,
                            .down = down,
                            .through = through,
                            .slice = plan->place[through],
                            .width = pixels[across] + abs(shear),
                            .height = (int)vh_max(SHORTEST_SIDE, lround(pixels[down] * sine)),
                            .shear = shear};
        plan->tallest = (int)vh_max(plan->tallest, panel->height);
        if (scene->marks != VH_MARKS_NONE)
            VH_TRY(vh_panel_find_marks(context, scene, panel));
    }
    return VH_OK;
}

static void name_panel(const layout *plan, const vh_panel *panel, char name[CAPTION_SIZE]) {
    static const char *const planes[] = {"sagittal", "coronal", "axial"};
    const vh_frame *frame = &plan->scene->frame;
    name[0] = '\0';
    if (frame->placed)
        snprintf(name, CAPTION_SIZE, "%s%s", frame->oblique ? "oblique " : "",
                 planes[panel->through]);
    else if (plan->panel_count > 1)
        snprintf(name, CAPTION_SIZE, "%c = %" PRId64, "ijk"[panel->through], panel -> slice);
}

static void draw_side_letters(const vh_canvas *canvas, vh_area area, const vh_panel *panel) {
    static const char *const starts[] = {"R", "A", "S"}, *const ends[] = {"L", "P", "I"};
    const int width = vh_text_width("R");
    const int x = area.left + (area.width - width) / 2;
    const int y = area.top + (area.height - VH_TEXT_HEIGHT) / 2;
    const vh_rgb ink = VH_TEXT_COLOUR;
    vh_canvas_text(canvas, area.left - LETTER_GAP - width, y, ink, starts[panel->across]);
    vh_canvas_text(canvas, area.left + area.width + LETTER_GAP, y, ink, ends[panel->across]);
    vh_canvas_text(canvas, x, area.top - LETTER_GAP - VH_TEXT_HEIGHT, ink, starts[panel->down]);
    vh_canvas_text(canvas, x, area.top + area.height + LETTER_GAP, ink, ends[panel->down]);
}

static int pixel_of_place(const layout *plan, int axis, int pixels) {
    return (int)((2 * plan->place[axis] + 1) * pixels / (2 * plan->scene->frame.size[axis]));
}

/* Ticks at the edges show where the other two slices cross this one, without covering it. */
static void draw_ticks(const vh_canvas *canvas, vh_area area, const layout *plan,
                       const vh_panel *panel) {
    const int x = area.left + pixel_of_place(plan, panel->across, vh_panel_row_width(panel));
    const int y = area.top + pixel_of_place(plan, panel->down, area.height);
    const int top_x = x + vh_panel_row_start(panel, 0),
              bottom_x = x + vh_panel_row_start(panel, area.height - 1);
    vh_canvas_fill(canvas, (vh_area){top_x, area.top - TICK, 1, TICK}, dim_text);
    vh_canvas_fill(canvas, (vh_area){bottom_x, area.top + area.height, 1, TICK}, dim_text);
    vh_canvas_fill(canvas, (vh_area){area.left - TICK, y, TICK, 1}, dim_text);
    vh_canvas_fill(canvas, (vh_area){area.left + area.width, y, TICK, 1}, dim_text);
}

static void draw_panel(const vh_canvas *canvas, vh_area area, const layout *plan,
                       const vh_panel *panel, int row) {
    const vh_scene *scene = plan->scene;
    vh_panel_draw_grey(canvas, area.left, area.top, &scene->frame, panel,
                       row == 0 ? scene->image : scene->subject, plan->windows[row]);
    vh_overlay_draw(canvas, area.left, area.top, &plan->overlay, panel);
    if (scene->frame.placed)
        draw_side_letters(canvas, area, panel);
    if (plan->panel_count > 1)
        draw_ticks(canvas, area, plan, panel);
}

static int heading_height(const layout *plan) {
    return plan->scene->frame.placed || plan->panel_count > 1 ? 2 * PADDING + LINE : 0;
}

static int row_top(const layout *plan, int row) {
    return heading_height(plan) + row * (plan->tallest + 2 * MARGIN + LINE + PADDING);
}

/* This and draw_caption return the width that they need. On an empty canvas they only measure. */
static int draw_panels(const vh_canvas *canvas, const layout *plan, int row) {
    int left = PADDING;
    for (const vh_panel *panel = plan->panels; panel < plan->panels + plan->panel_count; panel++) {
        char name[CAPTION_SIZE];
        name_panel(plan, panel, name);
        const int width = (int)vh_max(panel->width, vh_text_width(name)) + 2 * MARGIN;
        const vh_area area = {left + (width - panel->width) / 2,
                              row_top(plan, row) + MARGIN + (plan->tallest - panel->height) / 2,
                              panel->width, panel->height};
        if (row == 0)
            vh_canvas_text(canvas, left + (width - vh_text_width(name)) / 2, 2 * PADDING, dim_text,
                           name);
        if (canvas->pixels)
            draw_panel(canvas, area, plan, panel, row);
        left += width;
    }
    return left + PADDING;
}

static int draw_caption(const vh_canvas *canvas, const layout *plan, int row) {
    static const char *const row_names[] = {"input, ", "result, "};
    const vh_scene *scene = plan->scene;
    const int top = row_top(plan, row) + plan->tallest + 2 * MARGIN + PADDING / 2;
    int right = PADDING + MARGIN - VH_LEGEND_GAP;
    if (scene->image) {
        char text[CAPTION_SIZE];
        snprintf(text, sizeof text, "%swindow %.9g to %.9g",
                 scene->second_row ? row_names[row] : "", plan->windows[row].lower,
                 plan->windows[row].upper);
        vh_canvas_text(canvas, right + VH_LEGEND_GAP, top, dim_text, text);
        right += VH_LEGEND_GAP + vh_text_width(text);
    }
    if (row == scene->second_row)
        right = vh_overlay_draw_legend(canvas, right, top, &plan->overlay);
    return right + MARGIN + PADDING;
}

static int draw_rows(const vh_canvas *canvas, const layout *plan) {
    int64_t width = 0;
    for (int row = 0; row <= plan->scene->second_row; row++) {
        width = vh_max(width, draw_panels(canvas, plan, row));
        width = vh_max(width, draw_caption(canvas, plan, row));
    }
    return (int)width;
}

vh_status vh_draw_scene(vh_context *context, const vh_scene *scene, const int64_t place[3],
                        const vh_grey_window windows[2], vh_canvas *canvas) {
    layout plan = {.scene = scene, .place = place, .windows = windows};
    VH_TRY(make_panels(context, &plan));
    plan.overlay = vh_overlay_for(scene, plan.panels, plan.panel_count);
    *canvas = (vh_canvas){.width = draw_rows(&(vh_canvas){0}, &plan),
                          .height = row_top(&plan, 1 + scene->second_row)};
    const int count = canvas->width * canvas->height;
    VH_TRY(vh_scratch(context, VH_MEMORY_HOST, count * sizeof(vh_rgb), &canvas->pixels));
    for (int at = 0; at < count; at++)
        canvas->pixels[at] = backdrop;
    draw_rows(canvas, &plan);
    return VH_OK;
}
