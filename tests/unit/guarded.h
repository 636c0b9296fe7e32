/* Images in the middle of larger buffers, to catch writes out of bounds and needs for alignment. */
#ifndef VH_TESTS_GUARDED_H
#define VH_TESTS_GUARDED_H

#include "harness.h"

typedef struct guarded {
    vh_image *buffer;
    vh_image *image;
    size_t offset;
} guarded;

/* A copy of a host image in that memory, or only room for one. Around NULL, all is NULL. */
guarded guard(const vh_image *like, bool with_voxels, vh_memory memory, uint64_t *random);

/* Requires the type, size, geometry and bytes of `expected`, which is on the host. */
void assert_same_image(const vh_image *found, const vh_image *expected, const char *case_name,
                       const char *role);

/* Requires the same of the guarded image, and untouched bytes around them, and frees the buffer. */
void assert_holds(guarded *held, const vh_image *expected, const char *case_name, const char *role);

#endif
