#include "io/gzip/bzip2.h"

#include <bzlib.h>
#include <stdbool.h>
#include <stdlib.h>

struct vh_bzip2 {
    bz_stream stream;
    bool in_stream;
};

vh_bzip2 *vh_bzip2_create(void) {
    return calloc(1, sizeof(vh_bzip2));
}

void vh_bzip2_free(vh_bzip2 *decoder) {
    if (decoder && decoder->in_stream)
        BZ2_bzDecompressEnd(&decoder->stream);
    free(decoder);
}

vh_inflated vh_bzip2_decode(vh_bzip2 *decoder, vh_inflate_buffers *buffers) {
    bz_stream *stream = &decoder->stream;
    if (!decoder->in_stream && BZ2_bzDecompressInit(stream, 0, 0) != BZ_OK)
        return VH_INFLATED_NO_MEMORY;
    stream->next_in = (char *)buffers->in;
    stream->avail_in = buffers->in_bytes;
    stream->next_out = (char *)buffers->out;
    stream->avail_out = buffers->out_bytes;
    const int code = BZ2_bzDecompress(stream);
    *buffers = (vh_inflate_buffers){(uint8_t *)stream->next_in, (uint8_t *)stream->next_out,
                                    stream->avail_in, stream->avail_out};
    decoder->in_stream = code == BZ_OK;
    if (decoder->in_stream)
        return VH_INFLATED_SOME;
    BZ2_bzDecompressEnd(stream);
    return code == BZ_STREAM_END         ? VH_INFLATED_MEMBER
           : code == BZ_MEM_ERROR        ? VH_INFLATED_NO_MEMORY
           : code == BZ_DATA_ERROR_MAGIC ? VH_INFLATED_BAD_HEADER
                                         : VH_INFLATED_BAD_CODES;
}
