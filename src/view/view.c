#include "view/view.h"

#include "core/memory.h"
#include "view/scene.h"

#include <inttypes.h>

_Static_assert(sizeof(vh_rgb) == 3, "a canvas is written as packed RGB");

vh_status vh_view_take_options(vh_context *context, const vh_view_options *given,
                               vh_view_options *options) {
    *options = (vh_view_options)VH_VIEW_OPTIONS;
    VH_TRY(vh_merge_options(context, given, options, sizeof *options));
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

static vh_status find_place(vh_context *context, const vh_scene *scene, const int64_t at[3],
                            int64_t place[3]) {
    if (at[0] == VH_VIEW_AUTO && at[1] == VH_VIEW_AUTO && at[2] == VH_VIEW_AUTO)
        return vh_choose_place(context, scene, place);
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

static void report(vh_context *context, const vh_scene *scene, const int64_t place[3],
                   vh_grey_window window) {
    static const char *const names[] = {"i", "j", "k"};
    int64_t at[3] = {0};
    for (int axis = 0; axis < 3; axis++)
        at[scene->frame.axis[axis]] = vh_frame_turn(&scene->frame, axis, place[axis]);
    for (int axis = 0; axis < 3; axis++)
        vh_report_add(context, names[axis], (double)at[axis]);
    vh_report_add(context, "volume", (double)scene->volume);
    vh_report_add(context, "lower", window.lower);
    vh_report_add(context, "upper", window.upper);
}

static vh_status draw_and_add(vh_context *context, vh_outputs *outputs, const vh_scene *scene,
                              const vh_view_options *options, const char *path) {
    int64_t place[3];
    VH_TRY(find_place(context, scene, options->at, place));
    vh_grey_window windows[2] = {{options->lower, options->upper}};
    VH_TRY(vh_choose_windows(context, scene, windows));
    vh_canvas canvas;
    VH_TRY(vh_draw_scene(context, scene, place, windows, &canvas));
    report(context, scene, place, windows[0]);
    return vh_outputs_add_picture(context, outputs, canvas.width, canvas.height, canvas.pixels,
                                  path);
}

vh_status vh_view_add(vh_context *context, vh_outputs *outputs, const vh_image *image,
                      const vh_view_options *options, const char *path) {
    const double start = vh_now_ms();
    const vh_block *mark = context->scratch;
    vh_scene scene = {0};
    vh_status status = vh_scene_open(context, image, options, &scene);
    if (status == VH_OK)
        status = draw_and_add(context, outputs, &scene, options, path);
    vh_scene_close(&scene);
    vh_scratch_release(context, mark);
    context->report.compute_ms = vh_now_ms() - start - context->report.download_ms;
    return status;
}

vh_status vh_view(vh_context *context, const vh_image *image, const vh_view_options *options,
                  const char *path) {
    vh_view_options taken;
    VH_TRY(vh_view_take_options(context, options, &taken));
    VH_TRY(vh_check_picture(context, path));
    VH_TRY(vh_report_begin(context, "view", 1));
    vh_outputs outputs = {0};
    vh_status status = vh_view_add(context, &outputs, image, &taken, path);
    if (status == VH_OK)
        status = vh_outputs_commit(context, &outputs);
    vh_outputs_discard(&outputs);
    return status;
}
