/* Reads a file from front to back, and decompresses it if it starts like gzip or if its header says
 * so. */
#ifndef VH_IO_INPUT_H
#define VH_IO_INPUT_H

#include "core/context.h"
#include "io/gzip/chunking.h"

/* No deflate stream grows more than this when inflated. */
enum { VH_MAX_DEFLATE_RATIO = 1032 };
/* Nor does a bzip2 stream grow more than this: 46 MB in a block of at least 20 bytes. */
enum { VH_MAX_BZIP2_RATIO = 2300000 };
/* At most this much is inflated and skipped before or after the voxels. It is the room that NIfTI-1
 * gives to extensions. */
enum { VH_MAX_UNUSED_BYTES = 128 << 20 };

typedef struct vh_input {
    vh_context *context;
    const char *path;
    int descriptor;
    int64_t file_bytes;
    int64_t position;           /* in the content, after inflating */
    struct vh_gzip_input *gzip; /* NULL for a plain file; it also serves zlib and bzip2 */
    bool is_declared; /* a header declared the compression, so gunzip would spoil the image */
} vh_input;

/* Writers mix up gzip and zlib, so VH_DEFLATE is whichever the data starts like. */
typedef enum vh_compression { VH_DEFLATE, VH_BZIP2 } vh_compression;

/* `path` must outlive the input, which must be closed only after a success. A file of voxels alone
 * can start like gzip by chance. So a file of exactly `plain_bytes` is taken as plain, unless its
 * name says gzip. */
vh_status vh_input_open(vh_context *context, const char *path, int64_t plain_bytes,
                        vh_input *input);
/* Opens a file as plain, however it starts. */
vh_status vh_input_open_plain(vh_context *context, const char *path, vh_input *input);
/* Takes the file from byte `start` on as compressed data, and goes to the start of its content. */
vh_status vh_input_decompress_from(vh_input *input, int64_t start, vh_compression compression);
void vh_input_close(vh_input *input);
/* Refuses a file that has been replaced since it was opened, as may happen to a pair's header
 * before the voxels are opened. */
vh_status vh_input_check_current(const vh_input *input);
/* Moves the open file to a new owner. Closing `input` then does nothing. */
vh_input vh_input_take(vh_input *input);

/* Returns how content of so many bytes would best be inflated on that many threads. */
vh_chunking vh_input_chunking(const vh_input *input, int threads, int64_t content_bytes);
/* Estimates how long that takes. The input must be compressed. */
double vh_input_inflate_ms(const vh_input *input, int threads, int64_t content_bytes);
/* Inflates the rest on the context's threads, if there are chunks and the stream proves suitable.
 * Only the first call counts. */
vh_status vh_input_inflate_in_parallel(vh_input *input, const vh_chunking *chunking);
/* Returns NULL while the input is inflated on one thread, or not at all. */
const struct vh_parallel_inflater *vh_input_parallel_inflater(const vh_input *input);

/* Reads all the bytes at a position. Returns 0, an errno or VH_FILE_ENDED. */
enum { VH_FILE_ENDED = -1 };
int vh_read_at(int descriptor, void *to, int64_t bytes, int64_t position);

/* Reads the start of a file without inflating it. Returns false if no byte could be read. */
bool vh_input_peek(const char *path, void *to, size_t bytes);

/* Reads fewer bytes only at the end of the content. */
vh_status vh_input_read_some(vh_input *input, void *to, int64_t bytes, int64_t *got);
vh_status vh_input_read(vh_input *input, void *to, int64_t bytes);
/* Skips forward to a position in the content. */
vh_status vh_input_skip_to(vh_input *input, int64_t position);
/* Skips to the end, so that gzip's checksum is tested. Fails after VH_MAX_UNUSED_BYTES. */
vh_status vh_input_finish(vh_input *input);

#endif
