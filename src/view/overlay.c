/* The colours on the slices, and the legend that explains them. */
#include "view/panel.h"

#include <stdio.h>

enum { ORANGE, SKY_BLUE, GREEN, YELLOW, VERMILION, PURPLE, BLUE };

/* Okabe and Ito's colours, which stay distinct under the common kinds of colour blindness. */
static const vh_rgb palette[VH_MARK_COLOURS] = {
    [ORANGE] = {230, 159, 0},  [SKY_BLUE] = {86, 180, 233}, [GREEN] = {0, 158, 115},
    [YELLOW] = {240, 228, 66}, [VERMILION] = {213, 94, 0},  [PURPLE] = {204, 121, 167},
    [BLUE] = {0, 114, 178}};

static const struct {
    const char *name;
    int colour;
} agreements[] = {[VH_IN_BOTH] = {"both", GREEN},
                  [VH_RELABELLED] = {"labels differ", YELLOW},
                  [VH_ONLY_B] = {"only B", BLUE},
                  [VH_ONLY_A] = {"only A", VERMILION}};

enum { SWATCH = VH_TEXT_HEIGHT - 1, SWATCH_GAP = 8, RAMP_WIDTH = 96 };

/* The opacity inside a region: holes are visible, and so is the image underneath. */
static const double tint = 0.18;

static void add_mark(vh_overlay *overlay, double mark) {
    int at = 0;
    while (at < overlay->count && overlay->marks[at] < mark)
        at++;
    if (overlay->count > VH_MARK_COLOURS || (at < overlay->count && overlay->marks[at] == mark))
        return;
    for (int later = overlay->count++; later > at; later--)
        overlay->marks[later] = overlay->marks[later - 1];
    overlay->marks[at] = mark;
}

/* In a PNG, a mask is 255. */
static bool is_plain_mask(const vh_overlay *overlay) {
    return overlay->count == 1 && (overlay->marks[0] == 1 || overlay->marks[0] == UINT8_MAX);
}

static int usual_colour(double label) {
    return (int)(label - 1) % VH_MARK_COLOURS;
}

/* If there are enough colours, a label whose usual colour is taken gets the next free one. */
static void assign_colours(vh_overlay *overlay) {
    bool taken[VH_MARK_COLOURS] = {false};
    for (int at = 0; at < overlay->count; at++) {
        int colour = is_plain_mask(overlay) ? ORANGE : usual_colour(overlay->marks[at]);
        while (taken[colour])
            colour = (colour + 1) % VH_MARK_COLOURS;
        taken[colour] = true;
        overlay->colours[at] = palette[colour];
    }
}

vh_overlay vh_overlay_for(const vh_scene *scene, const vh_panel *panels, int panel_count) {
    vh_overlay overlay = {.scene = scene};
    for (const vh_panel *panel = panels; panel < panels + panel_count; panel++)
        for (int at = 0; panel->marks && at < panel->width * panel->height; at++)
            if (panel->marks[at].greatest != 0)
                add_mark(&overlay, panel->marks[at].greatest);
    if (scene->marks == VH_MARKS_LABELS && overlay.count <= VH_MARK_COLOURS)
        assign_colours(&overlay);
    return overlay;
}

static bool shows(const vh_overlay *overlay, double mark) {
    for (int at = 0; at < overlay->count; at++)
        if (overlay->marks[at] == mark)
            return true;
    return false;
}

static vh_rgb label_colour(const vh_overlay *overlay, double label) {
    for (int at = 0; overlay->count <= VH_MARK_COLOURS && at < overlay->count; at++)
        if (overlay->marks[at] == label)
            return overlay->colours[at];
    return palette[usual_colour(label)];
}

static vh_rgb ramp(double fraction) {
    return fraction < 0.5 ? vh_rgb_mix(palette[BLUE], palette[VERMILION], 2 * fraction)
                          : vh_rgb_mix(palette[VERMILION], palette[YELLOW], 2 * fraction - 1);
}

static void draw_difference(const vh_canvas *canvas, int x, int y, double difference,
                            double largest) {
    const double fraction = isinf(difference) ? 1 : difference / largest;
    vh_canvas_blend(canvas, x, y, ramp(fraction), fmin(0.4 + 2 * fraction, 1));
}

