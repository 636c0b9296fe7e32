/* Reads the fields of a NRRD header that say what each axis is, and where it points. */
#include "io/nrrd/format.h"

#include <math.h>
#include <string.h>

static const struct {
    const char *names;
    int rank;
    bool points_right, points_anterior;
} spaces[] = {{"left-posterior-superior|LPS", 3, false, false},
              {"right-anterior-superior|RAS", 3, true, true},
              {"left-anterior-superior|LAS", 3, false, true},
              {"left-posterior-superior-time|LPST", 4, false, false},
              {"right-anterior-superior-time|RAST", 4, true, true},
              {"left-anterior-superior-time|LAST", 4, false, true},
              /* These say nothing of the patient, and ITK takes them as LPS. */
              {"scanner-xyz|3D-right-handed|3D-left-handed", 3, false, false},
              {"scanner-xyz-time|3D-right-handed-time|3D-left-handed-time", 4, false, false}};

static vh_status read_space(const vh_nrrd_header *header, vh_layout *layout) {
    const vh_span name = header->fields[VH_NRRD_SPACE];
    const vh_span dimension = header->fields[VH_NRRD_SPACE_DIMENSION];
    for (size_t at = 0; at < VH_COUNT(spaces); at++) {
        if (vh_span_is(name, spaces[at].names)) {
            layout->space_rank = spaces[at].rank;
            layout->points_right = spaces[at].points_right;
            layout->points_anterior = spaces[at].points_anterior;
            return VH_OK;
        }
    }
    if (name.text)
        return vh_refuse_field(header->reading, "space",
                               "one that NRRD defines, like left-posterior-superior");
    int64_t rank = 0;
    if (dimension.text && (!vh_span_integers(dimension, 1, 1, &rank) || rank > VH_MAX_RANK))
        return vh_refuse_field(header->reading, "space dimension", "a number from 1 to 16");
    layout->space_rank = (int)rank;
    return VH_OK;
}

static vh_status read_kinds(const vh_nrrd_header *header, vh_layout *layout) {
    vh_span rest = header->fields[VH_NRRD_KINDS];
    for (int axis = 0; axis < layout->rank && rest.text; axis++) {
        const vh_span kind = vh_next_word(&rest);
        if (kind.length == 0)
            return vh_refuse_field(header->reading, "kinds", "a word for each axis");
        layout->axes[axis].is_volumes = !vh_span_is(kind, "domain|space|none|???");
    }
    return VH_OK;
}

/* Takes what stands between two marks, as in (1,0,0) or "mm", or else a word. */
static vh_span next_item(vh_span *rest, char opening, char closing) {
    *rest = vh_span_trim(*rest);
    const char *end = rest->length > 1 && rest->text[0] == opening
                          ? memchr(rest->text + 1, closing, rest->length - 1)
                          : NULL;
    if (!end)
        return vh_next_word(rest);
    const vh_span item = {rest->text + 1, end - rest->text - 1};
    *rest = (vh_span){end + 1, rest->length - item.length - 2};
    return item;
}

/* Takes a vector, and sets `is_given` unless it is `none` or all NaN. The first vector settles a
 * rank that is still 0. */
static bool next_vector(vh_span *rest, int *rank, double vector[VH_MAX_RANK], bool *is_given) {
    vh_span item = next_item(rest, '(', ')');
    *is_given = false;
    if (item.length == 0 || vh_span_is(item, "none"))
        return item.length > 0;
    int count = 0;
    for (const char *comma = item.text; comma; count++) {
        comma = memchr(item.text, ',', item.length);
        const vh_span part = {item.text, comma ? (size_t)(comma - item.text) : item.length};
        if (count == VH_MAX_RANK || !vh_span_real(vh_span_trim(part), &vector[count]))
            return false;
        *is_given |= !isnan(vector[count]);
        if (comma)
            item = (vh_span){comma + 1, item.length - part.length - 1};
    }
    *rank = *rank ? *rank : count;
    return count == *rank;
}

/* Takes the next unit, as its millimetres. An unknown one leaves the spacing in doubt. */
static double next_unit(vh_span *rest, bool *is_unknown) {
    const double unit = rest->text ? vh_unit_millimetres(next_item(rest, '"', '"')) : 1;
    *is_unknown |= unit == 0;
    return unit == 0 ? 1 : unit;
}

static vh_status read_directions(const vh_nrrd_header *header, vh_layout *layout) {
    vh_span rest = header->fields[VH_NRRD_SPACE_DIRECTIONS];
    vh_file_axis axes[VH_MAX_RANK];
    bool is_valid = true;
    for (int axis = 0; axis < layout->rank && is_valid; axis++) {
        double vector[VH_MAX_RANK];
        bool is_given;
        is_valid = next_vector(&rest, &layout->space_rank, vector, &is_given);
        axes[axis] = layout->axes[axis];
        axes[axis].is_volumes |= !is_given;
        if (is_valid && is_given)
            vh_set_step(&axes[axis], vector, layout->space_rank);
        layout->states_directions |= !axes[axis].is_volumes;
    }
    if (!is_valid || vh_next_word(&rest).length > 0)
        return vh_refuse_field(header->reading, "space directions",
                               "`none` or a vector of the space, like (1,0,0), for each axis");
    layout->states_spacing = layout->states_directions;
    if (layout->states_directions)
        memcpy(layout->axes, axes, layout->rank * sizeof *axes);
    return VH_OK;
}

