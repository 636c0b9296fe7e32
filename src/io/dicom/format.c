/* DICOM in the table of formats. It has no endings, since it is not written. */
#include "io/dicom/format.h"

#include "io/dicom/listing.h"
#include "io/dicom/read.h"
#include "io/dicom/walk.h"
#include "util/names.h"

#include <dirent.h>
#include <stdio.h>
#include <string.h>

static bool names_only_voxels(const char *path) {
    const vh_format *format = vh_format_by_ending(path);
    char header[PATH_MAX];
    return format && format->header_name && format->header_name(path, header);
}

static bool is_dicom(const char *path, const uint8_t *start) {
    return vh_dicom_starts_file(start) && (vh_has_dicom_prefix(start) || !names_only_voxels(path));
}

static bool file_is_dicom(const char *path) {
    uint8_t start[VH_START_BYTES] = {0};
    return vh_input_peek(path, start, sizeof start) && is_dicom(path, start);
}

static bool probe(const vh_reading *reading) {
    return is_dicom(reading->input->path, reading->start);
}

/* Leaves the image NULL if there is no DICOM. */
static vh_status read_path(vh_reading *reading, const char *path) {
    const vh_dicom_catalogue *catalogue;
    VH_TRY(vh_dicom_catalogue_of(reading->context, path, &catalogue));
    const vh_status status =
        catalogue->holds_dicom ? vh_dicom_read_stack(reading, &catalogue->stacks) : VH_OK;
    if (status == VH_OK && !reading->grid_only)
        vh_context_keep_headers(reading->context, NULL, NULL);
    return status;
}

static bool has_dicom_beside(const char *path) {
    enum { MOST_TRIED = 16 };
    char folder[PATH_MAX], other[PATH_MAX + NAME_MAX + 1];
    vh_folder_name(path, folder);
    DIR *entries = opendir(folder);
    bool found = false;
    const struct dirent *entry;
    for (int tried = 0; entries && !found && tried < MOST_TRIED && (entry = readdir(entries));
         tried++) {
        snprintf(other, sizeof other, "%s/%s", folder, entry->d_name);
        found = strcmp(entry->d_name, vh_base_name(path)) != 0 && file_is_dicom(other);
    }
    if (entries)
        closedir(entries);
    return found;
}

/* Viewers open a whole series from any of its files, so users may expect that. */
static vh_status read_file(vh_reading *reading) {
    vh_context *context = reading->context;
    if (reading->input->gzip)
        return vh_fail_file(context, reading->path, "is a gzipped DICOM file; gunzip it first");
    char folder[PATH_MAX];
    const char *path = vh_dicom_searched_path(reading->input->path, folder);
    VH_TRY(read_path(reading, path));
    if (!reading->image)
        return vh_fail_file(context, reading->path, "was replaced while it was read; try again");
    if (path != folder && reading->image->size[2] == 1 && reading->image->geometry.placed &&
        has_dicom_beside(path))
        vh_note(context, "%s: this is one slice; name its folder to read the whole series", path);
    return VH_OK;
}

static vh_status read_folder(vh_reading *reading) {
    return read_path(reading, reading->path);
}

typedef struct visit_request {
    vh_file_fn visit;
    void *user;
} visit_request;

static int visit_if_dicom(void *user, const char *path, const struct stat *facts, int error) {
    const visit_request *request = user;
    return facts && file_is_dicom(path) ? request->visit(request->user, path) : 0;
}

static int visit_folder(const char *path, vh_file_fn visit, void *user) {
    return vh_dicom_walk(path, visit_if_dicom, &(visit_request){visit, user});
}

enum { FOUND = -1 };

/* Going by the ending spares opening each file of a stack of PNG slices. */
static int stop_at_dicom(void *user, const char *path, const struct stat *facts, int error) {
    const vh_format *format = vh_format_by_ending(path);
    return facts && !(format && format->info.has_slices) && file_is_dicom(path) ? FOUND : 0;
}

bool vh_holds_dicom(const char *folder) {
    return vh_dicom_walk(folder, stop_at_dicom, NULL) == FOUND;
}

static int visit_companions(const char *path, vh_file_fn visit, void *user) {
    char folder[PATH_MAX];
    return vh_dicom_searched_path(path, folder) == folder ? visit_folder(folder, visit, user) : 0;
}

const vh_format vh_format_dicom = {
    .info = {.name = "DICOM"},
    .read_names = "DICOM",
    .usual_ending = ".dcm",
    .probe = probe,
    .read = read_file,
    .read_folder = read_folder,
    .visit_companions = visit_companions,
    .visit_folder = visit_folder,
};
