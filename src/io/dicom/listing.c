#include "io/dicom/listing.h"

#include "util/elementary.h"
#include "util/names.h"

#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

/* A message has room for a path beside this much of a list. */
enum { SUMMARY_SIZE = 512, LIST_BYTES = 1000, MOST_GAPS_SHOWN = 8 };

VH_PRINTF(3) static void append(char *text, size_t size, const char *format, ...) {
    const size_t length = strlen(text);
    va_list values;
    va_start(values, format);
    vsnprintf(text + length, size - length, format, values);
    va_end(values);
}

const char *vh_dicom_searched_path(const char *path, char folder[PATH_MAX]) {
    struct stat facts;
    if (strcasecmp(vh_base_name(path), "DICOMDIR") != 0 || strlen(path) >= PATH_MAX ||
        stat(path, &facts) != 0 || S_ISDIR(facts.st_mode))
        return path;
    vh_folder_name(path, folder);
    return folder;
}

double vh_dicom_slice_spacing(const vh_dicom_stack *stack) {
    const double step = vh_norm(stack->step[0], stack->step[1], stack->step[2]);
    return step > 0 ? step : stack->frames[0]->thickness;
}

static const char *problem_of(const vh_dicom_stack *stack) {
    static const char *const flaws[] = {[VH_DICOM_SOUND] = NULL,
                                        [VH_DICOM_UNEVEN] = "uneven slices",
                                        [VH_DICOM_OVERLAP] = "overlapping slices",
                                        [VH_DICOM_RAGGED] = "incomplete volumes",
                                        [VH_DICOM_UNTIMED] = "volumes in no order",
                                        [VH_DICOM_SCATTERED] = "slices not in line",
                                        [VH_DICOM_UNORDERED] = "no positions"};
    if (stack->unreadable)
        return stack->unreadable->is_damaged ? "damaged" : "not supported";
    return flaws[stack->flaw];
}

/* Studies are told apart by a few digits of a checksum, since their dates may not be shown. */
static void summarise(const vh_series_info *info, const vh_dicom_file *file, bool names_study,
                      char text[SUMMARY_SIZE]) {
    snprintf(text, SUMMARY_SIZE, "%s", *info->modality ? info->modality : "image");
    if (*info->description)
        append(text, SUMMARY_SIZE, " \"%s\"", info->description);
    if (*info->kind)
        append(text, SUMMARY_SIZE, ", %s", info->kind);
    if (info->echo_ms > 0)
        append(text, SUMMARY_SIZE, ", TE %g ms", info->echo_ms);
    append(text, SUMMARY_SIZE, ", %" PRId64 " x %" PRId64 " x %" PRId64, info->size[0],
           info->size[1], info->size[2]);
    if (info->size[3] > 1)
        append(text, SUMMARY_SIZE, ", %" PRId64 " volumes", info->size[3]);
    for (int axis = 0; axis < 3 && info->spacing[axis] > 0; axis++)
        append(text, SUMMARY_SIZE, "%s%.4g", axis ? " x " : ", ", info->spacing[axis]);
    if (info->spacing[0] > 0)
        append(text, SUMMARY_SIZE, " mm");
    if (*info->plane)
        append(text, SUMMARY_SIZE, ", %s", info->plane);
    if (!isnan(info->series_number))
        append(text, SUMMARY_SIZE, ", Series Number %.0f", info->series_number);
    if (names_study)
        append(text, SUMMARY_SIZE, ", study %04x", (unsigned)(file->study & 0xffff));
    if (info->problem)
        append(text, SUMMARY_SIZE, " (%s)", info->problem);
}

static const char *plane_of(const vh_dicom_stack *stack) {
    const double x = fabs(stack->normal[0]), y = fabs(stack->normal[1]), z = fabs(stack->normal[2]);
    if (!stack->frames[0]->is_placed)
        return "";
    return z >= fmax(x, y) ? "axial" : y >= x ? "coronal" : "sagittal";
}

static double known(double number) {
    return number > 0 ? number : NAN;
}

static vh_series_info describe(const vh_dicom_stacks *stacks, size_t index,
                               char summary[SUMMARY_SIZE]) {
    const vh_dicom_stack *stack = &stacks->all[index];
    const vh_dicom_frame *frame = stack->frames[0];
    const vh_dicom_file *file = frame->file;
    const vh_series_info info = {.series = (int32_t)index + 1,
                                 .count = (int32_t)stacks->listed,
                                 .summary = summary,
                                 .modality = file->modality,
                                 .description = file->description ? file->description : "",
                                 .kind = vh_dicom_kind_name(frame->kind),
                                 .plane = plane_of(stack),
                                 .problem = problem_of(stack),
                                 .series_number = file->series_number == VH_DICOM_NO_NUMBER
                                                      ? NAN
                                                      : (double)file->series_number,
                                 .echo_ms = known(frame->echo_ms),
                                 .size = {file->pixels.columns, file->pixels.rows, stack->positions,
                                          stack->repeats * file->pixels.channels},
                                 .spacing = {known(frame->spacing[0]), known(frame->spacing[1]),
                                             known(vh_dicom_slice_spacing(stack))}};
    summarise(&info, file, stacks->has_several_studies, summary);
    return info;
}

