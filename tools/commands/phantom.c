/* voxhalo phantom */
#include "../json.h"
#include "../work.h"
#include "chest.h"

#include <stdio.h>

enum { UNSIGNED_OFFSET = 1024 };

static int value_offset(const char *path) {
    const vh_format_info *format = vh_format_of_name(path);
    return format && format->is_unsigned ? UNSIGNED_OFFSET : 0;
}

/* One chain saves the phantom and its true mask, so that both files appear or neither does. */
static exit_status append_truth(vh_context *context, vh_chain *chain, const char *path,
                                int offset) {
    char lower[16];
    char upper[16];
    snprintf(lower, sizeof lower, "%d", CHEST_LUNG_HU + offset - CHEST_NOISE_BOUND);
    snprintf(upper, sizeof upper, "%d", CHEST_LUNG_HU + offset + CHEST_NOISE_BOUND);
    const char *const words[] = {"threshold", "--lower", lower, "--upper", upper, "save", path};
    return checked(context, vh_chain_append(context, chain, words, VH_COUNT(words)));
}

static exit_status paint(vh_context *context, const int64_t size[3], int offset, vh_image *image) {
    double affine[12];
    chest_affine(size, affine);
    TRY(checked(context, vh_image_set_affine(context, image, affine)));
    int16_t *voxels = vh_image_data(image);
    for (int64_t k = 0; k < size[2]; k++) {
        if (!show_progress(NULL, "phantom", (double)k / (double)size[2]))
            return checked(context, VH_ERROR_CANCELLED);
        paint_chest_slice(size, k, offset, offset ? 0 : INT16_MIN, voxels + k * size[1] * size[0]);
    }
    return STATUS_DONE;
}

static void describe(const arguments *args, const vh_image *image, int offset) {
    if (offset)
        note("a PNG holds no negative values, so %s has HU + %d, clamped at 0", args->output,
             offset);
    double spacing[3];
    vh_image_spacing(image, spacing);
    add_json(json_pack("{so so so so si}", "output", text_json(args->output), "truth",
                       text_json(args->truth), "size", indices_json(args->size), "spacing_mm",
                       numbers_json(spacing, 3), "value_offset", offset));
}

static exit_status write_phantom(vh_context *context, const arguments *args, vh_chain *chain) {
    const int offset = value_offset(args->output);
    TRY(append_save(context, chain, args->output));
    if (args->truth)
        TRY(append_truth(context, chain, args->truth, offset));
    TRY(configure(context, args));

    vh_image *image;
    TRY(checked(context,
                vh_image_create(context, VH_INT16, 3, args->size, VH_MEMORY_HOST, &image)));
    exit_status status = paint(context, args->size, offset, image);
    if (status == STATUS_DONE)
        status = checked(context, vh_chain_run(context, chain, image, NULL));
    if (status == STATUS_DONE)
        describe(args, image, offset);
    vh_image_free(image);
    return status;
}

static exit_status perform_phantom(vh_context *context, const arguments *args) {
    if (!args->output)
        return FAIL(STATUS_USAGE, "phantom needs a file to write, like -o chest.nii.gz");
    return with_chain(context, args, write_phantom);
}

const command phantom_command = {
    .name = "phantom",
    .usage = "[--size X,Y,Z] -o FILE [--truth FILE]",
    .summary = "Make a synthetic chest CT",
    .details = "Writes an int16 volume that is 350 mm wide. It contains air (-1000 HU), a body (40 "
               "HU) and two lungs (-800 HU). The noise has a standard deviation of 25 and is the "
               "same on every machine. The centres of the lungs are at RAS 70,0,0 and -70,0,0. A "
               "PNG file stores HU + 1024.",
    .examples = {"-o chest.nii.gz --truth truth.nii.gz", "--size 256,256 -o slice.png"},
    .options = OPTION_BIT(OPTION_OUTPUT) | OPTION_BIT(OPTION_TRUTH) | OPTION_BIT(OPTION_SIZE) |
               OPTION_BIT(OPTION_THREADS),
    .perform = perform_phantom,
};
