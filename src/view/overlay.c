#include "view/overlay.h"

/* The opacity inside a region: holes are visible, and so is the image underneath. */
static const double light_tint = 0.18, bold_tint = 0.4;

enum { LONGEST_CYCLE = 64 };

static bool repeats_after(const vh_label_names *names, size_t period) {
    for (size_t at = period; at < names->count; at++)
        if (memcmp(names->entries[at].colour, names->entries[at - period].colour, 3) != 0)
            return false;
    return true;
}

/* TotalSegmentator goes round twelve colours, two of them grey, which cannot tell its organs apart.
 * An atlas may give its colours twice, for the left and the right. */
static bool cycles_colours(const vh_label_names *names) {
    for (size_t period = 1; period <= LONGEST_CYCLE && 2 * period < vh_label_names_count(names);
         period++)
        if (repeats_after(names, period))
            return true;
    return false;
}

void vh_overlay_start(const vh_scene *scene, const vh_counts *counts, vh_overlay *overlay) {
    overlay->scene = scene;
    overlay->counts = counts;
    overlay->colours = cycles_colours(scene->names) ? NULL : scene->names;
    int colours = 0;
    int32_t label = 0;
    for (int64_t slot = 0; scene->marks == VH_MARKS_LABELS && slot < counts->slot_count; slot++) {
        if (counts->slots[slot].label == 0)
            continue;
        label = counts->slots[slot].label;
        colours = (int)vh_max(colours, vh_palette_index(label) + 1);
    }
    /* In a PNG, a mask is 255. */
    overlay->is_plain_mask = counts->label_count == 1 && (label == 1 || label == UINT8_MAX) &&
                             !vh_label_names_find(scene->names, label);
    vh_make_palette(colours, overlay->palette);
}

vh_rgb vh_label_colour(const vh_overlay *overlay, int32_t label) {
    const vh_label_name *named = vh_label_names_find(overlay->colours, label);
    if (named && named->has_colour)
        return (vh_rgb){named->colour[0], named->colour[1], named->colour[2]};
    return overlay->palette[overlay->is_plain_mask ? VH_ORANGE : vh_palette_index(label)];
}

vh_rgb vh_agreement_colour(vh_agreement agreement) {
    static const int colours[] = {[VH_IN_BOTH] = VH_GREEN,
                                  [VH_RELABELLED] = VH_YELLOW,
                                  [VH_ONLY_B] = VH_BLUE,
                                  [VH_ONLY_A] = VH_VERMILION};
    return vh_basic_colours[colours[agreement]];
}

vh_rgb vh_difference_colour(double fraction) {
    const vh_rgb *basic = vh_basic_colours;
    return fraction < 0.5 ? vh_rgb_mix(basic[VH_BLUE], basic[VH_VERMILION], 2 * fraction)
                          : vh_rgb_mix(basic[VH_VERMILION], basic[VH_YELLOW], 2 * fraction - 1);
}

static void draw_difference(const vh_canvas *canvas, int x, int y, double difference,
                            double largest) {
    const double fraction = isinf(difference) ? 1 : difference / largest;
    vh_canvas_blend(canvas, x, y, vh_difference_colour(fraction), fmin(0.4 + 2 * fraction, 1));
}

void vh_overlay_draw(const vh_canvas *canvas, int left, int top, const vh_overlay *overlay,
                     const vh_panel *panel, bool bold) {
    const vh_scene *scene = overlay->scene;
    const double tint = bold || !scene->image || scene->silhouette ? bold_tint : light_tint;
    for (int y = 0; panel->marks && y < panel->height; y++) {
        for (int x = 0; x < panel->width; x++) {
            const double mark = panel->marks[y * panel->width + x].greatest;
            if (mark == 0)
                continue;
            if (scene->marks == VH_MARKS_DIFFERENCES)
                draw_difference(canvas, left + x, top + y, mark, scene->largest_difference);
            else if (scene->marks == VH_MARKS_AGREEMENT)
                vh_canvas_blend(canvas, left + x, top + y, vh_agreement_colour((vh_agreement)mark),
                                mark == VH_IN_BOTH ? 2 * light_tint : 1);
            else
                vh_canvas_blend(canvas, left + x, top + y, vh_label_colour(overlay, (int32_t)mark),
                                vh_panel_is_outline(panel, x, y) ? 1 : tint);
        }
    }
}
