/* voxhalo view */
#include "../inputs.h"
#include "../json.h"
#include "../picture.h"
#include "../work.h"

#include <string.h>

enum { IMAGE, MASK, FILES };

static void describe(const vh_context *context, const arguments *args) {
    if (isnan(vh_context_result(context, "i")))
        print_text("view: projected, window ");
    else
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
    picture.project = args->given[OPTION_PROJECT] != NULL;
    if (args->at_count) {
        TRY(check_at(context, args, files[IMAGE].image));
        memcpy(picture.at, args->at, sizeof picture.at);
    }
    TRY(checked_on(context, vh_view(context, files[IMAGE].image, &picture, args->output), files,
                   FILES));
    describe(context, args);
    return STATUS_DONE;
}

static exit_status perform_view(vh_context *context, const arguments *args) {
    if (!args->output)
        return FAIL(STATUS_USAGE, "view needs a picture to write, like -o view.png");
    if (args->given[OPTION_PROJECT] && args->at_count)
        return FAIL(STATUS_USAGE,
                    "a projection shows all slices, so give --project or --at, not both");
    TRY(check_picture(context, args, args->output, NULL));
    TRY(configure(context, args));
    input_file files[FILES] = {
        [IMAGE] = {.path = args->operand}, [MASK] = {.path = args->mask, .labels = true}};
    const exit_status status = read_and_draw(context, args, files);
    free_inputs(files, FILES);
    return status;
}

const command view_command = {
    .name = "view",
    .usage = "IMAGE [--mask FILE] -o PNG",
    .summary = "Draw slices or projections of an image, with the outline of a mask",
    .details =
        "Draws an axial, a coronal and a sagittal slice in true proportions. The patient's right "
        "is on the left, which is the radiological convention. The slices cross at a voxel where "
        "they show much of the mask, or at the centre of the image if there is no mask. A strip of "
        "small slices through the whole volume shows what the mask misses. A 2D image "
        "gives one slice. --project draws the greatest value along each of the three axes instead. "
        "The command prints the voxel and the window that it used.",
    .examples = {"chest.nii.gz --mask truth.nii.gz -o lungs.png",
                 "chest.nii.gz --at 38,64,64 --window lung -o left.png",
                 "chest.nii.gz --project --window bone -o ribs.png"},
    .operand = "IMAGE",
    .options = OPTION_BIT(OPTION_OUTPUT) | OPTION_BIT(OPTION_MASK) | OPTION_BIT(OPTION_WINDOW) |
               OPTION_BIT(OPTION_AT) | OPTION_BIT(OPTION_PROJECT) | READING_OPTIONS,
    .perform = perform_view,
};
