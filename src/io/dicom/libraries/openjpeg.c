/* Decodes JPEG 2000, which DCMTK cannot. OpenJPEG prints nothing unless it is asked to. */
#include "io/dicom/libraries.h"
#include "util/integers.h"

#include <openjpeg.h>
#include <string.h>

typedef struct source {
    const uint8_t *bytes;
    int64_t size, position;
} source;

static OPJ_SIZE_T read_bytes(void *to, OPJ_SIZE_T wanted, void *user) {
    source *from = user;
    const size_t count = vh_min_size(wanted, from->size - from->position);
    memcpy(to, from->bytes + from->position, count);
    from->position += (int64_t)count;
    return count > 0 ? count : (OPJ_SIZE_T)-1;
}

static OPJ_BOOL seek(OPJ_OFF_T position, void *user) {
    source *from = user;
    if (position < 0 || position > from->size)
        return OPJ_FALSE;
    from->position = position;
    return OPJ_TRUE;
}

static OPJ_OFF_T skip(OPJ_OFF_T count, void *user) {
    return seek(((source *)user)->position + count, user) ? count : -1;
}

static bool has_size(const opj_image_t *image, const vh_dicom_stream *stream, int sample_bytes) {
    bool fits = image->numcomps == (unsigned)stream->channels;
    for (const opj_image_comp_t *part = image->comps; fits && part < image->comps + image->numcomps;
         part++)
        fits = part->w == (unsigned)stream->columns && part->h == (unsigned)stream->rows &&
               part->prec <= 8U * sample_bytes;
    return fits;
}

static void narrow(const int32_t *restrict from, int64_t count, int bytes, void *restrict to) {
    if (bytes == 1)
        for (int64_t at = 0; at < count; at++)
            ((uint8_t *)to)[at] = (uint8_t)from[at];
    else if (bytes == 2)
        for (int64_t at = 0; at < count; at++)
            ((uint16_t *)to)[at] = (uint16_t)from[at];
    else
        memcpy(to, from, count * sizeof *from);
}

static opj_stream_t *open_source(source *from) {
    opj_stream_t *input = opj_stream_create(from->size, OPJ_STREAM_READ);
    if (!input)
        return NULL;
    opj_stream_set_user_data(input, from, NULL);
    opj_stream_set_user_data_length(input, from->size);
    opj_stream_set_read_function(input, read_bytes);
    opj_stream_set_seek_function(input, seek);
    opj_stream_set_skip_function(input, skip);
    return input;
}

enum { COD = 0x52, COC = 0x53, SOT = 0x90, SOP = 0x91, EPH = 0x92, SOD = 0x93, EOC = 0xd9 };
enum { USES_SOP = 2, USES_EPH = 4, HIGH_THROUGHPUT = 0x40, LEAST_REST = 14 };

/* Returns the first marker that cannot stand among packets of this coding style, or the end. */
static const uint8_t *skip_packets(const uint8_t *at, const uint8_t *end, int style) {
    for (; end - at >= 2; at++) {
        if (at[0] != 0xff || at[1] < SOT || (at[1] == EPH && style & USES_EPH))
            continue;
        if (at[1] != SOP || !(style & USES_SOP) || end - at < 6 || at[2] != 0 || at[3] != 4)
            return at;
        at += 5;
    }
    return end;
}

/* OpenJPEG 2.5.0 aborts the program at a marker within a code block of HTJ2K. */
static bool has_marker_in_ht_block(const source *from) {
    const uint8_t *at = from->bytes + 2, *end = from->bytes + from->size;
    int style = 0, block_styles = 0;
    while (end - at >= LEAST_REST && at[0] == 0xff) {
        style = at[1] == COD ? at[4] : style;
        block_styles |= at[1] == COD ? at[12] : at[1] == COC ? at[9] : 0;
        if (at[1] != SOD) {
            at += vh_min(2 + (at[2] << 8 | at[3]), end - at);
            continue;
        }
        at = skip_packets(at + 2, end, style);
        if (end - at >= LEAST_REST && memcmp(at, "\xff\x90\x00\x0a", 4) == 0)
            continue;
        const bool is_last = at == end || (at[1] == EOC && !memmem(at + 2, end - at - 2, at, 2));
        return !is_last && block_styles & HIGH_THROUGHPUT;
    }
    return false;
}

bool vh_dicom_decode_jpeg_2000(vh_dicom_stream *stream, int channel, int sample_bytes,
                               void *samples) {
    /* Some writers wrap the codestream in a JP2 file, which adds nothing. */
    const uint8_t *start = memmem(stream->bytes, stream->size, "\xff\x4f\xff\x51", 4);
    if (!start)
        return false;
    source from = {start, stream->bytes + stream->size - start, 0};
    if (has_marker_in_ht_block(&from))
        return false;
    opj_stream_t *input = open_source(&from);
    opj_codec_t *codec = opj_create_decompress(OPJ_CODEC_J2K);
    opj_dparameters_t settings;
    opj_set_default_decoder_parameters(&settings);
    opj_image_t *image = NULL;
    const bool decoded = input && codec && opj_setup_decoder(codec, &settings) &&
                         opj_read_header(input, codec, &image) &&
                         has_size(image, stream, sample_bytes) && opj_decode(codec, input, image) &&
                         opj_end_decompress(codec, input) && image->comps[channel].data;
    if (decoded) {
        stream->precision = (int)image->comps[channel].prec;
        narrow(image->comps[channel].data, (int64_t)stream->rows * stream->columns, sample_bytes,
               samples);
    }
    opj_image_destroy(image);
    opj_destroy_codec(codec);
    opj_stream_destroy(input);
    return decoded;
}
