#include "io/gzip/inflate.h"

#include <isa-l.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

/* Before 2.32, ISA-L's aarch64 decoder gives wrong bytes for some sound streams. */
#if defined(__aarch64__) && ISAL_VERSION < ISAL_MAKE_VERSION(2, 32, 0)
#define VH_INFLATE_WITH_ZLIB
#endif

#ifdef VH_INFLATE_WITH_ZLIB

#include <zlib.h>

enum { GZIP_ONLY = 16 };

struct vh_inflater {
    z_stream stream;
    gz_header header;
};

vh_inflater *vh_inflater_create(void) {
    vh_inflater *inflater = calloc(1, sizeof *inflater);
    if (inflater && inflateInit2(&inflater->stream, GZIP_ONLY + MAX_WBITS) == Z_OK)
        return inflater;
    free(inflater);
    return NULL;
}

void vh_inflater_free(vh_inflater *inflater) {
    if (inflater)
        inflateEnd(&inflater->stream);
    free(inflater);
}

void vh_inflate_begin_member(vh_inflater *inflater, vh_wrapper wrapper) {
    inflateReset2(&inflater->stream, (wrapper == VH_WRAP_GZIP ? GZIP_ONLY : 0) + MAX_WBITS);
    if (wrapper == VH_WRAP_GZIP)
        inflateGetHeader(&inflater->stream, &inflater->header);
    else
        inflater->header.done = 1;
}

vh_inflated vh_inflate(vh_inflater *inflater, vh_inflate_buffers *buffers) {
    z_stream *stream = &inflater->stream;
    stream->next_in = buffers->in;
    stream->avail_in = buffers->in_bytes;
    stream->next_out = buffers->out;
    stream->avail_out = buffers->out_bytes;
    const int code = inflate(stream, Z_NO_FLUSH);
    *buffers = (vh_inflate_buffers){stream->next_in, stream->next_out, stream->avail_in,
                                    stream->avail_out};
    if (code == Z_OK || code == Z_BUF_ERROR)
        return VH_INFLATED_SOME;
    if (code == Z_STREAM_END)
        return VH_INFLATED_MEMBER;
    if (code == Z_MEM_ERROR)
        return VH_INFLATED_NO_MEMORY;
    if (inflater->header.done != 1)
        return VH_INFLATED_BAD_HEADER;
    return stream->msg && strstr(stream->msg, "check") ? VH_INFLATED_BAD_CHECKSUM
                                                       : VH_INFLATED_BAD_CODES;
}

#else

enum { GZIP_RESERVED_FLAGS = 0xe0 };

struct vh_inflater {
    struct inflate_state state;
    struct isal_gzip_header header;
    bool in_header;
};

vh_inflater *vh_inflater_create(void) {
    vh_inflater *inflater = calloc(1, sizeof *inflater);
    if (inflater)
        isal_inflate_init(&inflater->state);
    return inflater;
}

void vh_inflater_free(vh_inflater *inflater) {
    free(inflater);
}

void vh_inflate_begin_member(vh_inflater *inflater, vh_wrapper wrapper) {
    memset(&inflater->header, 0, sizeof inflater->header);
    isal_gzip_header_init(&inflater->header);
    isal_inflate_reset(&inflater->state);
    inflater->in_header = wrapper == VH_WRAP_GZIP;
    if (wrapper == VH_WRAP_ZLIB)
        inflater->state.crc_flag = ISAL_ZLIB;
}

static vh_inflated advance(vh_inflater *inflater) {
    struct inflate_state *state = &inflater->state;
    /* isal_inflate would read the header itself, but forgets its flags between two buffers. */
    if (inflater->in_header) {
        const int code = isal_read_gzip_header(state, &inflater->header);
        if (code == ISAL_END_INPUT)
            return VH_INFLATED_SOME;
        if (code != ISAL_DECOMP_OK || inflater->header.flags & GZIP_RESERVED_FLAGS)
            return VH_INFLATED_BAD_HEADER;
        state->crc_flag = ISAL_GZIP_NO_HDR_VER;
        inflater->in_header = false;
    }
    const int code = isal_inflate(state);
    if (code != ISAL_DECOMP_OK)
        return code == ISAL_INCORRECT_CHECKSUM ? VH_INFLATED_BAD_CHECKSUM : VH_INFLATED_BAD_CODES;
    return state->block_state == ISAL_BLOCK_FINISH ? VH_INFLATED_MEMBER : VH_INFLATED_SOME;
}

vh_inflated vh_inflate(vh_inflater *inflater, vh_inflate_buffers *buffers) {
    struct inflate_state *state = &inflater->state;
    state->next_in = buffers->in;
    state->avail_in = buffers->in_bytes;
    state->next_out = buffers->out;
    state->avail_out = buffers->out_bytes;
    const vh_inflated outcome = advance(inflater);
    *buffers =
        (vh_inflate_buffers){state->next_in, state->next_out, state->avail_in, state->avail_out};
    return outcome;
}

#endif
