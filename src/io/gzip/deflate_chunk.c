/* When ISA-L's x86 matcher starts without history, it hashes a register that holds its stream's
 * address in place of the input's third position, and so may choose other matches from run to run.
 * So the first bytes of a chunk, its prefix, are deflated by a call without that matcher. They then
 * serve as history for the rest. */
#include "io/gzip/deflate_chunk.h"

#include "util/integers.h"

#include <string.h>

/* The shortest prefix is shorter than the matcher's look-ahead. */
enum { LEVEL = 2, LEAST_PREFIX = 8, RUN_BLOCK = 4096 };

/* The prefix grows over a run of 0 or 255, which the stateless call deflates much faster. */
static uint32_t prefix_size(const uint8_t *plain, uint32_t size) {
    uint32_t prefix = (uint32_t)vh_min(size, LEAST_PREFIX);
    if ((plain[0] != 0 && plain[0] != UINT8_MAX) || memcmp(plain, plain + 1, prefix - 1) != 0)
        return prefix;
    for (uint32_t block; (block = (uint32_t)vh_min(size - prefix, RUN_BLOCK)) > 0; prefix += block)
        if (memcmp(plain + prefix - 1, plain + prefix, block) != 0)
            break;
    return prefix;
}

static struct isal_zstream *begin(vh_packer *packer, const uint8_t *plain, uint32_t size,
                                  bool is_last, uint8_t *packed, uint32_t room) {
    struct isal_zstream *stream = &packer->stream;
    isal_deflate_init(stream);
    stream->level = LEVEL;
    stream->level_buf = packer->level_buffer;
    stream->level_buf_size = sizeof packer->level_buffer;
    stream->end_of_stream = is_last;
    stream->flush = is_last ? NO_FLUSH : FULL_FLUSH;
    stream->next_in = (uint8_t *)plain;
    stream->avail_in = size;
    stream->next_out = packed;
    stream->avail_out = room;
    return stream;
}

uint32_t vh_deflate_chunk(vh_packer *packer, const uint8_t *plain, uint32_t size, bool is_last,
                          uint8_t packed[VH_PACKED_CHUNK_BYTES]) {
    const uint32_t prefix = prefix_size(plain, size);
    struct isal_zstream *stream =
        begin(packer, plain, prefix, is_last && prefix == size, packed, VH_PACKED_CHUNK_BYTES);
    if (isal_deflate_stateless(stream) != COMP_OK)
        return 0;
    const uint32_t packed_prefix = stream->total_out;
    if (prefix == size)
        return packed_prefix;

    begin(packer, plain + prefix, size - prefix, is_last, packed + packed_prefix,
          VH_PACKED_CHUNK_BYTES - packed_prefix);
    const bool is_done = isal_deflate_set_dict(stream, (uint8_t *)plain + prefix - LEAST_PREFIX,
                                               LEAST_PREFIX) == COMP_OK &&
                         isal_deflate(stream) == COMP_OK && stream->avail_in == 0 &&
                         stream->internal_state.state == (is_last ? ZSTATE_END : ZSTATE_NEW_HDR);
    return is_done ? packed_prefix + stream->total_out : 0;
}
