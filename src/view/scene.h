/* What a picture is made of: one volume of each image, on the host and on one grid. */
#ifndef VH_VIEW_SCENE_H
#define VH_VIEW_SCENE_H

#include "core/image.h"
#include "kernels/backend.h"
#include "view/view.h"

/* The grid as pictures run: towards the patient's left, posterior and inferior, or else as stored.
 * Every choice is made on these axes, so that none depends on the storage order. */
typedef struct vh_frame {
    bool placed, oblique;
    int axis[3]; /* which of i, j and k */
    bool backwards[3];
    int64_t size[3];
    double spacing[3];
    double cosine[3]; /* of the angle between the other two axes; 0 unless the grid is sheared */
    int64_t origin, stride[3]; /* in voxels */
} vh_frame;

/* What a voxel's mark means. 0 is always "nothing to show". */
typedef enum vh_marks {
    VH_MARKS_NONE,
    VH_MARKS_LABELS,
    VH_MARKS_AGREEMENT,  /* a vh_agreement */
    VH_MARKS_DIFFERENCES /* how far two values lie apart; infinite if only one is finite */
} vh_marks;

typedef enum vh_agreement { VH_IN_BOTH = 1, VH_RELABELLED, VH_ONLY_B, VH_ONLY_A } vh_agreement;

typedef struct vh_scene {
    vh_image *image;   /* NULL for black */
    vh_image *subject; /* the mask or values, or NULL */
    vh_image *versus;
    const vh_label_names *names; /* of the mask's labels */
    vh_frame frame;
    int64_t volume;
    vh_marks marks;
    bool silhouette, as_masks; /* as in vh_picture */
    bool identical;            /* two were compared, and the scene shows the first alone */
    bool second_row;           /* the subject has a row of its own */
    double largest_difference; /* of the finite ones */
} vh_scene;

typedef struct vh_grey_window {
    double lower, upper;
} vh_grey_window;

/* `scene` starts as {0}, and is closed after a failure too. */
vh_status vh_scene_open(vh_context *context, const vh_picture *picture, vh_scene *scene);
void vh_scene_close(vh_scene *scene);

static inline double vh_voxel_at(const vh_image *image, int64_t offset) {
    return vh_value_at(&(vh_volume){.data = image->data, .type = image->type}, offset);
}

/* The values of a second row are marked 1 unless they are 0 or NaN. */
double vh_mark_at(const vh_scene *scene, int64_t offset);

/* A visitor gets marks in runs along i. `start` is the stored index of a run's first voxel. */
typedef struct vh_visitor {
    void (*visit)(void *user, const int64_t start[3], int count, const double *marks);
    bool (*skips)(void *user, const int64_t start[3]); /* optional */
    void *user;
} vh_visitor;

/* Visits all marks, but may leave out those that are 0. */
vh_status vh_visit_marks(vh_context *context, const vh_scene *scene, vh_visitor visitor);

/* Refuses a scan or a probability map as a mask, since nearly all of it would be outlined. `mask`
 * is one volume on the host. */
vh_status vh_check_shown_mask(vh_context *context, const char *name, const vh_image *mask);

/* The windows of the image and of a second row. The first is kept unless it is NaN. */
vh_status vh_choose_windows(vh_context *context, const vh_scene *scene, vh_grey_window windows[2]);

/* The frame's axis along which the image is one slice thick, trying k first; or -1. */
int vh_flat_axis(const vh_frame *frame);

/* The frame's axes that run to the right and downwards in a view through the third. */
static inline int vh_axis_across(int through) {
    return through == 0 ? 1 : 0;
}

static inline int vh_axis_down(int through) {
    return through == 2 ? 1 : 2;
}

/* Between an index along one of the frame's axes and the stored one, either way. */
static inline int64_t vh_frame_turn(const vh_frame *frame, int axis, int64_t index) {
    return frame->backwards[axis] ? frame->size[axis] - 1 - index : index;
}

static inline int64_t vh_frame_offset(const vh_frame *frame, const int64_t place[3]) {
    return frame->origin + place[0] * frame->stride[0] + place[1] * frame->stride[1] +
           place[2] * frame->stride[2];
}

#endif
