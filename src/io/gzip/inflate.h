/* Inflates gzip members, one after another, or a zlib stream. */
#ifndef VH_IO_GZIP_INFLATE_H
#define VH_IO_GZIP_INFLATE_H

#include "io/gzip/wrapper.h"

#include <stdint.h>

typedef struct vh_inflater vh_inflater;

typedef struct vh_inflate_buffers {
    uint8_t *in, *out;
    uint32_t in_bytes, out_bytes; /* the bytes left in each */
} vh_inflate_buffers;

typedef enum vh_inflated {
    VH_INFLATED_SOME, /* the input or the room for output ran out */
    VH_INFLATED_MEMBER,
    VH_INFLATED_BAD_HEADER,
    VH_INFLATED_BAD_CODES,
    VH_INFLATED_BAD_CHECKSUM,
    VH_INFLATED_NO_MEMORY
} vh_inflated;

/* Returns NULL when out of memory. */
vh_inflater *vh_inflater_create(void);
void vh_inflater_free(vh_inflater *inflater);

void vh_inflate_begin_member(vh_inflater *inflater, vh_wrapper wrapper);
vh_inflated vh_inflate(vh_inflater *inflater, vh_inflate_buffers *buffers);

#endif
