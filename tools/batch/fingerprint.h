/* The checksums in a report. docs/cohorts.md defines them, and stored reports depend on them.
 * A fingerprint covers all that decides a result, in three parts: the steps and options; the input;
 * and the version, the paths and the other files that are read. A stamp covers the name and the
 * content of one file that was written. A row holds its stamps one after another. */
#ifndef VH_TOOLS_BATCH_FINGERPRINT_H
#define VH_TOOLS_BATCH_FINGERPRINT_H

#include "item.h"

enum { PART_LENGTH = 16, FINGERPRINT_SIZE = 1 + 3 * PART_LENGTH + 1, STAMP_LENGTH = 17 };

/* These continue a CRC-64, which starts as 0. */
uint64_t checksum_bytes(uint64_t sum, const void *bytes, size_t size);
uint64_t checksum_text(uint64_t sum, const char *text);
/* Gives the CRC-64 of a file's content. Returns 0 or an errno. */
int checksum_file(const char *path, uint64_t *sum);
/* Tells whether two files hold the same bytes after any gzip is undone. */
bool same_content(const char *first, const char *second);

/* The item must have been planned. It fails if one of its files exists but cannot be read. */
bool take_fingerprint(item *one, char fingerprint[FINGERPRINT_SIZE]);
bool have_same_steps(const char *first, const char *second);
/* Tells whether the fingerprint was taken of this item's input, under any name. */
bool is_of_input(const char *fingerprint, item *one);

/* Stamps `path`, whose content is now in `source`. It is a file of `*output`, which is an element
 * of the item's `outputs`. Returns 0 or an errno. */
int take_stamp(char *const *output, const char *path, const char *source,
               char stamp[STAMP_LENGTH + 1]);
/* Tells whether a name stands for both halves of a pair, and gives the other half. */
bool other_half(const char *path, char other[PATH_MAX]);

/* Format 1 identified files by their sizes and times. A row is migrated only when an item matches
 * it, so a report of a later format may still have such cells. */
static inline bool is_format_1(const char *fingerprint_or_stamps) {
    return fingerprint_or_stamps[0] == 'x';
}

void take_format_1_fingerprint(const item *one, char fingerprint[FINGERPRINT_SIZE]);
/* Appends new stamps for the outputs that still have their sizes and times. It reallocates. */
bool migrate_stamps(item *one, char **stamps);

#endif
