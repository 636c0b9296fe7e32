/* Writes gzip or zlib on all threads. */
#ifndef VH_IO_GZIP_DEFLATE_H
#define VH_IO_GZIP_DEFLATE_H

#include "core/context.h"
#include "io/gzip/wrapper.h"

#include <stdio.h>

typedef struct vh_bytes {
    const void *data;
    int64_t size;
} vh_bytes;

/* A deflater writes one member: a short head, and then a body that may come in pieces. The
 * output does not depend on the number of threads or on the sizes of the pieces. */
typedef struct vh_deflater vh_deflater;

/* Either the head or the body may be empty. `path` is for messages. `*out` must be freed, even
 * after a failure. */
vh_status vh_deflater_start(vh_context *context, FILE *file, const char *path, vh_wrapper wrapper,
                            vh_bytes head, int64_t body_bytes, vh_deflater **out);
/* The piece that completes the body ends the member. */
vh_status vh_deflater_add(vh_deflater *gzip, vh_bytes piece);
void vh_deflater_free(vh_deflater *gzip);

#endif
