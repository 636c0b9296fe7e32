#include "io/dicom/catalogue.h"

#include "core/parallel.h"
#include "io/dicom/walk.h"
#include "util/names.h"
#include "util/paths.h"

#include <errno.h>
#include <isa-l/crc64.h>
#include <stdlib.h>
#include <string.h>

/* Of the entries that are listed between two checks for cancelling. */
enum { ENTRIES_PER_CHECK = 1024 };
enum { TOO_MANY_FILES = -1, CANCELLED = -2 };

const char *vh_dicom_conversion_command(const char *path, char command[VH_MESSAGE_SIZE]) {
    static const char quote_in_quotes[] = "'\\''";
    char folder[PATH_MAX];
    if (strlen(path) < PATH_MAX && !vh_is_folder(path)) {
        vh_folder_name(path, folder);
        path = folder;
    }
    char *end = stpcpy(command, "dcm2niix -z y -o . '");
    for (; *path && end < command + VH_MESSAGE_SIZE - 2 * sizeof quote_in_quotes; path++) {
        if (*path == '\'')
            end = stpcpy(end, quote_in_quotes);
        else
            *end++ = *path;
    }
    memcpy(end, "'", 2);
    return command;
}

vh_status vh_dicom_refuse_file(vh_context *context, const vh_dicom_file *file) {
    char command[VH_MESSAGE_SIZE];
    if (file->error == ENOMEM)
        return vh_fail_memory(context);
    if (file->error)
        return vh_fail_file(context, file->path, "cannot be read: %s", strerror(file->error));
    if (file->is_damaged)
        return vh_fail_file(context, file->path,
                            "the DICOM file %s; copy or export it again, or try: %s", file->problem,
                            vh_dicom_conversion_command(file->path, command));
    return vh_fail_file(context, file->path,
                        "the DICOM file %s, which is not supported; try converting it with: %s",
                        file->problem, vh_dicom_conversion_command(file->path, command));
}

static void free_catalogue(void *owned) {
    vh_dicom_catalogue *catalogue = owned;
    for (size_t at = 0; at < catalogue->file_count; at++)
        vh_dicom_file_free(&catalogue->files[at]);
    free(catalogue->files);
    vh_dicom_stacks_free(&catalogue->stacks);
    free(catalogue);
}

typedef struct listing {
    vh_context *context;
    vh_dicom_catalogue *catalogue;
    _Atomic int64_t frames_left;
} listing;

static uint64_t add_state(uint64_t sum, const char *path, const struct stat *facts) {
    const int64_t fields[] = {(int64_t)facts->st_ino, facts->st_size, facts->st_ctim.tv_sec,
                              facts->st_ctim.tv_nsec};
    return crc64_ecma_refl(crc64_ecma_refl(sum, (const uint8_t *)path, strlen(path) + 1),
                           (const uint8_t *)fields, sizeof fields);
}

static int add_file(void *user, const char *path, const struct stat *facts, int error) {
    const listing *work = user;
    vh_dicom_catalogue *catalogue = work->catalogue;
    if (catalogue->file_count == VH_DICOM_MAX_FRAMES)
        return TOO_MANY_FILES;
    if (catalogue->file_count == catalogue->file_room) {
        const size_t room = 2 * catalogue->file_room + 64;
        vh_dicom_file *files = reallocarray(catalogue->files, room, sizeof *files);
        if (!files)
            return ENOMEM;
        catalogue->files = files;
        catalogue->file_room = room;
    }
    vh_dicom_file *file = &catalogue->files[catalogue->file_count++];
    *file =
        (vh_dicom_file){.path = strdup(path), .size = facts ? facts->st_size : 0, .error = error};
    catalogue->state = add_state(catalogue->state, path, facts ? facts : &(struct stat){0});
    if (catalogue->file_count % ENTRIES_PER_CHECK == 0 && vh_progress(work->context, 0) != VH_OK)
        return CANCELLED;
    return file->path ? 0 : ENOMEM;
}

static vh_status refuse_size(vh_context *context, const char *path) {
    return vh_fail_file(context, path, "holds over %d files or images; name a folder with fewer",
                        VH_DICOM_MAX_FRAMES);
}

