#include "core/index_map.h"

static int64_t map_index(const vh_index_map *map, int axis, int64_t index) {
    return map->start[axis] + (map->flipped[axis] ? -index : index);
}

vh_index_map vh_map_inverse(const vh_index_map *map) {
    vh_index_map inverse = VH_IDENTITY_MAP;
    for (int axis = 0; axis < 3; axis++) {
        const int other = map->from[axis];
        inverse.from[other] = axis;
        inverse.flipped[other] = map->flipped[axis];
        inverse.start[other] = map->flipped[axis] ? map->start[axis] : -map->start[axis];
    }
    return inverse;
}

vh_index_map vh_map_compose(const vh_index_map *first, const vh_index_map *second) {
    vh_index_map both;
    for (int axis = 0; axis < 3; axis++) {
        const int middle = first->from[axis];
        both.from[axis] = second->from[middle];
        both.flipped[axis] = first->flipped[axis] != second->flipped[middle];
        both.start[axis] = map_index(second, middle, first->start[axis]);
    }
    return both;
}

vh_box vh_map_box(const vh_index_map *map, const vh_box *box) {
    vh_box mapped = VH_EMPTY_BOX;
    for (int axis = 0; axis < 3 && box->first[axis] <= box->last[axis]; axis++) {
        const int64_t a = map_index(map, axis, box->first[axis]);
        const int64_t b = map_index(map, axis, box->last[axis]);
        mapped.first[map->from[axis]] = vh_min(a, b);
        mapped.last[map->from[axis]] = vh_max(a, b);
    }
    return mapped;
}

vh_box vh_map_preimage(const vh_index_map *map, const int64_t size[3]) {
    const vh_index_map inverse = vh_map_inverse(map);
    const vh_box whole = vh_whole_box(size);
    return vh_map_box(&inverse, &whole);
}

vh_box vh_whole_box(const int64_t size[3]) {
    return (vh_box){.last = {size[0] - 1, size[1] - 1, size[2] - 1}};
}

bool vh_box_within(const vh_box *inner, const vh_box *outer) {
    bool within = true;
    for (int axis = 0; axis < 3; axis++)
        within &=
            inner->first[axis] >= outer->first[axis] && inner->last[axis] <= outer->last[axis];
    return within || inner->first[0] > inner->last[0];
}

bool vh_boxes_overlap(const vh_box *a, const vh_box *b) {
    for (int axis = 0; axis < 3; axis++)
        if (a->first[axis] > b->last[axis] || b->first[axis] > a->last[axis])
            return false;
    return true;
}

vh_grid_change vh_change_to_box(const vh_box *box) {
    vh_grid_change change = {.map = vh_shift_map(box->first)};
    for (int axis = 0; axis < 3; axis++)
        change.size[axis] = vh_box_length(box, axis);
    return change;
}

vh_grid_change vh_change_to_union(const int64_t size[3], const vh_index_map *map,
                                  const int64_t other_size[3]) {
    const vh_box both = vh_box_join(vh_whole_box(size), vh_map_preimage(map, other_size));
    return vh_change_to_box(&both);
}

bool vh_change_is_identity(const vh_grid_change *change, const int64_t size[3]) {
    const vh_index_map *map = &change->map;
    for (int axis = 0; axis < 3; axis++)
        if (map->from[axis] != axis || map->flipped[axis] || map->start[axis] != 0 ||
            change->size[axis] != size[axis])
            return false;
    return true;
}