/* A missing field is NaN for each axis. */
static vh_status read_reals(const vh_nrrd_header *header, vh_nrrd_field field, const char *name,
                            int rank, double values[VH_MAX_RANK]) {
    for (int axis = 0; axis < VH_MAX_RANK; axis++)
        values[axis] = NAN;
    if (header->fields[field].text && !vh_span_reals(header->fields[field], rank, values))
        return vh_refuse_field(header->reading, name, "a number or nan for each axis");
    return VH_OK;
}

/* Without directions, the axes in space are the first three that can be. Of more than three, those
 * with a spacing are preferred. */
static void choose_axes(vh_layout *layout, const double *spacings) {
    int left = 0, with_spacing = 0, chosen = 0;
    for (int axis = 0; axis < layout->rank; axis++) {
        left += !layout->axes[axis].is_volumes;
        with_spacing += !layout->axes[axis].is_volumes && !isnan(spacings[axis]);
    }
    const bool needs_spacing = left > 3 && with_spacing >= 3;
    for (int axis = 0; axis < layout->rank; axis++) {
        layout->axes[axis].is_volumes |= chosen == 3 || (needs_spacing && isnan(spacings[axis]));
        chosen += !layout->axes[axis].is_volumes;
    }
}

static vh_status read_spacings(const vh_nrrd_header *header, vh_layout *layout) {
    double spacings[VH_MAX_RANK], mins[VH_MAX_RANK], maxs[VH_MAX_RANK];
    VH_TRY(read_reals(header, VH_NRRD_SPACINGS, "spacings", layout->rank, spacings));
    VH_TRY(read_reals(header, VH_NRRD_AXIS_MINS, "axis mins", layout->rank, mins));
    VH_TRY(read_reals(header, VH_NRRD_AXIS_MAXS, "axis maxs", layout->rank, maxs));
    choose_axes(layout, spacings);
    vh_span centers = header->fields[VH_NRRD_CENTERS], units = header->fields[VH_NRRD_UNITS];
    layout->states_spacing =
        header->fields[VH_NRRD_SPACINGS].text || header->fields[VH_NRRD_AXIS_MAXS].text;
    for (int index = 0, row = 0; index < layout->rank; index++) {
        vh_file_axis *axis = &layout->axes[index];
        const bool is_node = vh_span_is(vh_next_word(&centers), "node");
        const double unit = next_unit(&units, &axis->lacks_spacing);
        if (axis->is_volumes)
            continue;
        const double stated = isnan(spacings[index])
                                  ? (maxs[index] - mins[index]) / (double)(axis->size - is_node)
                                  : spacings[index];
        const bool is_known = isfinite(stated) && stated != 0;
        axis->lacks_spacing |= layout->states_spacing && !is_known;
        axis->step[row] = is_known ? stated * unit : 1;
        if (!isnan(mins[index])) {
            layout->origin[row] = mins[index] * unit + (is_node ? 0 : axis->step[row] / 2);
            layout->states_origin = true;
        }
        row++;
    }
    return VH_OK;
}

static vh_status read_origin(const vh_nrrd_header *header, vh_layout *layout) {
    vh_span rest = header->fields[VH_NRRD_SPACE_ORIGIN];
    double vector[VH_MAX_RANK];
    bool is_given = false;
    if (rest.text && (!next_vector(&rest, &layout->space_rank, vector, &is_given) ||
                      vh_next_word(&rest).length > 0))
        return vh_refuse_field(header->reading, "space origin",
                               "a vector of the space, like (0,0,0)");
    for (int row = 0; is_given && row < 3 && row < layout->space_rank; row++)
        layout->origin[row] = vector[row];
    layout->states_origin |= is_given;
    return VH_OK;
}

static void apply_space_units(const vh_nrrd_header *header, vh_layout *layout) {
    vh_span rest = header->fields[VH_NRRD_SPACE_UNITS];
    for (int row = 0; row < 3; row++) {
        bool is_unknown = false;
        const double unit = next_unit(&rest, &is_unknown);
        layout->origin[row] *= unit;
        for (vh_file_axis *axis = layout->axes; axis < layout->axes + layout->rank; axis++) {
            axis->step[row] *= unit;
            axis->lacks_spacing |= is_unknown && axis->step[row] != 0;
        }
    }
}

vh_status vh_nrrd_read_axes(const vh_nrrd_header *header, vh_layout *layout) {
    VH_TRY(read_space(header, layout));
    VH_TRY(read_kinds(header, layout));
    if (header->fields[VH_NRRD_SPACE_DIRECTIONS].text)
        VH_TRY(read_directions(header, layout));
    if (!layout->states_directions)
        VH_TRY(read_spacings(header, layout));
    VH_TRY(read_origin(header, layout));
    if (layout->states_directions || !header->fields[VH_NRRD_UNITS].text)
        apply_space_units(header, layout);
    return VH_OK;
}
