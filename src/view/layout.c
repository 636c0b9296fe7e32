#include "view/layout.h"

#include "view/font.h"
#include "view/legend.h"
#include "view/strip.h"

#include <inttypes.h>
#include <stdio.h>

/* In pixels. The longest axis gets VH_LONGEST_SIDE, but a single slice may be larger. */
enum {
    LONGEST_2D_SIDE = 1024,
    TICK = 5,
    LETTER_GAP = TICK + 5,
    MARGIN = LETTER_GAP + VH_TEXT_HEIGHT + 6,
    PADDING = 10,
    INDENT = PADDING + MARGIN,
    LINE = VH_TEXT_HEIGHT + PADDING,
    WORD_GAP = 28
};

enum { CAPTION_SIZE = 96 };

typedef struct layout {
    const vh_drawing *drawing;
    const vh_scene *scene;
    vh_panel panels[3];
    int panel_count;
    int tallest;
    vh_strip strip; /* it has no slices if the picture has no strip */
    vh_overlay overlay;
    int width; /* the canvas is at least so wide */
    int top;   /* of the next part to draw */
} layout;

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
    const int64_t side =
        flat < 0 ? VH_LONGEST_SIDE
                 : vh_min(vh_divide_up(VH_LONGEST_SIDE, voxels) * voxels, LONGEST_2D_SIDE);
    for (int axis = 0; axis < 3; axis++)
        pixels[axis] =
            (int)vh_max(VH_SHORTEST_SIDE, lround((double)side * extents[axis] / extents[longest]));
}

static vh_status make_panels(vh_context *context, layout *plan, int sides[3]) {
    const vh_drawing *drawing = plan->drawing;
    const int flat = vh_flat_axis(&plan->scene->frame);
    measure_sides(&plan->scene->frame, flat, sides);
    for (int through = 2; through >= 0; through--) {
        if (flat >= 0 && through != flat)
            continue;
        vh_panel *panel = &plan->panels[plan->panel_count++];
        *panel = drawing->projections
                     ? vh_projection_panel(plan->scene, sides, through, drawing->projections)
                     : vh_slice_panel(plan->scene, sides, through, drawing->place[through]);
        plan->tallest = (int)vh_max(plan->tallest, panel->height);
        VH_TRY(vh_panel_find_marks(context, panel));
    }
    return VH_OK;
}

static void name_panel(const layout *plan, const vh_panel *panel, char name[CAPTION_SIZE]) {
    static const char *const planes[] = {"sagittal", "coronal", "axial"};
    const vh_frame *frame = &plan->scene->frame;
    const char index = "ijk"[panel->through];
    name[0] = '\0';
    if (frame->placed)
        snprintf(name, CAPTION_SIZE, "%s%s%s", frame->oblique ? "oblique " : "",
                 planes[panel->through], panel->projections ? " MIP" : "");
    else if (panel->projections)
        snprintf(name, CAPTION_SIZE, "MIP along %c", index);
    else if (plan->panel_count > 1)
        snprintf(name, CAPTION_SIZE, "%c = %" PRId64, index, panel->slice);
}

static void draw_letter(const vh_canvas *canvas, int left, int top, char letter) {
    vh_draw_text(canvas, VH_FONT_LARGE, left, top, VH_TEXT_COLOUR, (char[]){letter, '\0'});
}

static void draw_side_letters(const vh_canvas *canvas, vh_area area, const vh_panel *panel) {
    static const char starts[] = "RAS", ends[] = "LPI";
    const int across = vh_axis_across(panel->through), down = vh_axis_down(panel->through);
    const int width = vh_text_width(VH_FONT_LARGE, "R");
    const int x = area.left + (area.width - width) / 2;
    const int y = area.top + (area.height - VH_TEXT_HEIGHT) / 2;
    draw_letter(canvas, area.left - LETTER_GAP - width, y, starts[across]);
    draw_letter(canvas, area.left + area.width + LETTER_GAP, y, ends[across]);
    draw_letter(canvas, x, area.top - LETTER_GAP - VH_TEXT_HEIGHT, starts[down]);
    draw_letter(canvas, x, area.top + area.height + LETTER_GAP, ends[down]);
}

static int pixel_of_place(const layout *plan, int axis, int pixels) {
    return (int)((2 * plan->drawing->place[axis] + 1) * pixels /
                 (2 * plan->scene->frame.size[axis]));
}

/* Ticks at the edges show where the other two slices cross this one, without covering it. */
static void draw_ticks(const vh_canvas *canvas, vh_area area, const layout *plan,
                       const vh_panel *panel) {
    const int x =
        area.left + pixel_of_place(plan, vh_axis_across(panel->through), vh_panel_row_width(panel));
    const int y = area.top + pixel_of_place(plan, vh_axis_down(panel->through), area.height);
    const int top_x = x + vh_panel_row_start(panel, 0),
              bottom_x = x + vh_panel_row_start(panel, area.height - 1);
    vh_canvas_fill(canvas, (vh_area){top_x, area.top - TICK, 1, TICK}, VH_DIM_COLOUR);
    vh_canvas_fill(canvas, (vh_area){bottom_x, area.top + area.height, 1, TICK}, VH_DIM_COLOUR);
    vh_canvas_fill(canvas, (vh_area){area.left - TICK, y, TICK, 1}, VH_DIM_COLOUR);
    vh_canvas_fill(canvas, (vh_area){area.left + area.width, y, TICK, 1}, VH_DIM_COLOUR);
}

