/* Reads what may differ between the frames of a file: position, rescale, echo and kind. */
#include "io/dicom/attributes.h"
#include "io/dicom/file.h"
#include "util/elementary.h"

#include <math.h>
#include <string.h>

/* In millimetres, and for slopes. Only damage gives more, and within these nothing overflows. */
static const double farthest = 1e7, finest = 1e-7, steepest = 1e25;

/* MR images of these kinds may share a series and their positions. The first four are in the order
 * of GE's numbers. */
static const struct {
    const char *name, *values;
} kinds[] = {{"", ""},
             {"phase", "P\\PHASE"},
             {"real", "R\\REAL"},
             {"imaginary", "I\\IMAGINARY"},
             {"field map", "FIELD_MAP\\B0"},
             {"water", "W\\WATER"},
             {"fat", "F\\FAT"},
             {"in phase", "IP\\IN_PHASE"},
             {"opposed phase", "OP\\OPP_PHASE\\OUT_PHASE\\OUT_OF_PHASE"},
             {"ADC", "ADC"}};
enum { GE_KINDS = 4 };

const char *vh_dicom_kind_name(int kind) {
    return kinds[kind].name;
}

static int kind_named(const char *text) {
    int kind = VH_COUNT(kinds) - 1;
    while (kind > 0 && !vh_dicom_has_value(text, kinds[kind].values))
        kind--;
    return kind;
}

/* An implicit file gives this private number as its two bytes. */
static int kind_by_ge(vh_dicom_item *data) {
    char text[VH_DICOM_TEXT_SIZE];
    if (strcmp(vh_dicom_code(data, VH_TAG_GE_PARAMETERS_CREATOR, text), "GEMS_PARM_01") != 0)
        return 0;
    vh_dicom_text(data, VH_TAG_GE_COMPLEX_COMPONENT, text, sizeof text);
    const int number = text[0] >= '0' ? text[0] - '0' : text[0];
    return number > 0 && number < GE_KINDS ? number : 0;
}

static void read_contrast(const vh_dicom_scope *scope, const char *type, vh_dicom_frame *frame) {
    char text[VH_DICOM_TEXT_SIZE];
    vh_dicom_item *group = vh_dicom_group(scope, VH_TAG_MR_FRAME_TYPE_GROUP);
    frame->kind = kind_named(type);
    if (frame->kind == 0)
        frame->kind = kind_named(vh_dicom_code(group, VH_TAG_COMPLEX_COMPONENT, text));
    if (frame->kind == 0)
        frame->kind = kind_by_ge(scope->data);
    const double echo_ms =
        vh_dicom_number(vh_dicom_group(scope, VH_TAG_ECHO_GROUP), VH_TAG_EFFECTIVE_ECHO_TIME,
                        vh_dicom_number(scope->data, VH_TAG_ECHO_TIME, 0));
    frame->echo_ms = echo_ms > 0 && echo_ms < farthest ? round(echo_ms * 100) / 100 : 0;
    frame->echo_number = vh_dicom_integer(scope->data, VH_TAG_ECHO_NUMBER, 0);
}

static vh_dicom_role find_role(vh_dicom_item *data, const char *type, bool is_placed) {
    static const char secondary_capture[] = "1.2.840.10008.5.1.4.1.1.7";
    char uid[VH_DICOM_TEXT_SIZE];
    if (vh_dicom_has_value(type, "LOCALIZER\\SCOUT\\TOPOGRAM"))
        return VH_DICOM_LOCALIZER;
    const bool is_capture = strncmp(vh_dicom_code(data, VH_TAG_SOP_CLASS, uid), secondary_capture,
                                    strlen(secondary_capture)) == 0 ||
                            vh_dicom_has_value(type, "SCREEN SAVE\\CT_SOM5 PROT\\DOSE_INFO") ||
                            (!is_placed && vh_dicom_has_value(type, "SECONDARY"));
    return is_capture ? VH_DICOM_CAPTURE : VH_DICOM_SCAN;
}

static void read_type(const vh_dicom_scope *scope, vh_dicom_frame *frame) {
    const bool is_mr = strcmp(frame->file->modality, "MR") == 0;
    char type[VH_DICOM_TEXT_SIZE];
    vh_dicom_item *group =
        vh_dicom_group(scope, is_mr ? VH_TAG_MR_FRAME_TYPE_GROUP : VH_TAG_CT_FRAME_TYPE_GROUP);
    if (!*vh_dicom_code(group, VH_TAG_FRAME_TYPE, type))
        vh_dicom_code(scope->data, VH_TAG_IMAGE_TYPE, type);
    frame->role = find_role(scope->data, type, frame->is_placed);
    if (is_mr)
        read_contrast(scope, type, frame);
}

