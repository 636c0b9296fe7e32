#include "view/legend.h"

#include "view/font.h"
#include "view/text.h"

#include <inttypes.h>
#include <stdio.h>

enum { MOST_ENTRIES = 256, MOST_ROWS = 40, NAME_LETTERS = 36, ENTRY_SIZE = VH_LINE_SIZE + 16 };

/* In pixels. */
enum { SWATCH = 11, SWATCH_GAP = 6, ENTRY_GAP = 20, LINE = 18, RAMP_WIDTH = 96 };

static int draw_words(const vh_canvas *canvas, int left, int top, const char *text) {
    return vh_draw_text(canvas, VH_FONT_SMALL, left, top, VH_TEXT_COLOUR, text);
}

static int draw_entry(const vh_canvas *canvas, int left, int top, vh_rgb colour, const char *text) {
    vh_canvas_fill(canvas, (vh_area){left, top, SWATCH, SWATCH}, colour);
    return draw_words(canvas, left + SWATCH + SWATCH_GAP, top, text);
}

static int draw_label(const vh_canvas *canvas, int left, int top, const vh_overlay *overlay,
                      int32_t label) {
    const vh_label_name *named = vh_label_names_find(overlay->scene->names, label);
    char name[VH_LINE_SIZE], text[ENTRY_SIZE];
    vh_spell_text(named ? named->name : "", NAME_LETTERS, name);
    snprintf(text, sizeof text, "%" PRId32 "%s%s", label, named ? " " : "", name);
    return draw_entry(canvas, left, top, vh_label_colour(overlay, label), text);
}

/* The entries run down columns of one width. */
static vh_area draw_labels(const vh_canvas *canvas, vh_area room, const vh_overlay *overlay) {
    vh_label_count labels[MOST_ENTRIES];
    int count = vh_largest_labels(overlay->counts, MOST_ENTRIES, labels);
    int widest = 0;
    for (int at = 0; at < count; at++)
        widest = (int)vh_max(widest, draw_label(&(vh_canvas){0}, 0, 0, overlay, labels[at].label));
    const int columns = (int)vh_max(1, (room.width + ENTRY_GAP) / (widest + ENTRY_GAP));
    if (count > columns * MOST_ROWS)
        count = vh_largest_labels(overlay->counts, columns * MOST_ROWS, labels);
    const int rows = (int)vh_divide_up(count, columns);
    for (int at = 0; at < count; at++)
        draw_label(canvas, room.left + at / rows * (widest + ENTRY_GAP),
                   room.top + at % rows * LINE, overlay, labels[at].label);
    vh_area taken = {room.left, room.top, widest, rows * LINE};
    if (count == overlay->counts->label_count)
        return taken;
    const int64_t more = overlay->counts->label_count - count;
    char text[ENTRY_SIZE];
    snprintf(text, sizeof text, "and %" PRId64 " more, none of them larger", more);
    const int right = draw_words(canvas, room.left, room.top + taken.height, text);
    taken.width = (int)vh_max(widest, right - room.left);
    taken.height += LINE;
    return taken;
}

static int draw_agreements(const vh_canvas *canvas, int left, int top, const vh_counts *counts) {
    static const char *const names[] = {[VH_IN_BOTH] = "both",
                                        [VH_RELABELLED] = "labels differ",
                                        [VH_ONLY_B] = "only B",
                                        [VH_ONLY_A] = "only A"};
    for (int mark = VH_ONLY_A; mark >= VH_IN_BOTH; mark--)
        if (mark != VH_RELABELLED || vh_label_voxels(counts, mark) > 0)
            left = ENTRY_GAP + draw_entry(canvas, left, top,
                                          vh_agreement_colour((vh_agreement)mark), names[mark]);
    return left - ENTRY_GAP;
}

static int draw_differences(const vh_canvas *canvas, int left, int top, double largest) {
    if (largest == 0)
        return draw_entry(canvas, left, top, vh_difference_colour(1), "not finite");
    left = draw_words(canvas, left, top, "difference 0") + SWATCH_GAP;
    for (int x = 0; x < RAMP_WIDTH; x++)
        vh_canvas_fill(canvas, (vh_area){left + x, top, 1, SWATCH},
                       vh_difference_colour(x / (RAMP_WIDTH - 1.0)));
    char number[32];
    snprintf(number, sizeof number, "%.5g", largest);
    return draw_words(canvas, left + RAMP_WIDTH + SWATCH_GAP, top, number);
}

vh_area vh_draw_legend(const vh_canvas *canvas, vh_area room, const vh_overlay *overlay) {
    const vh_scene *scene = overlay->scene;
    if (scene->marks == VH_MARKS_NONE || overlay->is_plain_mask)
        return (vh_area){room.left, room.top, 0, 0};
    if (scene->marks == VH_MARKS_LABELS)
        return draw_labels(canvas, room, overlay);
    const int right =
        scene->marks == VH_MARKS_AGREEMENT
            ? draw_agreements(canvas, room.left, room.top, overlay->counts)
            : draw_differences(canvas, room.left, room.top, scene->largest_difference);
    return (vh_area){room.left, room.top, right - room.left, LINE};
}

const char *vh_verdict(const vh_overlay *overlay) {
    const vh_scene *scene = overlay->scene;
    const vh_counts *counts = overlay->counts;
    if (scene->marks == VH_MARKS_LABELS && counts->label_count == 0)
        return scene->identical ? "A and B are empty" : "the mask is empty";
    if (scene->marks == VH_MARKS_AGREEMENT && counts->label_count == 1) {
        if (vh_label_voxels(counts, VH_ONLY_B) > 0)
            return "A is empty";
        if (vh_label_voxels(counts, VH_ONLY_A) > 0)
            return "B is empty";
    }
    return scene->identical ? "no differences" : "";
}
