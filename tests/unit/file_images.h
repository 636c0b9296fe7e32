/* Images to write, and reading them back. */
#ifndef VH_TESTS_FILE_IMAGES_H
#define VH_TESTS_FILE_IMAGES_H

#include "folder.h"

#include "core/image.h"

/* Whole numbers below `bound`, or any bits at all if that is 0. */
vh_image *noise_image(vh_type type, const int64_t size[4], uint32_t bound);
vh_image *small_noise(uint32_t bound);

vh_image *read_back(const char *path);
void assert_file_holds(const char *path, const vh_image *expected);

#endif
