/* NIfTI-1, NIfTI-2 and Analyze 7.5 in the table of formats. */
#include "io/nifti/format.h"
#include "io/dicom/format.h"
#include "util/names.h"

static bool is_half(const char *path) {
    return vh_name_has_format(path, ".hdr") || vh_name_has_format(path, ".img");
}

static bool header_name(const char *path, char header[PATH_MAX]) {
    if (!vh_name_has_format(path, ".img"))
        return false;
    vh_find_other_half(path, header);
    return true;
}

static bool probe(const vh_reading *reading) {
    return vh_nifti_header_bytes(reading->start) > 0 && !vh_has_dicom_prefix(reading->start);
}

static int visit_companions(const char *path, vh_file_fn visit, void *user) {
    char companion[PATH_MAX];
    if (!is_half(path) || !vh_find_other_half(path, companion))
        return 0;
    const int result = visit(user, companion);
    return result == 0 && vh_find_matrix_file(path, companion) ? visit(user, companion) : result;
}

static bool second_output(const char *path, char second[PATH_MAX]) {
    if (is_half(path))
        vh_other_half_name(path, second);
    return is_half(path);
}

static const char *const endings[] = {".nii.gz", ".nii",    ".hdr", ".img",
                                      ".hdr.gz", ".img.gz", NULL};

const vh_format vh_format_nifti = {
    .info = {.name = "NIfTI", .endings = endings},
    .read_names = "NIfTI, Analyze",
    .header_name = header_name,
    .probe = probe,
    .read = vh_nifti_read,
    .visit_companions = visit_companions,
    .second_output = second_output,
    .begin = vh_nifti_begin,
};
