/* Writes gzip on all threads. */
#ifndef VH_IO_GZIP_DEFLATE_H
#define VH_IO_GZIP_DEFLATE_H

#include "core/context.h"

#include <stdio.h>

typedef struct vh_bytes {
    const void *data;
    int64_t size;
} vh_bytes;

/* One gzip member: a short head, and a body that may come in pieces. It is cut into the same chunks
 * whatever the threads and the pieces, so its bytes depend on neither. */
typedef struct vh_deflater vh_deflater;

/* One of head and body may be empty. `path` is for messages. `*out` is to be freed, after a failure
 * too. */
vh_status vh_deflater_start(vh_context *context, FILE *file, const char *path, vh_bytes head,
                            int64_t body_bytes, vh_deflater **out);
/* The piece that completes the body ends the member. */
vh_status vh_deflater_add(vh_deflater *gzip, vh_bytes piece);
void vh_deflater_free(vh_deflater *gzip);

#endif
