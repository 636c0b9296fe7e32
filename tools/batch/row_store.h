/* A hidden file beside the report, which holds each input's measurements under its fingerprint.
 * The table is written from it, so its rows outlive a kill and need no memory. It is a cache: what
 * it lacks is measured again. The report's lock covers it. */
#ifndef VH_TOOLS_BATCH_ROW_STORE_H
#define VH_TOOLS_BATCH_ROW_STORE_H

#include "report_file.h"

#include <limits.h>

typedef struct row_store {
    char path[PATH_MAX + 16];
    mode_t mode;
    int descriptor; /* -1 until there is a file */
    off_t size;     /* up to the end of the last whole record */
    json_t *index;  /* the offset and the size of each key's last record */
} row_store;

/* It changes nothing on disk. The caller closes the store, even after a failure. */
exit_status row_store_open(const report_file *report, row_store *out);
/* Does the same for a gallery's store, which its own lock covers. */
exit_status row_store_open_at(const char *path, row_store *out);
void row_store_close(row_store *store);

bool row_store_has(const row_store *store, const char *key);
/* The key must be there. The caller frees `*bytes`, even after a failure. */
exit_status row_store_get(const row_store *store, const char *key, char **bytes, size_t *size);
exit_status row_store_put(row_store *store, const char *key, const void *bytes, size_t size);
exit_status row_store_sync(const row_store *store);

/* Drops the records that are no longer needed, if that frees much. It is the last use of a store,
 * apart from reading. */
typedef bool key_test(const void *user, const char *key);
exit_status row_store_compact(const row_store *store, key_test *is_needed, const void *user);

#endif
