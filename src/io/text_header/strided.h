#ifndef VH_IO_TEXT_HEADER_STRIDED_H
#define VH_IO_TEXT_HEADER_STRIDED_H

#include <stdint.h>
#include <string.h>

/* Copies voxels of 1, 2, 4 or 8 bytes. The strides are in voxels. */
static inline void vh_copy_strided(char *to, int64_t to_stride, const char *from,
                                   int64_t from_stride, int64_t count, int bytes) {
    /* A constant size makes each copy one move. */
#define COPY_EACH(size)                    \
    for (int64_t at = 0; at < count; at++) \
    memcpy(to + at * to_stride * size, from + at * from_stride * size, size)
    if (bytes == 1)
        COPY_EACH(1);
    else if (bytes == 2)
        COPY_EACH(2);
    else if (bytes == 4)
        COPY_EACH(4);
    else
        COPY_EACH(8);
#undef COPY_EACH
}

#endif
