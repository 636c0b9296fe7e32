/* DICOM is not read, but recognised, so that the error can say how to convert it. */
#include "io/formats.h"
#include "util/names.h"

#include <fts.h>
#include <string.h>

enum { PREAMBLE_BYTES = 128, MAX_ENTRIES_TRIED = 200 };

static bool names_only_voxels(const char *path) {
    const vh_format *format = vh_format_by_ending(path);
    char header[PATH_MAX];
    return format && format->header_name && format->header_name(path, header);
}

static bool is_dicom(const char *path, const uint8_t *start) {
    /* Old files have no preamble, and open with an early element of group 8. */
    const bool bare = start[0] == 8 && start[1] == 0 && start[2] <= 0x16 && start[3] == 0;
    return memcmp(start + PREAMBLE_BYTES, "DICM", 4) == 0 || vh_name_ends(path, ".dcm") ||
           (bare && !names_only_voxels(path));
}

static bool file_is_dicom(const char *path) {
    uint8_t start[VH_START_BYTES] = {0};
    return vh_input_peek(path, start, sizeof start) && is_dicom(path, start);
}

/* Scanners export series into nested folders, which dcm2niix searches too. */
static bool folder_holds_dicom(const char *folder) {
    char *const roots[] = {(char *)folder, NULL};
    FTS *walk = fts_open(roots, FTS_LOGICAL | FTS_NOCHDIR, NULL);
    if (!walk)
        return false;
    bool found = false;
    const FTSENT *entry;
    for (int tried = 0; !found && tried < MAX_ENTRIES_TRIED && (entry = fts_read(walk)); tried++)
        found = entry->fts_info == FTS_F && file_is_dicom(entry->fts_path);
    fts_close(walk);
    return found;
}

/* The error shows how to convert `folder`. */
static vh_status refuse(vh_context *context, const char *path, const char *folder) {
    static const char quote_in_quotes[] = "'\\''";
    char quoted[VH_MESSAGE_SIZE] = "";
    for (char *end = quoted; *folder && end < quoted + sizeof quoted - sizeof quote_in_quotes;
         folder++) {
        if (*folder == '\'')
            end = stpcpy(end, quote_in_quotes);
        else
            *end++ = *folder;
    }
    return vh_fail_file(context, path,
                        "this is DICOM; convert it to NIfTI with: dcm2niix -z y -o . '%s'", quoted);
}

static bool probe(const vh_reading *reading) {
    return is_dicom(reading->input->path, reading->start);
}

static vh_status refuse_file(vh_reading *reading) {
    char folder[PATH_MAX];
    vh_folder_name(reading->input->path, folder);
    return refuse(reading->context, reading->input->path, folder);
}

static vh_status refuse_folder(vh_reading *reading) {
    return folder_holds_dicom(reading->path)
               ? refuse(reading->context, reading->path, reading->path)
               : VH_OK;
}

const vh_format vh_format_dicom = {
    .info = {.name = "DICOM"},
    .probe = probe,
    .read = refuse_file,
    .read_folder = refuse_folder,
};
