/* Records are only appended. Each has a head, its key and its value. Reading stops at the first one
 * whose checksum is wrong, as it is after a kill or in a file of another format. */
#include "row_store.h"

#include "../staged_file.h"
#include "fingerprint.h"
#include "util/names.h"
#include "util/paths.h"
#include "util/sync.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define FORMAT "voxhalo rows 1"

typedef struct record_head {
    uint64_t size; /* of the value */
    uint64_t checksum;
    char key[56];
} record_head;

_Static_assert(FINGERPRINT_SIZE <= sizeof((record_head *)0)->key, "a fingerprint is a key");

static exit_status fail_using(const row_store *store, int error) {
    return FAIL(STATUS_DATA, "%s: the figures cannot be kept there: %s", store->path,
                strerror(error));
}

static uint64_t checksum_of(const record_head *head, const void *value) {
    const uint64_t sum = checksum_bytes(checksum_text(0, FORMAT), head->key, sizeof head->key);
    return checksum_bytes(sum, value, head->size);
}

static exit_status add_to_index(row_store *store, const record_head *head) {
    json_object_set_new_nocheck(store->index, head->key,
                                json_pack("[II]", (json_int_t)store->size, (json_int_t)head->size));
    store->size += (off_t)(sizeof *head + head->size);
    return check_json();
}

static exit_status read_at(const row_store *store, off_t offset, void *bytes, size_t size) {
    errno = EIO; /* for a file that has been truncated */
    return pread(store->descriptor, bytes, size, offset) == (ssize_t)size
               ? STATUS_DONE
               : fail_using(store, errno);
}

static exit_status read_new(const row_store *store, off_t offset, size_t size, char **bytes) {
    *bytes = malloc(size + 1);
    return *bytes ? read_at(store, offset, *bytes, size) : FAIL_MEMORY();
}

static exit_status read_index(row_store *store, off_t file_size) {
    for (record_head head; file_size - store->size >= (off_t)sizeof head;) {
        TRY(read_at(store, store->size, &head, sizeof head));
        const off_t start = store->size + (off_t)sizeof head;
        if (head.size > (uint64_t)(file_size - start) || head.key[sizeof head.key - 1])
            break;
        char *value;
        const exit_status status = read_new(store, start, head.size, &value);
        const bool is_whole = status == STATUS_DONE && checksum_of(&head, value) == head.checksum;
        free(value);
        if (!is_whole)
            return status;
        TRY(add_to_index(store, &head));
    }
    return STATUS_DONE;
}

static exit_status open_store(const char *path, mode_t mode, bool keeps_records, row_store *out) {
    *out = (row_store){.mode = mode, .descriptor = -1, .index = json_object()};
    snprintf(out->path, sizeof out->path, "%s", path);
    TRY(check_replaceable(out->path));
    out->descriptor = open(out->path, O_RDWR | O_CLOEXEC);
    if (out->descriptor < 0 && errno == ENOENT)
        return check_json();
    struct stat facts;
    if (out->descriptor < 0 || fstat(out->descriptor, &facts) != 0)
        return fail_using(out, errno);
    return keeps_records ? read_index(out, facts.st_size) : check_json();
}

exit_status row_store_open(const report_file *report, row_store *out) {
    char target[PATH_MAX], path[sizeof out->path];
    vh_resolve_path(report->path, target);
    const char *name = vh_base_name(target);
    snprintf(path, sizeof path, "%.*s.%s.rows", (int)(name - target), target, name);
    struct stat facts;
    const mode_t mode = fstat(report->descriptor, &facts) == 0 ? facts.st_mode : S_IRUSR | S_IWUSR;
    /* A store that has outlived its report says nothing about a new one. */
    return open_store(path, mode & DEFFILEMODE, report->size > 0, out);
}

exit_status row_store_open_at(const char *path, row_store *out) {
    return open_store(path, DEFFILEMODE, true, out);
}

void row_store_close(row_store *store) {
    if (store->descriptor >= 0)
        close(store->descriptor);
    json_decref(store->index);
}

bool row_store_has(const row_store *store, const char *key) {
    return json_object_get(store->index, key) != NULL;
}

static off_t offset_of(const json_t *entry) {
    return (off_t)json_integer_value(json_array_get(entry, 0));
}

static size_t size_of(const json_t *entry) {
    return (size_t)json_integer_value(json_array_get(entry, 1));
}

exit_status row_store_get(const row_store *store, const char *key, char **bytes, size_t *size) {
    const json_t *entry = json_object_get(store->index, key);
    *size = size_of(entry);
    return read_new(store, offset_of(entry) + (off_t)sizeof(record_head), *size, bytes);
}

static exit_status create(row_store *store) {
    store->descriptor = open(store->path, O_RDWR | O_CREAT | O_CLOEXEC, store->mode);
    const int error = store->descriptor < 0 ? errno : vh_sync_folder_of(store->path);
    return error ? fail_using(store, error) : STATUS_DONE;
}

exit_status row_store_put(row_store *store, const char *key, const void *bytes, size_t size) {
    if (store->descriptor < 0)
        TRY(create(store));
    record_head head = {.size = size};
    snprintf(head.key, sizeof head.key, "%s", key);
    head.checksum = checksum_of(&head, bytes);
    const int file = store->descriptor;
    errno = ENOSPC; /* for a short write */
    if (ftruncate(file, store->size) != 0 ||
        pwrite(file, &head, sizeof head, store->size) != (ssize_t)sizeof head ||
        pwrite(file, bytes, size, store->size + (off_t)sizeof head) != (ssize_t)size)
        return fail_using(store, errno);
    return add_to_index(store, &head);
}

exit_status row_store_sync(const row_store *store) {
    const int error = vh_sync(store->descriptor);
    return error ? fail_using(store, error) : STATUS_DONE;
}

static exit_status copy_needed(const row_store *store, key_test *is_needed, const void *user,
                               staged_file *copy) {
    TRY(staged_open(store->path, copy));
    const char *key;
    const json_t *entry;
    json_object_foreach(store->index, key, entry) {
        if (!is_needed(user, key))
            continue;
        const size_t size = sizeof(record_head) + size_of(entry);
        char *record;
        const exit_status status = read_new(store, offset_of(entry), size, &record);
        if (status == STATUS_DONE)
            fwrite(record, 1, size, copy->file);
        free(record);
        TRY(status);
    }
    TRY(staged_sync(copy));
    return staged_commit(copy);
}

exit_status row_store_compact(const row_store *store, key_test *is_needed, const void *user) {
    off_t needed = 0;
    const char *key;
    const json_t *entry;
    json_object_foreach(store->index, key, entry) {
        needed += is_needed(user, key) ? (off_t)(sizeof(record_head) + size_of(entry)) : 0;
    }
    if (store->size - needed <= needed / 4)
        return STATUS_DONE;
    staged_file copy = {0};
    const exit_status status = copy_needed(store, is_needed, user, &copy);
    staged_close(&copy);
    return status;
}
