/* Decompresses bzip2 streams, one after another, in the manner of an inflater. */
#ifndef VH_IO_GZIP_BZIP2_H
#define VH_IO_GZIP_BZIP2_H

#include "io/gzip/inflate.h"

typedef struct vh_bzip2 vh_bzip2;

/* Returns NULL when out of memory. */
vh_bzip2 *vh_bzip2_create(void);
void vh_bzip2_free(vh_bzip2 *decoder);

/* After VH_INFLATED_MEMBER, the next call starts another stream. */
vh_inflated vh_bzip2_decode(vh_bzip2 *decoder, vh_inflate_buffers *buffers);

#endif
