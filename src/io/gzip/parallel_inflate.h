/* Inflates gzip members or a zlib stream on the context's threads. docs/architecture.md gives the
 * method. It takes just the streams that zlib takes. */
#ifndef VH_IO_GZIP_PARALLEL_INFLATE_H
#define VH_IO_GZIP_PARALLEL_INFLATE_H

#include "core/context.h"
#include "io/gzip/chunking.h"
#include "io/gzip/inflate.h"

typedef struct vh_parallel_inflater vh_parallel_inflater;

/* A stream from byte `start` of a file on. */
typedef struct vh_deflated_file {
    int descriptor;
    int64_t start, file_bytes;
    vh_wrapper wrapper;
} vh_deflated_file;

typedef struct vh_parallel_progress {
    /* VH_INFLATED_MEMBER leaves whatever follows the last plain member to the caller. */
    vh_inflated outcome;
    int read_error;          /* as from vh_read_at */
    int64_t file_position;   /* how far the file has been decoded */
    int64_t guessed_symbols; /* the bytes from chunks that began at a block found by searching */
} vh_parallel_progress;

/* Decodes the first round. `*out` is NULL if one thread is the better way: if memory is short, the
 * header is unusual, or blocks are too hard to find. It fails only when cancelled. */
vh_status vh_parallel_inflater_start(vh_context *context, const vh_deflated_file *file,
                                     const vh_chunking *chunking, vh_parallel_inflater **out);
void vh_parallel_inflater_free(vh_parallel_inflater *inflater);

/* Gives the next bytes, or skips them if `to` is NULL. It gives fewer only once the progress has an
 * error or an outcome other than VH_INFLATED_SOME. It fails only when cancelled. */
vh_status vh_parallel_inflate(vh_parallel_inflater *inflater, uint8_t *to, int64_t bytes,
                              int64_t *got);
vh_parallel_progress vh_parallel_inflater_progress(const vh_parallel_inflater *inflater);

#endif
