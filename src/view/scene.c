#include "view/scene.h"

#include "core/geometry.h"
#include "core/grid.h"
#include "kernels/placement.h"
#include "util/orientation.h"

#include <inttypes.h>

typedef struct source {
    const char *name;
    const vh_image *whole;
    vh_image **shown;
    enum { BACKGROUND, MASK, VALUES } role;
} source;

enum { SOURCES = 3 };

static vh_frame frame_of(const vh_image *grid) {
    vh_orientation axes = {.axis = {0, 1, 2}};
    double affine[12];
    if (vh_has_orientation(&grid->geometry) && vh_image_affine(grid, affine))
        axes = vh_find_orientation(affine);
    const int64_t strides[3] = {1, grid->size[0], grid->size[0] * grid->size[1]};
    vh_frame frame = {.placed = axes.letters[0] != '\0', .oblique = axes.oblique};
    for (int axis = 0; axis < 3; axis++) {
        const int stored = frame.axis[axis] = axes.axis[axis];
        frame.backwards[axis] = frame.placed && !axes.reversed[axis];
        frame.size[axis] = grid->size[stored];
        frame.spacing[axis] = grid->geometry.spacing[stored];
        frame.stride[axis] = frame.backwards[axis] ? -strides[stored] : strides[stored];
        frame.origin += vh_frame_turn(&frame, axis, 0) * strides[stored];
    }
    for (int through = 0; through < 3; through++) {
        const int a = (through + 1) % 3, b = (through + 2) % 3;
        const double cosine = vh_axis_cosine(&grid->geometry, frame.axis[a], frame.axis[b]);
        if (frame.size[a] > 1 && frame.size[b] > 1)
            frame.cosine[through] = frame.backwards[a] == frame.backwards[b] ? cosine : -cosine;
    }
    return frame;
}

int vh_flat_axis(const vh_frame *frame) {
    int flat = -1;
    for (int axis = 0; axis < 3; axis++)
        if (frame->size[axis] == 1 && (flat < 0 || frame->axis[axis] > frame->axis[flat]))
            flat = axis;
    return flat;
}

/* Beyond its extent, a mask is 0 and a background is as dark as it gets. Values must be there. */
static vh_status place(vh_context *context, const vh_image *grid, const source *one,
                       const vh_image *part) {
    vh_index_map map;
    const vh_remedy remedy = one->role == MASK ? VH_RESAMPLE_OTHER_LABELS : VH_RESAMPLE_OTHER;
    VH_TRY(vh_grid_match(context, grid, part, remedy, &map));
    const vh_box whole = vh_whole_box(grid->size), covered = vh_map_preimage(&map, part->size);
    VH_TRY(one->role == VALUES ? vh_require_cover(context, grid, part, &map, &whole)
                               : vh_require_overlap(context, grid, part, &map));
    double outside = 0, greatest;
    if (one->role == BACKGROUND && !vh_box_within(&whole, &covered))
        VH_TRY(vh_image_range(context, part, &outside, &greatest, NULL));
    return vh_image_reindex(context, part, grid, &map, outside, VH_MEMORY_HOST, one->shown);
}

/* Only that volume is downloaded or reordered. The result may share the whole image's voxels. */
static vh_status take_volume(vh_context *context, const vh_image *grid, const source *one,
                             int64_t volume) {
    const vh_image *whole = one->whole;
    vh_image *part;
    VH_TRY(vh_image_create_grid(context, whole->type, 3, whole->size, &part));
    part->data = (char *)whole->data + (whole->size[3] > 1 ? volume : 0) * vh_image_bytes(part);
    part->memory = whole->memory;
    part->gpu = whole->gpu;
    part->geometry = whole->geometry;
    const vh_status status = place(context, grid, one, part);
    vh_image_free(part);
    return status;
}

static vh_status take_volumes(vh_context *context, const vh_image *grid, const source *sources,
                              int64_t volume) {
    for (const source *one = sources; one < sources + SOURCES; one++) {
        vh_image_free(*one->shown);
        *one->shown = NULL;
        const vh_status status = one->whole ? take_volume(context, grid, one, volume) : VH_OK;
        if (status != VH_OK) {
            vh_prefix_error(context, "%s", one->name);
            return status;
        }
    }
    return VH_OK;
}

static vh_status count_volumes(vh_context *context, const source *sources, int64_t *volumes) {
    *volumes = 1;
    for (const source *one = sources; one < sources + SOURCES; one++) {
        if (!one->whole || one->whole->size[3] == 1)
            continue;
        if (*volumes > 1 && one->whole->size[3] != *volumes)
            return vh_fail(context, VH_ERROR_DATA,
                           "%s: it has %" PRId64 " volumes, and needs 1 or %" PRId64, one->name,
                           one->whole->size[3], *volumes);
        *volumes = one->whole->size[3];
    }
    return VH_OK;
}

