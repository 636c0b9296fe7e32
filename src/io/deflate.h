/* Writes gzip on all threads. */
#ifndef VH_IO_DEFLATE_H
#define VH_IO_DEFLATE_H

#include "core/context.h"

#include <stdio.h>

typedef struct vh_bytes {
    const void *data;
    int64_t size;
} vh_bytes;

/* Writes a short head and a body, of which one may be empty, as a single gzip member. Its bytes do
 * not depend on the number of threads. `path` is for messages. */
vh_status vh_write_gzip(vh_context *context, FILE *file, const char *path, vh_bytes head,
                        vh_bytes body);

#endif
