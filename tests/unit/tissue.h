/* One image and one step, for the tests of where work runs. */
#ifndef VH_TESTS_TISSUE_H
#define VH_TESTS_TISSUE_H

#include "harness.h"

extern const int64_t tissue_size[4];
vh_image *tissue(void);

/* Leaves the context on that device. */
vh_image *median_on(vh_device device, const vh_image *image);

/* Frees `found`, which may be in either memory. */
void assert_same(vh_image *found, const vh_image *expected);

#endif