static double length_or_zero(double length) {
    return length > finest && length < farthest ? length : 0;
}

/* Pixel Spacing gives the distance between rows first. */
static void read_spacing(const vh_dicom_scope *scope, vh_dicom_frame *frame) {
    vh_dicom_item *measures = vh_dicom_group(scope, VH_TAG_PIXEL_MEASURES_GROUP);
    double spacing[2];
    if (vh_dicom_numbers(measures, VH_TAG_PIXEL_SPACING, 2, spacing) &&
        length_or_zero(spacing[0]) > 0 && length_or_zero(spacing[1]) > 0) {
        frame->spacing[0] = spacing[1];
        frame->spacing[1] = spacing[0];
    }
    /* Frames without positions lie the stated distance apart. Their thickness does not tell it. */
    const bool is_stack = !frame->is_placed && frame->file->frame_count > 1;
    frame->thickness = length_or_zero(fabs(
        vh_dicom_number(measures, is_stack ? VH_TAG_SLICE_SPACING : VH_TAG_SLICE_THICKNESS, 0)));
}

static bool read_axes(vh_dicom_item *group, double axes[2][3]) {
    double cosines[6];
    if (!vh_dicom_numbers(group, VH_TAG_ORIENTATION, 6, cosines))
        return false;
    for (size_t axis = 0; axis < 2; axis++) {
        const double *from = cosines + 3 * axis;
        const double length = vh_norm(from[0], from[1], from[2]);
        if (!(fabs(length - 1) < 0.1))
            return false;
        for (int row = 0; row < 3; row++)
            axes[axis][row] = from[row] / length;
    }
    return fabs(vh_dot(axes[0], axes[1])) < 0.9;
}

/* The one position of a classic multi-frame file does not say where its later frames lie. */
static void read_place(const vh_dicom_scope *scope, vh_dicom_frame *frame) {
    vh_dicom_item *group = vh_dicom_group(scope, VH_TAG_POSITION_GROUP);
    double *position = frame->position;
    frame->is_placed = (group != scope->data || frame->file->frame_count == 1) &&
                       vh_dicom_numbers(group, VH_TAG_POSITION, 3, position) &&
                       vh_norm(position[0], position[1], position[2]) < farthest &&
                       read_axes(vh_dicom_group(scope, VH_TAG_ORIENTATION_GROUP), frame->axes);
    if (!frame->is_placed) {
        memset(frame->position, 0, sizeof frame->position);
        memset(frame->axes, 0, sizeof frame->axes);
    }
}

static void read_rescale(const vh_dicom_scope *scope, vh_dicom_file *file, vh_dicom_frame *frame) {
    vh_dicom_item *group = vh_dicom_group(scope, VH_TAG_RESCALE_GROUP);
    frame->slope = file->has_lookup_table ? 1 : vh_dicom_number(group, VH_TAG_RESCALE_SLOPE, 1);
    frame->intercept =
        file->has_lookup_table ? 0 : vh_dicom_number(group, VH_TAG_RESCALE_INTERCEPT, 0);
    if (!(fabs(frame->slope) < steepest && fabs(frame->intercept) < steepest))
        vh_dicom_mark_damaged(file, "has a Rescale Slope or Intercept that is no usable number");
}

void vh_dicom_read_frames(const vh_dicom_header *header, vh_dicom_file *file) {
    vh_dicom_item *data = header->data;
    vh_dicom_scope scope = {.shared = vh_dicom_next_item(data, VH_TAG_SHARED_GROUPS, NULL),
                            .data = data};
    const int64_t first = vh_dicom_integer(data, VH_TAG_CONCATENATION_OFFSET, 0);
    const int32_t temporal_position = vh_dicom_integer(data, VH_TAG_TEMPORAL_POSITION, 0);
    for (int64_t at = 0; at < file->frame_count; at++) {
        const bool had_groups = scope.own;
        if (at == 0 || had_groups)
            scope.own = vh_dicom_next_item(data, VH_TAG_PER_FRAME_GROUPS, scope.own);
        if (had_groups && !scope.own)
            vh_dicom_mark_damaged(file, "describes fewer frames than it has");
        vh_dicom_frame *frame = &file->frames[at];
        frame->file = file;
        frame->number = first + at;
        frame->temporal_position =
            vh_dicom_integer(vh_dicom_group(&scope, VH_TAG_FRAME_CONTENT_GROUP),
                             VH_TAG_TEMPORAL_INDEX, temporal_position);
        read_place(&scope, frame);
        read_spacing(&scope, frame);
        read_type(&scope, frame);
        read_rescale(&scope, file, frame);
    }
}
