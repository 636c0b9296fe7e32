/* voxhalo view */
#include "inputs.h"
#include "json_values.h"
#include "picture.h"
#include "work.h"

#include <string.h>

enum { IMAGE, MASK, FILES };

static void describe(const vh_context *context, const arguments *typed) {
    say("view: at %.0f,%.0f,%.0f, window ", vh_context_result(context, "i"),
        vh_context_result(context, "j"), vh_context_result(context, "k"));
    say_number(vh_context_result(context, "lower"));
    say(",");
    say_number(vh_context_result(context, "upper"));
    say("\n");
    reply(json_pack("{so so}", "input", text_json(typed->operand), "mask", text_json(typed->mask)));
    reply(picture_json(context, typed, typed->output));
}

static exit_status read_and_draw(vh_context *context, const arguments *typed, input_file *files) {
    TRY(read_inputs(context, typed, files, FILES));
    vh_view_options picture = picture_options(typed);
    picture.mask = files[MASK].image;
    if (typed->at_count) {
        TRY(check_at(context, typed, files[IMAGE].image));
        memcpy(picture.at, typed->at, sizeof picture.at);
    }
    TRY(checked_on(context, vh_view(context, files[IMAGE].image, &picture, typed->output), files,
                   FILES));
    describe(context, typed);
    return STATUS_DONE;
}

exit_status perform_view(vh_context *context, const arguments *typed) {
    if (!typed->output)
        return FAIL(STATUS_USAGE, "view needs a picture to write, like -o view.png");
    TRY(check_picture(context, typed, typed->output, NULL));
    TRY(configure(context, typed));
    input_file files[FILES] = {
        [IMAGE] = {.path = typed->operand}, [MASK] = {.path = typed->mask, .labels = true}};
    const exit_status status = read_and_draw(context, typed, files);
    free_inputs(files, FILES);
    return status;
}
