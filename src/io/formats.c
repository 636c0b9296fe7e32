#include "io/formats.h"

#include "util/names.h"
#include "util/paths.h"

#include <stdio.h>
#include <string.h>

extern const vh_format vh_format_nifti, vh_format_png, vh_format_segmentation, vh_format_nrrd,
    vh_format_metaimage, vh_format_dicom;
/* The first format with a name's ending writes it, so .seg.nrrd comes before .nrrd. */
const vh_format *const vh_formats[] = {&vh_format_nifti,
                                       &vh_format_png,
                                       &vh_format_segmentation,
                                       &vh_format_nrrd,
                                       &vh_format_metaimage,
                                       &vh_format_dicom,
                                       NULL};

/* The endings of image formats that the table lacks. */
static const char *const foreign_endings[] = {".dcm", ".ima",  ".mgh",  ".mgz", ".mnc",
                                              ".jpg", ".jpeg", ".jp2",  ".tif", ".tiff",
                                              ".bmp", ".pgm",  ".webp", NULL};

/* Returns the longest of the format's endings that the name has, or 0. */
static size_t ending_length(const vh_format *format, const char *path) {
    size_t longest = 0;
    for (const char *const *ending = format->info.endings; ending && *ending; ending++)
        if (vh_name_ends(path, *ending) && strlen(*ending) > longest)
            longest = strlen(*ending);
    return longest;
}

const vh_format *vh_format_by_ending(const char *path) {
    const vh_format *const *format = vh_formats;
    while (*format && ending_length(*format, path) == 0)
        format++;
    return *format;
}

const vh_format_info *vh_format_of_name(const char *path) {
    const vh_format *format = vh_format_by_ending(path);
    return format ? &format->info : NULL;
}

size_t vh_stem_length(const char *path) {
    for (const vh_format *const *format = vh_formats; *format; format++) {
        const char *usual = (*format)->usual_ending;
        const size_t length =
            usual && vh_name_ends(path, usual) ? strlen(usual) : ending_length(*format, path);
        if (length > 0)
            return strlen(path) - length;
    }
    return strlen(path);
}

static bool has_any_ending(const char *path, const char *const *endings) {
    while (endings && *endings)
        if (vh_name_has_format(path, *endings++))
            return true;
    return false;
}

/* The files of a format without endings can only be told by their content. */
bool vh_looks_like_image(const char *path) {
    vh_input input = {.path = path};
    vh_reading reading = {.path = path, .input = &input};
    for (const vh_format *const *format = vh_formats; *format; format++)
        if ((*format)->info.endings
                ? has_any_ending(path, (*format)->info.endings)
                : vh_input_peek(path, reading.start, VH_START_BYTES) && (*format)->probe(&reading))
            return true;
    return has_any_ending(path, foreign_endings);
}

int vh_visit_input_files(const char *path, vh_file_fn visit, void *user) {
    int result = 0;
    if (vh_is_folder(path)) {
        for (const vh_format *const *format = vh_formats; *format && result == 0; format++)
            result = (*format)->visit_folder ? (*format)->visit_folder(path, visit, user) : 0;
        return result;
    }
    result = visit(user, path);
    if (strlen(path) >= PATH_MAX)
        return result;
    /* Each format is asked, since a header may name its data file whatever its own name is. */
    for (const vh_format *const *format = vh_formats; *format && result == 0; format++)
        result = (*format)->visit_companions ? (*format)->visit_companions(path, visit, user) : 0;
    return result;
}

bool vh_output_file(const char *output, int64_t index, char *path, size_t size) {
    char name[PATH_MAX];
    if (index < 0 || snprintf(name, sizeof name, "%s", output) >= PATH_MAX)
        return false;
    const vh_format *format = vh_format_by_ending(output);
    const bool exists = vh_is_series(output)
                            ? vh_series_name(output, index, name)
                            : index == 0 || (index == 1 && format && format->second_output &&
                                             format->second_output(output, name));
    return exists && (size_t)snprintf(path, size, "%s", name) < size;
}

static void add_to_list(char text[VH_LIST_SIZE], const char *item) {
    const size_t length = strlen(text);
    snprintf(text + length, VH_LIST_SIZE - length, "%s%s", length ? ", " : "", item);
}

/* Turns the last comma into "or". */
static const char *finish_list(char text[VH_LIST_SIZE]) {
    char last[VH_LIST_SIZE], *comma = strrchr(text, ',');
    if (comma) {
        snprintf(last, sizeof last, " or%s", comma + 1);
        snprintf(comma, VH_LIST_SIZE - (comma - text), "%s", last);
    }
    return text;
}

const char *vh_list_endings(bool only_of_slices, char text[VH_LIST_SIZE]) {
    text[0] = '\0';
    for (const vh_format *const *format = vh_formats; *format; format++)
        for (const char *const *ending = (*format)->info.endings; ending && *ending; ending++)
            if ((*format)->info.has_slices || !only_of_slices)
                add_to_list(text, *ending);
    return finish_list(text);
}

const char *vh_list_readable(char text[VH_LIST_SIZE]) {
    text[0] = '\0';
    for (const vh_format *const *format = vh_formats; *format; format++)
        if ((*format)->read_names)
            add_to_list(text, (*format)->read_names);
    return finish_list(text);
}
