/* What the fuzz targets share. scripts/generate_fuzz_seeds.py lays out seeds as they read them. */
#ifndef VH_TESTS_FUZZ_SUPPORT_H
#define VH_TESTS_FUZZ_SUPPORT_H

#include "voxhalo/voxhalo.h"

#undef NDEBUG /* The assertions are the tests. */
#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct span {
    uint8_t *data;
    size_t size;
} span;

/* A one-thread context that lives as long as the process. */
extern vh_context *context;

/* A target may define this, to be called once, in the working folder. */
__attribute__((weak)) void set_up(void);
/* Each target defines this. `choices` is the input's first byte, and `rest` a copy of the others
 * that may be changed. The working folder is a temporary one, and keeps its files. */
void try_input(unsigned choices, span rest);

/* Whether a call succeeded. A failure must blame the input, and say why. */
bool accepted(vh_status status);
/* For a call that has no reason to fail. */
void must(vh_status status);

/* Takes all before the next byte 1 off `*rest`, and that byte too. */
span next_part(span *rest);
/* Changes each of the `separators` that does not follow a d. No path in the text is then absolute
 * or goes through "..", and the parent of the working folder is ours as well. */
void confine_paths(span text, const char *separators);

void save_file(const char *path, span content);
void empty_folder(void);
/* As one member of stored blocks. The caller frees it. */
span gzipped(span content);

/* Asserts that the type, sizes and voxels are the same. */
void assert_same_voxels(const vh_image *a, const vh_image *b);
/* vh_read, and what must hold of any image that it gives. NULL if the file is refused. */
vh_image *read_checked(const char *path, const vh_read_options *options);
/* Writes the image, and gives it as it is read back, with the same voxels. */
vh_image *round_trip(const vh_image *image, const char *path);

#endif
