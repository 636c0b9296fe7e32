/* The steps that name, recall and write images. src/chain carries them out by their kind. */
#include "engine/step.h"
#include "io/files.h"

const vh_step vh_step_as = {
    .info = {.name = "as",
             .operand = "NAME",
             .summary = "Name the current image",
             .details = "Later steps can return to it with `use NAME`, or take it as an image "
                        "argument, written @NAME. Giving a name again replaces it.",
             .example = "threshold --lower -500 as body use input threshold --lower 0 --within "
                        "@body",
             .kind = VH_STEP_NAME}};

const vh_step vh_step_use = {
    .info = {.name = "use",
             .operand = "NAME",
             .summary = "Go back to a named image",
             .details = "The image named by an earlier `as` becomes the current one. `input` is "
                        "always the chain's input.",
             .example = "median save smooth.nii.gz use input threshold --method otsu",
             .kind = VH_STEP_RECALL}};

typedef struct load_options {
    size_t struct_size;
    const vh_image *file;
} load_options;

static const vh_option load_operand[] = {{{.name = "file",
                                           .kind = VH_OPTION_IMAGE,
                                           .placeholder = "FILE",
                                           .required = true,
                                           .role = VH_ROLE_OWN_GRID},
                                          .offset = offsetof(load_options, file),
                                          .is_operand = true}};

const vh_step vh_step_load = {
    .info = {.name = "load",
             .operand = "FILE",
             .summary = "Make a file the current image",
             .details = "The file is read on its own grid, and the chain goes on with it. Name the "
                        "image that it replaces with `as` if you still need it. --volume also "
                        "applies to a 4D file here, but --spacing and --orientation do not.",
             .example = "as scan load mask.nii.gz stats --image @scan",
             .kind = VH_STEP_RECALL},
    VH_STEP_OPTIONS(load_operand)};

static vh_status save(vh_context *context, const vh_writing *writing) {
    return vh_outputs_add(context, writing->outputs, writing->image, writing->path);
}

const vh_step vh_step_save = {
    .info = {.name = "save",
             .operand = "FILE",
             .summary = "Write the current image and continue",
             .details = "The file's extension gives the format. Saved files appear together when "
                        "the whole chain has succeeded; until then, a later image argument with "
                        "the same name means the image that is being saved.",
             .example =
                 "gaussian --sigma 2 save blurred.nii.gz threshold --method otsu save mask.nii.gz",
             .kind = VH_STEP_WRITE},
    .stores_image = true,
    .write = save};

const vh_step vh_step_recipe = {
    .info = {.name = "recipe",
             .operand = "NAME|FILE",
             .summary = "Apply the steps of a text file, or of a built-in recipe for CT",
             .details = "The steps join the chain as if they were typed in its place. In the file, "
                        "# starts a comment, and a path with spaces goes in quotes. The built-in "
                        "recipes body, bone, lungs, any-lung and lung-sides turn a CT in "
                        "Hounsfield units into a mask or labels; `voxhalo help bone > my_bone.txt` "
                        "makes a copy to edit. A built-in name takes precedence over "
                        "a file, so write ./lungs for a file of that name.",
             .example = "recipe lungs",
             .kind = VH_STEP_RECIPE}};