static void add_differences(void *user, const int64_t start[3], int count, const double *marks) {
    vh_scene *scene = user;
    const double agreed = scene->marks == VH_MARKS_AGREEMENT ? VH_IN_BOTH : 0;
    for (int at = 0; at < count; at++) {
        scene->identical = scene->identical && marks[at] <= agreed;
        if (marks[at] > scene->largest_difference && isfinite(marks[at]))
            scene->largest_difference = marks[at];
    }
}

/* Leaves the scene on the first volume up to `last` that differs, or as it was if none does. */
static vh_status find_differences(vh_context *context, const vh_image *grid, const source *sources,
                                  int64_t last, vh_scene *scene) {
    const int64_t first = scene->volume;
    const vh_visitor visitor = {.visit = add_differences, .user = scene};
    scene->identical = true;
    VH_TRY(vh_visit_marks(context, scene, visitor));
    while (scene->identical && scene->volume < last) {
        VH_TRY(take_volumes(context, grid, sources, ++scene->volume));
        VH_TRY(vh_visit_marks(context, scene, visitor));
    }
    if (!scene->identical || scene->volume == first)
        return VH_OK;
    scene->volume = first;
    return take_volumes(context, grid, sources, first);
}

void vh_grid_move_to_union(vh_image *grid, const vh_image *other) {
    vh_index_map map;
    if (!vh_grids_match(grid, other, &map))
        return;
    const vh_grid_change change = vh_change_to_union(grid->size, &map, other->size);
    if (!vh_change_is_identity(&change, grid->size))
        vh_grid_move(grid, &change);
}

/* Without a scan, two masks that were cut to their boxes are shown in a box that holds both. */
static vh_status choose_grid(vh_context *context, const vh_image *image,
                             const vh_view_options *options, vh_image *grid) {
    if (!image && !options->mask)
        return vh_fail(context, VH_ERROR_ARGUMENT, "a picture needs an image or a mask");
    *grid = vh_grid_like(options->grid ? options->grid : image ? image : options->mask);
    if (!options->grid && !image && options->versus)
        vh_grid_move_to_union(grid, options->versus);
    return VH_OK;
}

vh_status vh_scene_open(vh_context *context, const vh_picture *picture, vh_scene *scene) {
    const vh_image *image = picture->image;
    const vh_view_options *options = &picture->options;
    const source sources[SOURCES] = {
        {"image", image, &scene->image, BACKGROUND},
        options->mask ? (source){"mask", options->mask, &scene->subject, MASK}
                      : (source){"values", options->values, &scene->subject, VALUES},
        {"versus", options->versus, &scene->versus, options->mask ? MASK : VALUES}};
    vh_image chosen;
    const vh_image *grid = &chosen;
    VH_TRY(choose_grid(context, image, options, &chosen));
    const bool chooses_volume = options->volume == VH_VIEW_AUTO;
    int64_t volumes;
    VH_TRY(count_volumes(context, sources, &volumes));
    if (options->volume >= volumes)
        return vh_fail(context, VH_ERROR_DATA,
                       "there is no volume %" PRId64 "; the image has %" PRId64 ", counted from 0",
                       options->volume, volumes);
    scene->frame = frame_of(grid);
    scene->names = options->mask ? options->mask->label_names : NULL;
    scene->silhouette = picture->silhouette;
    scene->as_masks = picture->as_masks;
    scene->volume = chooses_volume ? 0 : options->volume;
    VH_TRY(take_volumes(context, grid, sources, scene->volume));

    if (options->versus) {
        scene->marks = options->mask ? VH_MARKS_AGREEMENT : VH_MARKS_DIFFERENCES;
        VH_TRY(find_differences(context, grid, sources,
                                chooses_volume ? volumes - 1 : scene->volume, scene));
    }
    if (!options->versus || scene->identical) {
        scene->marks = options->mask ? VH_MARKS_LABELS : VH_MARKS_NONE;
        scene->second_row = options->values && options->values != image;
    }
    if (options->mask)
        VH_TRY(vh_check_shown_mask(context, "mask", scene->subject));
    if (options->mask && options->versus)
        VH_TRY(vh_check_shown_mask(context, "versus", scene->versus));
    if (chooses_volume && volumes > 1)
        vh_note(context,
                "the picture shows volume %" PRId64 " of 0 to %" PRId64
                "; --volume chooses another",
                scene->volume, volumes - 1);
    return VH_OK;
}

void vh_scene_close(vh_scene *scene) {
    vh_image_free(scene->image);
    vh_image_free(scene->subject);
    vh_image_free(scene->versus);
}
