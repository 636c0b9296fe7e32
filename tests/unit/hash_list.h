/* The file tests/unit/hashes.txt, which is found from the working directory. */
#ifndef VH_TESTS_HASH_LIST_H
#define VH_TESTS_HASH_LIST_H

#include "harness.h"

typedef struct hash_name {
    char text[256];
} hash_name;

__attribute__((format(printf, 1, 2))) hash_name hash_name_of(const char *format, ...);

/* The line of that name must have that hash. `source` says what computed it. */
void assert_hash(const char *name, uint32_t found, const char *source);
/* Each line's name must be one that some test checks. */
void assert_no_stale_hash(bool (*is_checked)(const char *name));

/* From now on, those two change the file to fit. Lines keep their order, and new ones go last. */
void start_recording_hashes(void);

#endif