static void draw_panel(const vh_canvas *canvas, vh_area area, const layout *plan,
                       const vh_panel *panel, int row) {
    vh_panel_draw_grey(canvas, area.left, area.top, panel, row, plan->drawing->windows[row]);
    vh_overlay_draw(canvas, area.left, area.top, &plan->overlay, panel, panel->projections);
    if (plan->scene->frame.placed)
        draw_side_letters(canvas, area, panel);
    if (plan->panel_count > 1 && !panel->projections)
        draw_ticks(canvas, area, plan, panel);
}

static void widen_to(layout *plan, int right) {
    plan->width = (int)vh_max(plan->width, right + INDENT);
}

static void draw_panels(const vh_canvas *canvas, layout *plan, int row) {
    const int heading_top = plan->top + PADDING;
    const bool has_headings = row == 0 && (plan->scene->frame.placed || plan->panel_count > 1);
    plan->top += has_headings ? PADDING + LINE : 0;
    int left = PADDING;
    for (const vh_panel *panel = plan->panels; panel < plan->panels + plan->panel_count; panel++) {
        char name[CAPTION_SIZE];
        name_panel(plan, panel, name);
        const int name_width = vh_text_width(VH_FONT_LARGE, name);
        const int width = (int)vh_max(panel->width, name_width) + 2 * MARGIN;
        const vh_area area = {left + (width - panel->width) / 2,
                              plan->top + MARGIN + (plan->tallest - panel->height) / 2,
                              panel->width, panel->height};
        if (has_headings)
            vh_draw_text(canvas, VH_FONT_LARGE, left + (width - name_width) / 2, heading_top,
                         VH_DIM_COLOUR, name);
        if (canvas->pixels)
            draw_panel(canvas, area, plan, panel, row);
        left += width;
    }
    widen_to(plan, left - MARGIN);
    plan->top += plan->tallest + 2 * MARGIN;
}

static void draw_caption(const vh_canvas *canvas, layout *plan, int row) {
    static const char *const row_names[] = {"input, ", "result, "};
    const vh_scene *scene = plan->scene;
    const vh_grey_window window = plan->drawing->windows[row];
    if (!scene->image)
        return;
    char text[CAPTION_SIZE];
    snprintf(text, sizeof text, "%swindow %.9g to %.9g", scene->second_row ? row_names[row] : "",
             window.lower, window.upper);
    widen_to(plan, vh_draw_text(canvas, VH_FONT_SMALL, INDENT, plan->top, VH_DIM_COLOUR,
                                scene->silhouette ? "grey: the mask as it was read" : text));
    plan->top += LINE;
}

static void draw_title(const vh_canvas *canvas, layout *plan) {
    const vh_title *title = plan->drawing->title;
    const int top = plan->top + PADDING;
    int right = vh_draw_text(canvas, VH_FONT_LARGE, INDENT, top, VH_TEXT_COLOUR, title->input);
    const char *verdict = vh_verdict(&plan->overlay);
    if (verdict[0])
        right = vh_draw_text(canvas, VH_FONT_LARGE, right + (title->input[0] ? WORD_GAP : 0), top,
                             vh_basic_colours[VH_YELLOW], verdict);
    widen_to(plan, right);
    plan->top = top + LINE;
}

static void draw_other_files(const vh_canvas *canvas, layout *plan) {
    const vh_scene *scene = plan->scene;
    const char *const roles[] = {scene->versus       ? "A: "
                                 : scene->second_row ? "result: "
                                                     : "mask: ",
                                 "B: "};
    for (int side = 0; side < 2; side++) {
        const char *name = plan->drawing->title->others[side];
        if (!name[0])
            continue;
        char text[VH_LINE_SIZE + CAPTION_SIZE];
        snprintf(text, sizeof text, "%s%s", roles[side], name);
        widen_to(plan, vh_draw_text(canvas, VH_FONT_SMALL, INDENT, plan->top, VH_DIM_COLOUR, text));
        plan->top += LINE;
    }
}

/* On an empty canvas, this only measures. */
static void draw_all(const vh_canvas *canvas, layout *plan, int room) {
    plan->top = PADDING;
    draw_title(canvas, plan);
    for (int row = 0; row <= plan->scene->second_row; row++) {
        draw_panels(canvas, plan, row);
        draw_caption(canvas, plan, row);
    }
    if (plan->strip.count > 0)
        plan->top +=
            2 * PADDING + vh_draw_strip(canvas, INDENT, plan->top + PADDING / 2, &plan->strip,
                                        &plan->overlay, plan->drawing->windows);
    const vh_area legend =
        vh_draw_legend(canvas, (vh_area){INDENT, plan->top, room, 0}, &plan->overlay);
    widen_to(plan, legend.left + legend.width);
    plan->top += legend.height > 0 ? legend.height + PADDING / 2 : 0;
    draw_other_files(canvas, plan);
    plan->top += PADDING;
}

vh_status vh_draw(vh_context *context, const vh_drawing *drawing, vh_canvas *canvas) {
    const vh_canvas empty = {0};
    layout plan = {.drawing = drawing, .scene = drawing->scene};
    vh_overlay_start(plan.scene, drawing->counts, &plan.overlay);
    int sides[3];
    VH_TRY(make_panels(context, &plan, sides));
    draw_panels(&empty, &plan, 0);
    const int room = (int)vh_max(VH_LONGEST_SIDE, plan.width - 2 * INDENT);
    widen_to(&plan, INDENT + room);
    if (plan.panel_count > 1 && !drawing->projections)
        VH_TRY(vh_make_strip(context, plan.scene, sides, room, &plan.strip));
    draw_all(&empty, &plan, room);
    VH_TRY(vh_canvas_create(context, plan.width, plan.top, canvas));
    draw_all(canvas, &plan, room);
    return VH_OK;
}