static vh_status list_files(listing *work, const char *path) {
    const int result = vh_dicom_walk(path, add_file, work);
    if (result == TOO_MANY_FILES)
        return refuse_size(work->context, path);
    if (result == CANCELLED)
        return VH_ERROR_CANCELLED;
    const vh_dicom_file folder = {.path = (char *)path, .error = result};
    return result ? vh_dicom_refuse_file(work->context, &folder) : VH_OK;
}

static void read_one(void *shared, int64_t task, int worker) {
    listing *work = shared;
    vh_dicom_file *file = &work->catalogue->files[task];
    if (!file->error && work->frames_left >= 0)
        vh_dicom_read_file(file, &work->frames_left);
}

static bool differ_only_in_digits(const char *a, const char *b) {
    static const char digits[] = "0123456789";
    for (; *(a += strspn(a, digits)) == *(b += strspn(b, digits)); a++, b++)
        if (!*a)
            return true;
    return false;
}

/* Only its name tells a stray file from what a failed copy has left of a slice. A folder's files
 * are listed together, so only the nearest are looked at. */
static bool is_named_like_a_slice(const vh_dicom_catalogue *catalogue, size_t index) {
    enum { REACH = 256 };
    const vh_dicom_file *file = &catalogue->files[index];
    if (file->starts_with_zeros && vh_name_ends(file->path, ".dcm"))
        return true;
    const size_t end = vh_min_size(index + REACH, catalogue->file_count);
    for (size_t at = index - vh_min_size(index, REACH); at < end; at++)
        if (catalogue->files[at].frame_count > 0 &&
            differ_only_in_digits(catalogue->files[at].path, file->path))
            return true;
    return false;
}

/* A file that cannot be told apart from a slice could be the first or last of any series. */
static vh_status check_files(vh_context *context, vh_dicom_catalogue *catalogue) {
    for (size_t at = 0; at < catalogue->file_count; at++) {
        vh_dicom_file *file = &catalogue->files[at];
        if (!file->is_dicom && is_named_like_a_slice(catalogue, at))
            vh_dicom_mark_damaged(file, file->size == 0 ? "is empty" : "has no header");
        if (file->error || (file->problem && file->frame_count == 0))
            return vh_dicom_refuse_file(context, file);
    }
    return VH_OK;
}

static vh_status read_headers(listing *work, const char *path) {
    vh_context *context = work->context;
    vh_dicom_catalogue *catalogue = work->catalogue;
    VH_TRY(vh_parallel(context, (int64_t)catalogue->file_count, read_one, work));
    if (work->frames_left < 0)
        return refuse_size(context, path);
    for (size_t at = 0; at < catalogue->file_count; at++)
        catalogue->holds_dicom |= catalogue->files[at].is_dicom;
    if (!catalogue->holds_dicom)
        return VH_OK;
    char command[VH_MESSAGE_SIZE];
    if (!vh_dicom_is_supported())
        return vh_fail_file(context, path,
                            "this is DICOM, but voxhalo was built without DCMTK and OpenJPEG; "
                            "install libdcmtk-dev and libopenjp2-7-dev and build it again, or "
                            "convert the scan to NIfTI with: %s",
                            vh_dicom_conversion_command(path, command));
    VH_TRY(check_files(context, catalogue));
    return vh_dicom_find_stacks(context, catalogue->files, catalogue->file_count,
                                &catalogue->stacks);
}

vh_status vh_dicom_catalogue_of(vh_context *context, const char *path,
                                const vh_dicom_catalogue **out) {
    listing work = {context, calloc(1, sizeof *work.catalogue), VH_DICOM_MAX_FRAMES};
    if (!work.catalogue)
        return vh_fail_memory(context);
    vh_status status = list_files(&work, path);
    const vh_dicom_catalogue *kept = context->kept_headers;
    const bool is_kept = kept && kept->state == work.catalogue->state;
    if (status == VH_OK && !is_kept) {
        vh_context_keep_headers(context, NULL, NULL);
        status = read_headers(&work, path);
    }
    if (status == VH_OK && !is_kept)
        vh_context_keep_headers(context, work.catalogue, free_catalogue);
    else
        free_catalogue(work.catalogue);
    *out = context->kept_headers;
    return status;
}
