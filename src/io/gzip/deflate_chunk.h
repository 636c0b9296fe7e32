/* Deflates a chunk as a stream of its own that ends on a byte boundary, so that chunks can be
 * joined. The result depends only on the chunk's bytes. */
#ifndef VH_IO_GZIP_DEFLATE_CHUNK_H
#define VH_IO_GZIP_DEFLATE_CHUNK_H

#include <isa-l/igzip_lib.h>
#include <stdbool.h>

/* Noise grows by less than a thousandth. */
enum { VH_CHUNK_BYTES = 1 << 20, VH_PACKED_CHUNK_BYTES = VH_CHUNK_BYTES + VH_CHUNK_BYTES / 64 };

/* The working memory of one thread. It needs no initialisation. */
typedef struct vh_packer {
    struct isal_zstream stream;
    _Alignas(64) uint8_t level_buffer[ISAL_DEF_LVL2_DEFAULT];
} vh_packer;

/* Returns the size of the result, or 0 if deflating failed. `size` is from 1 to VH_CHUNK_BYTES. */
uint32_t vh_deflate_chunk(vh_packer *packer, const uint8_t *plain, uint32_t size, bool is_last,
                          uint8_t packed[VH_PACKED_CHUNK_BYTES]);

#endif