vh_status vh_list_series(vh_context *context, const char *path, vh_series_fn visit, void *user) {
    if (!path || !visit)
        return vh_fail(context, VH_ERROR_ARGUMENT, "the path and `visit` must not be NULL");
    context->task = "read";
    char folder[PATH_MAX], summary[SUMMARY_SIZE];
    const vh_dicom_catalogue *catalogue;
    VH_TRY(vh_dicom_catalogue_of(context, vh_dicom_searched_path(path, folder), &catalogue));
    if (catalogue->file_count == 1 && catalogue->files[0].error)
        return vh_dicom_refuse_file(context, &catalogue->files[0]);
    for (size_t index = 0; index < catalogue->stacks.listed; index++) {
        const vh_series_info info = describe(&catalogue->stacks, index, summary);
        visit(user, &info);
    }
    return VH_OK;
}

static const char *write_list(const vh_dicom_stacks *stacks, char list[VH_MESSAGE_SIZE]) {
    char summary[SUMMARY_SIZE];
    size_t shown = 0;
    for (list[0] = '\0'; shown < stacks->listed && strlen(list) < LIST_BYTES; shown++)
        append(list, VH_MESSAGE_SIZE, "%s[%zu] %s", shown ? "; " : "", shown + 1,
               describe(stacks, shown, summary).summary);
    if (shown < stacks->listed)
        append(list, VH_MESSAGE_SIZE, "; and %zu more, which `voxhalo info` lists",
               stacks->listed - shown);
    return list;
}

/* Equal gaps are counted, as in "2.5 (40 times), 5, 2.5 (12 times)". */
static const char *write_gaps(const vh_dicom_stack *stack, char text[SUMMARY_SIZE]) {
    vh_dicom_frame *const *frames = stack->frames;
    int64_t at = 0, next = vh_dicom_next_position(stack, 0);
    text[0] = '\0';
    for (int shown = 0; shown < MOST_GAPS_SHOWN && next < stack->frame_count; shown++) {
        const double gap = frames[next]->along - frames[at]->along;
        int64_t times = 0;
        for (; next < stack->frame_count &&
               fabs(frames[next]->along - frames[at]->along - gap) <= 0.01 * gap;
             times++) {
            at = next;
            next = vh_dicom_next_position(stack, at);
        }
        append(text, SUMMARY_SIZE, "%s%.4g", shown ? ", " : "", gap);
        if (times > 1)
            append(text, SUMMARY_SIZE, " (%" PRId64 " times)", times);
    }
    append(text, SUMMARY_SIZE, next < stack->frame_count ? " mm and so on" : " mm");
    return text;
}

static vh_status check_stack(const vh_reading *reading, const vh_dicom_stack *stack) {
    vh_context *context = reading->context;
    const char *path = reading->path;
    if (stack->unreadable)
        return vh_dicom_refuse_file(context, stack->unreadable);
    if (stack->flaw == VH_DICOM_SOUND ||
        (stack->flaw <= VH_DICOM_OVERLAP && reading->options.even_slices))
        return VH_OK;
    char text[VH_MESSAGE_SIZE];
    switch (stack->flaw) {
    case VH_DICOM_UNEVEN:
        return vh_fail_file(
            context, path,
            "the slices are uneven or some are missing: the gaps are %s; export the "
            "whole series, or add --even-slices to interpolate even ones",
            write_gaps(stack, text));
    case VH_DICOM_OVERLAP:
        return vh_fail_file(context, path,
                            "the slices overlap: %" PRId64 " images lie at %" PRId64
                            " positions, whose gaps are %s; export one acquisition, or add "
                            "--even-slices to take the first image at each position",
                            stack->frame_count, stack->positions, write_gaps(stack, text));
    case VH_DICOM_RAGGED:
        return vh_fail_file(context, path,
                            "slices are missing from some volumes: %" PRId64
                            " images lie at %" PRId64
                            " positions, and not equally many at each; export the whole series",
                            stack->frame_count, stack->positions);
    case VH_DICOM_UNTIMED:
        return vh_fail_file(context, path,
                            "%" PRId64 " images lie at each position, and no number or time tells "
                            "which volume each belongs to; keep each volume or copy in a folder of "
                            "its own, and name that folder",
                            stack->repeats);
    case VH_DICOM_SCATTERED:
        return vh_fail_file(context, path,
                            "the slices' positions are not on one line, so they make no volume; "
                            "keep each part of the series in a folder of its own, or try: %s",
                            vh_dicom_conversion_command(path, text));
    default:
        return vh_fail_file(context, path,
                            "the series' %" PRId64 " images have no positions, so their order is "
                            "unknown; name one of the files",
                            stack->frame_count);
    }
}

vh_status vh_dicom_choose_stack(const vh_reading *reading, const vh_dicom_stacks *stacks,
                                const vh_dicom_stack **out) {
    vh_context *context = reading->context;
    const size_t series = reading->options.series;
    char list[VH_MESSAGE_SIZE];
    if (stacks->listed == 0)
        return vh_fail_file(context, reading->path,
                            "this DICOM holds no image, but something else, such as a plan, "
                            "contours or a report; name the folder of the scan");
    if (series == 0 && stacks->listed > 1)
        return vh_fail(context, VH_ERROR_DATA,
                       "%s: there are %zu series; add --series N, with N from the brackets: %s",
                       reading->path, stacks->listed, write_list(stacks, list));
    if (series > stacks->listed)
        return vh_fail(context, VH_ERROR_DATA,
                       "%s: there is no series %zu; --series takes a number from the brackets: %s",
                       reading->path, series, write_list(stacks, list));
    *out = &stacks->all[series > 0 ? series - 1 : 0];
    return check_stack(reading, *out);
}
