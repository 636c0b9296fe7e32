/* Runs that start from a file, against the same chain on the whole image. */
#ifndef VH_TESTS_STREAMING_H
#define VH_TESTS_STREAMING_H

#include "chain/streaming/stream.h"
#include "folder.h"

/* Opens the run with slabs of that size. `flags` is as for vh_run_open. */
typedef struct streaming {
    const char *path;
    const char *steps; /* they may save to out*.* */
    int64_t slab_bytes;
    unsigned flags;
    const vh_read_options *options;
} streaming;

vh_status open_streaming(const streaming *how, vh_chain **chain, vh_run **run);

/* Asserts that the images, results, notes, error and files are those of vh_chain_read and
 * vh_run_start on the CPU. Gives the number of stages that ran on slabs. */
size_t assert_as_whole(const streaming *how);

/* Does so for a seeded image and chain. */
size_t assert_drawn_case_as_whole(uint64_t seed, unsigned flags);

/* Saves a seeded image of that many small slices. */
void save_tissue(const char *path, vh_type type, int64_t slices);

#endif