void vh_overlay_draw(const vh_canvas *canvas, int left, int top, const vh_overlay *overlay,
                     const vh_panel *panel) {
    const vh_scene *scene = overlay->scene;
    for (int at = 0; panel->marks && at < panel->width * panel->height; at++) {
        const int x = at % panel->width, y = at / panel->width;
        const double mark = panel->marks[at].greatest;
        if (mark == 0)
            continue;
        if (scene->marks == VH_MARKS_DIFFERENCES)
            draw_difference(canvas, left + x, top + y, mark, scene->largest_difference);
        else if (scene->marks == VH_MARKS_AGREEMENT)
            vh_canvas_blend(canvas, left + x, top + y, palette[agreements[(int)mark].colour],
                            mark == VH_IN_BOTH ? 2 * tint : 1);
        else
            vh_canvas_blend(canvas, left + x, top + y, label_colour(overlay, mark),
                            vh_panel_is_outline(&scene->frame, panel, x, y) ? 1 : tint);
    }
}

static int draw_words(const vh_canvas *canvas, int left, int top, const char *text) {
    vh_canvas_text(canvas, left, top, VH_TEXT_COLOUR, text);
    return left + vh_text_width(text);
}

static int draw_entry(const vh_canvas *canvas, int right, int top, vh_rgb colour,
                      const char *text) {
    const int left = right + VH_LEGEND_GAP;
    vh_canvas_fill(canvas, (vh_area){left, top, SWATCH, SWATCH}, colour);
    return draw_words(canvas, left + SWATCH + SWATCH_GAP, top, text);
}

static int draw_label_legend(const vh_canvas *canvas, int right, int top,
                             const vh_overlay *overlay) {
    if (overlay->count == 0)
        return draw_words(canvas, right + VH_LEGEND_GAP, top, "no mask in these slices");
    if (is_plain_mask(overlay) || overlay->count > VH_MARK_COLOURS)
        return right;
    for (int at = 0; at < overlay->count; at++) {
        char number[16];
        snprintf(number, sizeof number, "%d", (int)overlay->marks[at]);
        right = draw_entry(canvas, right, top, overlay->colours[at], number);
    }
    return right;
}

static int draw_agreement_legend(const vh_canvas *canvas, int right, int top,
                                 const vh_overlay *overlay) {
    for (int mark = VH_ONLY_A; mark >= VH_IN_BOTH; mark--)
        if (mark != VH_RELABELLED || shows(overlay, mark))
            right = draw_entry(canvas, right, top, palette[agreements[mark].colour],
                               agreements[mark].name);
    return right;
}

static int draw_difference_legend(const vh_canvas *canvas, int right, int top, double largest) {
    if (largest == 0)
        return draw_entry(canvas, right, top, ramp(1), "not finite");
    const int left = draw_words(canvas, right + VH_LEGEND_GAP, top, "difference 0") + SWATCH_GAP;
    for (int x = 0; x < RAMP_WIDTH; x++)
        vh_canvas_fill(canvas, (vh_area){left + x, top, 1, SWATCH}, ramp(x / (RAMP_WIDTH - 1.0)));
    char number[32];
    snprintf(number, sizeof number, "%.5g", largest);
    return draw_words(canvas, left + RAMP_WIDTH + SWATCH_GAP, top, number);
}

int vh_overlay_draw_legend(const vh_canvas *canvas, int right, int top, const vh_overlay *overlay) {
    const vh_scene *scene = overlay->scene;
    if (scene->identical)
        right = draw_words(canvas, right + VH_LEGEND_GAP, top, "no differences");
    switch (scene->marks) {
    case VH_MARKS_LABELS:
        return draw_label_legend(canvas, right, top, overlay);
    case VH_MARKS_AGREEMENT:
        return draw_agreement_legend(canvas, right, top, overlay);
    case VH_MARKS_DIFFERENCES:
        return draw_difference_legend(canvas, right, top, scene->largest_difference);
    default:
        return right;
    }
}
