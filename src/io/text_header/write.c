#include "io/text_header/write.h"

#include "core/geometry.h"
#include "core/unrounded.h"
#include "io/nifti/geometry.h"
#include "io/text_header/text.h"
#include "util/names.h"
#include "util/text.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* A reader takes the third axis of a 2D image as 1 mm along z, from 0. */
static bool is_2d(const vh_image *grid) {
    const vh_geometry *geometry = &grid->geometry;
    const double(*a)[4] = geometry->affine;
    if (grid->size[2] > 1 || (geometry->has_header && vh_nifti_header_for(grid).dim[0] > 2))
        return false;
    return geometry->placed ? a[0][2] == 0 && a[1][2] == 0 && a[2][0] == 0 && a[2][1] == 0 &&
                                  a[2][2] == 1 && a[2][3] == 0
                            : geometry->spacing[2] == 1;
}

static unsigned content_mark(const vh_image *grid) {
    if (grid->content == VH_CONTENT_VALUES)
        return 0;
    return grid->content == VH_CONTENT_MASK ? VH_MARK_MASK : VH_MARK_LABELS;
}

vh_description vh_describe(const vh_image *grid) {
    const vh_geometry *geometry = &grid->geometry;
    vh_description image = {
        .type = vh_datatype_of(vh_image_lost_digits(grid) ? DT_FLOAT64 : vh_nifti_code(grid->type)),
        .space_rank = grid->size[3] == 1 && is_2d(grid) ? 2 : 3,
        .is_placed = geometry->placed,
        .has_spacing = geometry->placed,
        .marks = content_mark(grid)};
    memcpy(image.size, grid->size, sizeof image.size);
    for (int axis = 0; axis < 3; axis++) {
        for (int row = 0; row < 3; row++) {
            image.steps[axis][row] = (row < 2 ? -1 : 1) * geometry->affine[row][axis];
            image.origin[row] = (row < 2 ? -1 : 1) * geometry->affine[row][3];
        }
        image.spacing[axis] =
            geometry->placed ? vh_column_length(geometry, axis) : geometry->spacing[axis];
        image.has_spacing |= geometry->spacing_state[axis] != VH_SPACING_DEFAULT;
        /* A registration scales the patient, and these formats cannot hold the true spacing too. */
        if (vh_spacing_is_unreliable(geometry, axis) ||
            !vh_is_same_scale(image.spacing[axis], geometry->spacing[axis]))
            image.marks |= VH_MARK_NO_SPACING << axis;
    }
    if (!geometry->placed && image.has_spacing)
        image.marks |= VH_MARK_NO_POSITION;
    if (geometry->placed && geometry->orientation_assumed)
        image.marks |= VH_MARK_NO_ORIENTATION;
    return image;
}

void vh_print_sizes(vh_printer *out, const vh_description *image) {
    for (int axis = 0; axis < image->space_rank + (image->size[3] > 1); axis++)
        vh_print(out, " %" PRId64, image->size[axis]);
}

/* Readers drop spaces and signs from the start of a value, and take LIST for a keyword. */
void vh_print_data_name(vh_printer *out, const char *data) {
    const char *name = vh_base_name(data);
    const bool is_plain =
        name[0] > ' ' && name[0] < 0x7f && !strchr(":=", name[0]) && !vh_starts_with(name, "LIST");
    vh_print(out, "%s%s\n", is_plain ? "" : "./", name);
}

static vh_status open_files(vh_context *context, vh_outputs *outputs,
                            const vh_header_output *output, int64_t bytes, vh_writer *voxels) {
    const vh_bytes header = {output->header.text, (int64_t)output->header.size};
    if (output->header.lacks_memory)
        return vh_fail_memory(context);
    if (header.size > VH_MAX_HEADER_BYTES)
        return vh_fail(context, VH_ERROR_DATA,
                       "%s: the label names would take the header over %d MiB; write NIfTI",
                       output->path, VH_MAX_HEADER_BYTES >> 20);
    if (!output->data)
        return vh_writer_open_packed(context, outputs, output->path, header, output->size_at,
                                     output->wrapper, bytes, voxels);
    /* The header is renamed last, so that a reader who sees it finds the voxels too. */
    VH_TRY(vh_writer_open(context, outputs, output->data, (vh_bytes){NULL, 0}, bytes, voxels));
    vh_writer header_file = {0};
    const vh_status status =
        vh_writer_open(context, outputs, output->path, header, 0, &header_file);
    vh_writer_free(&header_file);
    return status;
}

vh_status vh_begin_with_header(vh_context *context, vh_outputs *outputs, vh_header_output *output,
                               const vh_description *image, vh_writer *voxels) {
    const int64_t *size = image->size;
    const vh_status status =
        open_files(context, outputs, output,
                   size[0] * size[1] * size[2] * size[3] * image->type->bytes, voxels);
    free(output->header.text);
    return status;
}
