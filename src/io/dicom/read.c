/* Makes an image of the chosen stack. */
#include "io/dicom/read.h"

#include "core/voxel.h"
#include "io/dicom/listing.h"
#include "io/dicom/values.h"
#include "io/nifti/geometry.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* In Hounsfield units. Between the first two, a declared padding value is also one of tissue, and
 * so was declared by mistake. Padding above them would pass for bone, and gets the third. */
enum { DARK_PADDING = -900, BRIGHT_PADDING = 2000, USUAL_PADDING = -2048 };

/* DICOM's axes are LPS. A single slice gets its thickness along the normal. */
static vh_status place(vh_context *context, const vh_dicom_stack *stack, vh_image *image) {
    const vh_dicom_frame *frame = stack->frames[0];
    const double spacing[3] = {frame->spacing[0], frame->spacing[1], vh_dicom_slice_spacing(stack)};
    if (!frame->is_placed || spacing[0] == 0)
        return vh_nifti_state_spacing(context, image, spacing);
    double affine[3][4];
    for (int row = 0; row < 3; row++) {
        affine[row][0] = frame->axes[0][row] * spacing[0];
        affine[row][1] = frame->axes[1][row] * spacing[1];
        affine[row][2] = image->size[2] == 1
                             ? stack->normal[row] * (spacing[2] > 0 ? spacing[2] : 1)
                             : stack->step[row] *
                                   ((double)(stack->positions - 1) / (double)(image->size[2] - 1));
        affine[row][3] = frame->position[row];
        for (int column = 0; column < 4 && row < 2; column++)
            affine[row][column] = 0 - affine[row][column]; /* never -0 */
    }
    return vh_nifti_state_affine(context, image, (const double *)affine);
}

static double declared_padding(const vh_dicom_frame *frame) {
    return strcmp(frame->file->modality, "CT") == 0
               ? frame->file->padding * frame->slope + frame->intercept
               : NAN;
}

static void describe_source(const vh_dicom_stack *stack, vh_image *image) {
    const vh_dicom_frame *frame = stack->frames[0];
    const vh_dicom_file *file = frame->file;
    const char *codec = vh_dicom_codec_name(file->pixels.codec);
    const bool is_scaled = frame->slope != 1 || frame->intercept != 0 || file->has_lookup_table;
    snprintf(image->format, sizeof image->format, "DICOM%s%s%s%s, %s%s", *file->modality ? " " : "",
             file->modality, *codec ? ", " : "", codec,
             vh_datatype_storing(file->pixels.type)->name, is_scaled ? ", scaled" : "");
    image->geometry.is_inverted = file->is_inverted;
    const double padding = declared_padding(frame);
    if (padding <= DARK_PADDING && padding >= INT16_MIN && padding == trunc(padding))
        vh_nifti_state_padding(image, (int16_t)padding);
}

static vh_status make_grid(vh_reading *reading, const vh_dicom_stack *stack) {
    const vh_dicom_pixels *pixels = &stack->frames[0]->file->pixels;
    const bool is_even = stack->is_even;
    int64_t size[4] = {pixels->columns, pixels->rows, stack->positions,
                       stack->repeats * pixels->channels};
    VH_TRY(vh_check_volume(reading, size[3]));
    if (reading->options.volume != VH_ALL_VOLUMES)
        size[3] = 1;
    if (!is_even)
        VH_TRY(vh_dicom_count_even_slices(reading, stack, &size[2]));
    VH_TRY(vh_image_create_grid(reading->context,
                                is_even ? vh_dicom_likely_type(stack) : VH_FLOAT32, 4, size,
                                &reading->image));
    VH_TRY(place(reading->context, stack, reading->image));
    describe_source(stack, reading->image);
    return VH_OK;
}

static void note_choices(const vh_reading *reading, const vh_dicom_stacks *stacks,
                         const vh_dicom_stack *stack) {
    vh_context *context = reading->context;
    const char *path = reading->path;
    int64_t passed_over = 0;
    for (size_t at = stacks->listed; at < stacks->count; at++)
        passed_over += stacks->all[at].frame_count;
    if (passed_over > 0 && reading->options.series == 0)
        vh_note(context, "%s: passed over %" PRId64 " localizer%s or other image%s of no scan",
                path, passed_over, passed_over > 1 ? "s" : "", passed_over > 1 ? "s" : "");
    if (stack->flaw == VH_DICOM_OVERLAP)
        vh_note(context, "%s: took the first image at each position, and left out %" PRId64, path,
                stack->frame_count - stack->positions);
    if (!stack->is_even)
        vh_note(context, "%s: interpolated %" PRId64 " slices, %.4g mm apart, from %" PRId64, path,
                reading->image->size[2], reading->image->geometry.spacing[2], stack->positions);
    if (stack->frames[0]->file->pixels.channels > 1)
        vh_note(context, "%s: red, green and blue are volumes of their own", path);
}

static void darken_padding(const vh_reading *reading, double padding, vh_image *image) {
    double corner;
    if (!(padding >= BRIGHT_PADDING) || (image->type != VH_INT16 && image->type != VH_FLOAT32) ||
        vh_image_value(reading->context, image, (int64_t[4]){0}, &corner) != VH_OK ||
        corner != padding)
        return;
    const int64_t count = vh_image_voxel_count(image);
    VH_FOR_TYPE(image->type, T, {
        for (T *at = image->data, *end = at + count; at < end; at++)
            *at = (double)*at == padding ? (T)USUAL_PADDING : *at;
    });
    vh_note(reading->context, "%s: the padding value %g would pass for bone, so it is read as %d",
            reading->path, padding, USUAL_PADDING);
}

/* `image` has a slice for each position. */
static vh_status read_slices(const vh_reading *reading, const vh_dicom_stack *stack,
                             vh_image *image) {
    vh_dicom_slice *slices = calloc(image->size[2] * image->size[3], sizeof *slices),
                   *next = slices;
    if (!slices)
        return vh_fail_memory(reading->context);
    const int channels = stack->frames[0]->file->pixels.channels;
    const int64_t first = vh_max(0, reading->options.volume);
    for (int64_t at = 0; at < stack->frame_count; at = vh_dicom_next_position(stack, at), next++)
        for (int64_t volume = first; volume < first + image->size[3]; volume++)
            next[(volume - first) * image->size[2]] =
                (vh_dicom_slice){.frame = stack->frames[at + volume / channels],
                                 .channel = (int)(volume % channels)};
    const vh_status status = vh_dicom_read_values(reading, stack, slices, image);
    free(slices);
    if (status == VH_OK)
        darken_padding(reading, declared_padding(stack->frames[0]), image);
    return status;
}

static vh_status read_voxels(const vh_reading *reading, const vh_dicom_stack *stack) {
    vh_image *image = reading->image, *uneven;
    if (stack->is_even)
        return read_slices(reading, stack, image);
    const int64_t size[4] = {image->size[0], image->size[1], stack->positions, image->size[3]};
    VH_TRY(vh_image_create_grid(reading->context, VH_INT16, 4, size, &uneven));
    vh_status status = read_slices(reading, stack, uneven);
    if (status == VH_OK)
        status = vh_dicom_interpolate(reading, stack, uneven, image);
    vh_image_free(uneven);
    return status;
}

vh_status vh_dicom_read_stack(vh_reading *reading, const vh_dicom_stacks *stacks) {
    const vh_dicom_stack *stack;
    VH_TRY(vh_dicom_choose_stack(reading, stacks, &stack));
    VH_TRY(make_grid(reading, stack));
    note_choices(reading, stacks, stack);
    return reading->grid_only ? VH_OK : read_voxels(reading, stack);
}
