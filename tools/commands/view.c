/* voxhalo view */
#include "../inputs.h"
#include "../json.h"
#include "../picture.h"
#include "../work.h"

#include <string.h>

enum { IMAGE, MASK, FILES };

static void describe(const vh_context *context, const arguments *args) {
    print_text("view: at %.0f,%.0f,%.0f, window ", vh_context_result(context, "i"),
               vh_context_result(context, "j"), vh_context_result(context, "k"));
    print_number(vh_context_result(context, "lower"));
    print_text(",");
    print_number(vh_context_result(context, "upper"));
    print_text("\n");
    add_json(
        json_pack("{so so}", "input", text_json(args->operand), "mask", text_json(args->mask)));
    add_json(picture_json(context, args, args->output));
}

static exit_status read_and_draw(vh_context *context, const arguments *args, input_file *files) {
    TRY(read_inputs(context, args, files, FILES));
    vh_view_options picture = picture_options(args);
    picture.mask = files[MASK].image;
    if (args->at_count) {
        TRY(check_at(context, args, files[IMAGE].image));
        memcpy(picture.at, args->at, sizeof picture.at);
    }
    TRY(checked_on(context, vh_view(context, files[IMAGE].image, &picture, args->output), files,
                   FILES));
    describe(context, args);
    return STATUS_DONE;
}

exit_status perform_view(vh_context *context, const arguments *args) {
    if (!args->output)
        return FAIL(STATUS_USAGE, "view needs a picture to write, like -o view.png");
    TRY(check_picture(context, args, args->output, NULL));
    TRY(configure(context, args));
    input_file files[FILES] = {
        [IMAGE] = {.path = args->operand}, [MASK] = {.path = args->mask, .labels = true}};
    const exit_status status = read_and_draw(context, args, files);
    free_inputs(files, FILES);
    return status;
}
