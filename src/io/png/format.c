/* PNG in the table of formats. */
#include "io/png/format.h"
#include "io/dicom/format.h"
#include "util/names.h"

#include <dirent.h>
#include <errno.h>
#include <png.h>

enum { SIGNATURE_BYTES = 8, LETTER_BYTES = 4 };

/* The rest of the signature holds line endings, which a transfer as text changes. */
static bool probe(const vh_reading *reading) {
    return reading->input->path == reading->path && reading->input->position >= SIGNATURE_BYTES &&
           png_sig_cmp(reading->start, 0, LETTER_BYTES) == 0;
}

static vh_status read_file(vh_reading *reading) {
    if (png_sig_cmp(reading->start, 0, SIGNATURE_BYTES) != 0)
        return vh_fail_file(reading->context, reading->path,
                            "the PNG was damaged by a transfer as text; copy it again as binary");
    if (reading->input->gzip)
        return vh_fail_file(reading->context, reading->path, "is a gzipped PNG; gunzip it first");
    return vh_png_read(reading);
}

static int visit_folder(const char *path, vh_file_fn visit, void *user) {
    if (vh_holds_dicom(path))
        return 0;
    DIR *folder = opendir(path);
    if (!folder)
        return errno;
    int result = 0;
    for (const struct dirent *entry; result == 0 && (entry = readdir(folder));) {
        char slice[PATH_MAX + sizeof entry->d_name];
        snprintf(slice, sizeof slice, "%s/%s", path, entry->d_name);
        result = vh_name_ends(slice, VH_PNG_ENDING) ? visit(user, slice) : 0;
    }
    closedir(folder);
    return result;
}

static const char *const endings[] = {VH_PNG_ENDING, NULL};

const vh_format vh_format_png = {
    .info = {.name = "PNG", .endings = endings, .has_slices = true, .is_unsigned = true},
    .read_names = "PNG",
    .probe = probe,
    .read = read_file,
    .read_folder = vh_png_read_folder,
    .visit_folder = visit_folder,
    .check_grid = vh_png_check_grid,
    .write = vh_png_write,
};
