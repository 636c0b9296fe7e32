/* Writes a picture for people to look at. Unlike an image, it is always one colour PNG. */
#include "io/output/outputs.h"
#include "io/png/codec.h"
#include "io/png/format.h"
#include "util/names.h"

#include <string.h>

vh_status vh_check_picture(vh_context *context, const char *path) {
    if (!path)
        return vh_fail(context, VH_ERROR_ARGUMENT, "the picture's path must not be NULL");
    if (!vh_name_ends(path, VH_PNG_ENDING))
        return vh_fail(context, VH_ERROR_ARGUMENT, "%s: a picture is a PNG; end its name with .png",
                       path);
    if (strstr(path, VH_SLICE_FIELD))
        return vh_fail(context, VH_ERROR_ARGUMENT,
                       "%s: a picture is one file; take {k} out of its name", path);
    return vh_check_output(context, path, NULL);
}

vh_status vh_outputs_add_picture(vh_context *context, vh_outputs *outputs, int width, int height,
                                 const void *pixels, const char *path) {
    vh_png png = {.width = width, .height = height, .bits = 8, .progress = context};
    VH_TRY(vh_outputs_open(context, outputs, path, NULL, 0, &png.file));
    vh_png_encode(&png, VH_PNG_RGB, VH_UINT8, pixels);
    return vh_png_status(context, &png, path);
}
