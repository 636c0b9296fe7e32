/* Reads the headers of deflate blocks, and searches for them. */
#ifndef VH_IO_GZIP_BLOCKS_H
#define VH_IO_GZIP_BLOCKS_H

#include "io/gzip/bit_reader.h"
#include "io/gzip/huffman.h"

typedef struct vh_deflate_block {
    bool is_final, is_stored;
    uint32_t stored_bytes; /* that are left */
    vh_huffman literals, distances;
} vh_deflate_block;

/* Returns false for just the headers that zlib refuses. The reader must have been filled. */
bool vh_read_block_header(vh_bit_reader *reader, vh_deflate_block *block);

/* A stored block's header and padding are all zeros, so a search cannot tell where they start. This
 * moves a filled reader from such a header to the last place where it could start. */
void vh_skip_block_padding(vh_bit_reader *reader);

/* The search takes a final block only at a byte's start, as a member's only block is. That halves
 * its work. This tells whether a filled reader is at another final block. */
bool vh_is_skipped_final_block(const vh_bit_reader *reader);

/* Moves on to the first sound header of a dynamic block, or of a stored one that is not final, and
 * returns whether there is one before the bit `end`. It may be a chance likeness. Almost any bits
 * pass for a block with fixed codes, so those are not sought. */
bool vh_find_block(vh_bit_reader *reader, int64_t end, vh_deflate_block *scratch);

#endif
