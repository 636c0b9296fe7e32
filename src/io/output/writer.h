/* Writes an output file from front to back, compressed or not. */
#ifndef VH_IO_OUTPUT_WRITER_H
#define VH_IO_OUTPUT_WRITER_H

#include "io/files.h"
#include "io/gzip/deflate.h"
#include "io/series.h"

#include <pthread.h>
#include <stdatomic.h>

struct vh_writer {
    vh_context *context;
    char *path;
    FILE *file;        /* NULL once it is complete */
    vh_deflater *gzip; /* NULL for a plain file */
    int64_t bytes_left;
    bool is_float64; /* the voxels are written as float64, since their type would lose digits */
    int64_t body_at, size_at; /* as in vh_writer_open_packed */

    /* A large file is synced on another thread while it is still being written. */
    pthread_t sync_thread;
    bool has_sync_thread;
    atomic_bool is_syncing;
    int descriptor, sync_error;
    int64_t synced_bytes;
};

/* Adds the file to `outputs` and writes its head. All of it goes through gzip if its name says so.
 * Free the writer even after a failure. */
vh_status vh_writer_open(vh_context *context, vh_outputs *outputs, const char *path, vh_bytes head,
                         int64_t body_bytes, vh_writer *writer);
/* Does the same for one file of a series. The arguments are as for vh_outputs_open. */
vh_status vh_writer_open_numbered(vh_context *context, vh_outputs *outputs, const char *output,
                                  const vh_series *series, int64_t number, vh_bytes head,
                                  int64_t body_bytes, vh_writer *writer);
/* Works like vh_writer_open, but leaves the head plain and deflates the body. Unless `size_at` is
 * 0, the head has VH_SIZE_DIGITS spaces there, which get the size of the deflated body. */
enum { VH_SIZE_DIGITS = 16 };
vh_status vh_writer_open_packed(vh_context *context, vh_outputs *outputs, const char *path,
                                vh_bytes head, int64_t size_at, vh_wrapper wrapper,
                                int64_t body_bytes, vh_writer *writer);
/* The piece that completes the body closes the file. */
vh_status vh_writer_add(vh_writer *writer, vh_bytes piece);
/* Adds the voxels of a host image, in the type that vh_outputs_begin chose. */
vh_status vh_writer_add_voxels(vh_writer *writer, const vh_image *image);
void vh_writer_free(vh_writer *writer);

#endif
