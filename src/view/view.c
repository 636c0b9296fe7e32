#include "view/view.h"

#include "core/memory.h"
#include "view/layout.h"
#include "view/place.h"

#include <inttypes.h>

_Static_assert(sizeof(vh_rgb) == 3, "a canvas is written as packed RGB");

static bool chooses_place(const int64_t at[3]) {
    return at[0] == VH_VIEW_AUTO && at[1] == VH_VIEW_AUTO && at[2] == VH_VIEW_AUTO;
}

vh_status vh_view_take_options(vh_context *context, const vh_view_options *given,
                               vh_view_options *options) {
    *options = (vh_view_options)VH_VIEW_OPTIONS;
    VH_TRY(vh_merge_options(context, given, options, sizeof *options));
    VH_TRY(vh_check_reserved(context, options->reserved));
    if (options->project && !chooses_place(options->at))
        return vh_fail(context, VH_ERROR_ARGUMENT,
                       "a projection shows all slices, so it takes no `at`");
    if (options->mask && options->values)
        return vh_fail(context, VH_ERROR_ARGUMENT, "a picture takes a mask or values, not both");
    if (options->versus && !options->mask && !options->values)
        return vh_fail(context, VH_ERROR_ARGUMENT, "`versus` needs a mask or values to compare");
    if (options->volume < VH_VIEW_AUTO)
        return vh_fail(context, VH_ERROR_ARGUMENT, "volumes count from 0, not %" PRId64,
                       options->volume);
    const bool automatic = isnan(options->lower) && isnan(options->upper);
    if (!automatic &&
        !(options->lower < options->upper && isfinite(options->upper - options->lower)))
        return vh_fail(context, VH_ERROR_ARGUMENT,
                       "a window needs a finite lower bound below its upper one, not %g and %g",
                       options->lower, options->upper);
    return VH_OK;
}

static vh_status find_place(vh_context *context, const vh_scene *scene, const vh_counts *counts,
                            const int64_t at[3], int64_t place[3]) {
    if (chooses_place(at))
        return vh_choose_place(context, scene, counts, place);
    const vh_frame *frame = &scene->frame;
    for (int axis = 0; axis < 3; axis++) {
        const int stored = frame->axis[axis];
        if (at[stored] < 0 || at[stored] >= frame->size[axis])
            return vh_fail(context, VH_ERROR_DATA,
                           "--at: %c %" PRId64 " is outside the image, where it is 0 to %" PRId64,
                           "ijk"[stored], at[stored], frame -> size[axis] - 1);
        place[axis] = vh_frame_turn(frame, axis, at[stored]);
    }
    return VH_OK;
}

static void report(vh_context *context, const vh_drawing *drawing) {
    static const char *const names[] = {"i", "j", "k"};
    const vh_frame *frame = &drawing->scene->frame;
    int64_t at[3] = {0};
    for (int axis = 0; axis < 3; axis++)
        at[frame->axis[axis]] = vh_frame_turn(frame, axis, drawing->place[axis]);
    for (int axis = 0; axis < 3 && !drawing->projections; axis++)
        vh_report_add(context, names[axis], (double)at[axis]);
    vh_report_add(context, "volume", (double)drawing->scene->volume);
    vh_report_add(context, "lower", drawing->windows[0].lower);
    vh_report_add(context, "upper", drawing->windows[0].upper);
}

static vh_status draw_and_add(vh_context *context, vh_outputs *outputs, const vh_scene *scene,
                              const vh_picture *picture, const char *path) {
    const vh_view_options *options = &picture->options;
    vh_title title;
    vh_make_title(picture, path, &title);
    vh_counts counts;
    VH_TRY(vh_count_marks(context, scene, &counts));
    vh_drawing drawing = {.scene = scene,
                          .counts = &counts,
                          .title = &title,
                          .windows = {{options->lower, options->upper}}};
    vh_projections projections;
    if (options->project && vh_flat_axis(&scene->frame) < 0) {
        VH_TRY(vh_project(context, scene, &counts, &projections));
        VH_TRY(vh_choose_projection_windows(context, scene, &projections, drawing.windows));
        drawing.projections = &projections;
    } else {
        VH_TRY(find_place(context, scene, &counts, options->at, drawing.place));
        VH_TRY(vh_choose_windows(context, scene, drawing.windows));
    }
    vh_canvas canvas;
    VH_TRY(vh_draw(context, &drawing, &canvas));
    report(context, &drawing);
    return vh_outputs_add_picture(context, outputs, canvas.width, canvas.height, canvas.pixels,
                                  path);
}

vh_status vh_view_add(vh_context *context, vh_outputs *outputs, const vh_picture *picture,
                      const char *path) {
    const double start = vh_now_ms();
    const vh_block *mark = context->scratch;
    vh_scene scene = {0};
    vh_status status = vh_scene_open(context, picture, &scene);
    if (status == VH_OK)
        status = draw_and_add(context, outputs, &scene, picture, path);
    vh_scene_close(&scene);
    vh_scratch_release(context, mark);
    context->report.compute_ms = vh_now_ms() - start - context->report.download_ms;
    return status;
}

vh_status vh_view(vh_context *context, const vh_image *image, const vh_view_options *options,
                  const char *path) {
    vh_picture picture = {.image = image};
    VH_TRY(vh_view_take_options(context, options, &picture.options));
    picture.input = image ? image : picture.options.mask;
    VH_TRY(vh_check_picture(context, path));
    VH_TRY(vh_report_begin(context, "view", 1));
    vh_outputs outputs = {0};
    vh_status status = vh_view_add(context, &outputs, &picture, path);
    if (status == VH_OK)
        status = vh_outputs_commit(context, &outputs);
    vh_outputs_discard(&outputs);
    return status;
}
