#include "io/dicom/decode.h"

#include "io/dicom/attributes.h"
#include "io/input.h"

#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <nifti2_io.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

/* The functions here return 0, an errno, VH_FILE_ENDED or VH_DICOM_BAD_STREAM. */

enum { BLOCK_BYTES = 32 << 10 };

vh_stored_type vh_dicom_sample_type(const vh_dicom_file *file) {
    return file->has_lookup_table ? VH_STORED_UINT16 : file->pixels.type;
}

int vh_dicom_sample_bytes(const vh_dicom_file *file) {
    return file->has_lookup_table ? 2 : file->pixels.bytes;
}

static int read_part(const vh_dicom_file *file, int64_t offset, int64_t bytes, void *to) {
    const int descriptor = open(file->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0)
        return errno;
    const int error = vh_read_at(descriptor, to, bytes, offset);
    close(descriptor);
    return error;
}

/* Keeps the bytes from `first` to `end`. It goes on to the end of the stream, to notice a cut. */
static int inflate_part(z_stream *stream, int64_t first, int64_t end, uint8_t *to) {
    uint8_t unused[BLOCK_BYTES];
    int outcome = Z_OK;
    for (int64_t at = 0; outcome == Z_OK && at - end < VH_MAX_UNUSED_BYTES;
         at = (int64_t)stream->total_out) {
        stream->next_out = at >= first && at < end ? to + (at - first) : unused;
        stream->avail_out = vh_min(BLOCK_BYTES, at < first ? first - at
                                                : at < end ? end - at
                                                           : BLOCK_BYTES);
        outcome = inflate(stream, Z_NO_FLUSH);
    }
    if (outcome == Z_STREAM_END)
        return (int64_t)stream->total_out < end ? VH_FILE_ENDED : 0;
    return outcome == Z_MEM_ERROR   ? ENOMEM
           : outcome == Z_BUF_ERROR ? VH_FILE_ENDED
                                    : VH_DICOM_BAD_STREAM;
}

static int inflate_file(vh_dicom_decoder *decoder, const vh_dicom_file *file) {
    const int64_t from = file->pixels.deflated_from, packed_bytes = file->size - from;
    const int64_t first = file->frames[0].offset - from;
    const int64_t bytes = file->frame_count * file->frames[0].bytes;
    free(decoder->inflated);
    decoder->inflated = malloc(bytes);
    uint8_t *packed = malloc(packed_bytes);
    z_stream stream = {.next_in = packed, .avail_in = vh_min(packed_bytes, UINT32_MAX)};
    int error = decoder->inflated && packed && inflateInit2(&stream, -MAX_WBITS) == Z_OK
                    ? read_part(file, from, packed_bytes, packed)
                    : ENOMEM;
    if (error == 0)
        error = inflate_part(&stream, first, first + bytes, decoder->inflated);
    inflateEnd(&stream);
    free(packed);
    decoder->inflated_file = error ? NULL : file;
    return error;
}

static int read_frame(vh_dicom_decoder *decoder, const vh_dicom_frame *frame, void *to) {
    const vh_dicom_file *file = frame->file;
    if (file->pixels.codec != VH_DICOM_DEFLATED)
        return read_part(file, frame->offset, frame->bytes, to);
    const int error = decoder->inflated_file == file ? 0 : inflate_file(decoder, file);
    if (error == 0)
        memcpy(to, decoder->inflated + (frame->offset - file->frames[0].offset), frame->bytes);
    return error;
}

/* Removes the item headers, and returns the size of what is left. */
static size_t join_fragments(uint8_t *bytes, size_t size) {
    size_t joined = 0;
    for (size_t at = 0, length; at + VH_DICOM_ITEM_BYTES <= size; at += length) {
        uint32_t stated;
        memcpy(&stated, bytes + at + 4, sizeof stated);
        at += VH_DICOM_ITEM_BYTES;
        length = vh_min_size(le32toh(stated), size - at);
        memmove(bytes + joined, bytes + at, length);
        joined += length;
    }
    return joined;
}

static int read_samples(vh_dicom_decoder *decoder, const vh_dicom_frame *frame, int channel,
                        int *bits, void *samples) {
    const vh_dicom_pixels *pixels = &frame->file->pixels;
    const bool is_compressed = pixels->codec >= VH_DICOM_RLE;
    if (!is_compressed && pixels->channels == 1)
        return read_frame(decoder, frame, samples);
    uint8_t *bytes = malloc(frame->bytes);
    int error = bytes ? read_frame(decoder, frame, bytes) : ENOMEM;
    const int64_t count = (int64_t)pixels->rows * pixels->columns;
    if (error == 0 && is_compressed)
        error = vh_dicom_decompress(pixels, bytes, join_fragments(bytes, frame->bytes), channel,
                                    bits, samples);
    else if (error == 0)
        vh_dicom_take_channel(bytes + (pixels->is_planar ? count : 1) * channel * pixels->bytes,
                              pixels->bytes, pixels->is_planar ? 1 : pixels->channels, count,
                              pixels->bytes, samples);
    free(bytes);
    return error;
}

static bool is_signed(vh_stored_type type) {
    return type == VH_STORED_INT8 || type == VH_STORED_INT16 || type == VH_STORED_INT32;
}

#define KEEP_BITS(T)                                                  \
    for (T *restrict at = samples, *end = at + count; at < end; at++) \
    *at = (T)((T)((T)((T)(*at >> shift) & (T)mask) ^ (T)sign) - (T)sign)

/* The unused bits may hold an overlay, or anything. */
static void keep_bits(const vh_dicom_pixels *pixels, int bits, int64_t count, void *samples) {
    if (bits == 8 * pixels->bytes)
        return;
    const int shift = pixels->shift & 31;
    const uint32_t mask = (UINT32_C(1) << bits) - 1;
    const uint32_t sign = is_signed(pixels->type) ? mask / 2 + 1 : 0;
    if (pixels->bytes == 1)
        KEEP_BITS(uint8_t);
    else if (pixels->bytes == 2)
        KEEP_BITS(uint16_t);
    else
        KEEP_BITS(uint32_t);
}

/* It goes backwards, since samples of one byte grow. */
static int look_up(vh_dicom_item *item, vh_stored_type type, int64_t count, void *samples) {
    double descriptor[3];
    size_t words = 0;
    const uint16_t *table = vh_dicom_words(item, VH_TAG_LUT_DATA, &words);
    if (!table || !vh_dicom_numbers(item, VH_TAG_LUT_DESCRIPTOR, 3, descriptor) ||
        !(fabs(descriptor[0]) <= UINT16_MAX && fabs(descriptor[1]) <= UINT16_MAX))
        return VH_DICOM_BAD_STREAM;
    const int64_t last = (uint16_t)((int)descriptor[0] - 1); /* 0 stands for 65,536 entries */
    const int first = is_signed(type) ? (int16_t)(int)descriptor[1] : (uint16_t)(int)descriptor[1];
    const bool has_bytes = descriptor[2] <= 8 && (int64_t)words <= last;
    if ((int64_t)words * (has_bytes ? 2 : 1) <= last)
        return VH_DICOM_BAD_STREAM;
    for (int64_t at = count - 1; at >= 0; at--) {
        const int sample = type == VH_STORED_INT8    ? (int)((int8_t *)samples)[at]
                           : type == VH_STORED_UINT8 ? ((uint8_t *)samples)[at]
                           : type == VH_STORED_INT16 ? ((int16_t *)samples)[at]
                                                     : ((uint16_t *)samples)[at];
        const int64_t entry = vh_max(0, vh_min(sample - first, last));
        ((uint16_t *)samples)[at] =
            has_bytes ? table[entry / 2] >> entry % 2 * 8 & 0xff : table[entry];
    }
    return 0;
}

/* The table is read again, since one for each file of a folder would be too much to keep. */
static int apply_lookup_table(const vh_dicom_file *file, int64_t count, void *samples) {
    vh_dicom_header header;
    const int error = vh_dicom_parse(file->path, &header)
                          ? look_up(vh_dicom_next_item(header.data, VH_TAG_MODALITY_LUT, NULL),
                                    file->pixels.type, count, samples)
                          : ENOMEM;
    vh_dicom_header_free(&header);
    return error;
}

static bool conclude(vh_dicom_decoder *decoder, const vh_dicom_file *file, int error) {
    if (error == 0)
        return true;
    decoder->failure = (vh_dicom_file){.path = file->path, .error = error > 0 ? error : 0};
    vh_dicom_mark_damaged(&decoder->failure, error == VH_FILE_ENDED
                                                 ? "is cut short"
                                                 : "has damaged pixel data that cannot be decoded");
    return false;
}

bool vh_dicom_decode(vh_dicom_decoder *decoder, const vh_dicom_frame *frame, int channel,
                     void *samples) {
    const vh_dicom_file *file = frame->file;
    const vh_dicom_pixels *pixels = &file->pixels;
    const int64_t count = (int64_t)pixels->rows * pixels->columns;
    int bits = pixels->bits;
    int error = read_samples(decoder, frame, channel, &bits, samples);
    if (error == 0 && pixels->swaps && pixels->bytes > 1 && pixels->codec < VH_DICOM_RLE)
        nifti_swap_Nbytes(count, pixels->bytes, samples);
    if (error == 0)
        keep_bits(pixels, bits, count, samples);
    if (error == 0 && file->has_lookup_table)
        error = apply_lookup_table(file, count, samples);
    return conclude(decoder, file, error);
}

bool vh_dicom_check_frame(vh_dicom_decoder *decoder, const vh_dicom_frame *frame) {
    const vh_dicom_pixels *pixels = &frame->file->pixels;
    if (pixels->codec < VH_DICOM_RLE)
        return true;
    vh_dicom_stream stream = {.bytes = malloc(frame->bytes),
                              .rows = pixels->rows,
                              .columns = pixels->columns,
                              .channels = pixels->channels};
    int error = stream.bytes ? read_frame(decoder, frame, stream.bytes) : ENOMEM;
    if (error == 0) {
        stream.size = join_fragments(stream.bytes, frame->bytes);
        error = vh_dicom_check_stream(pixels->codec, &stream) ? 0 : VH_DICOM_BAD_STREAM;
    }
    free(stream.bytes);
    return conclude(decoder, frame->file, error);
}

void vh_dicom_decoder_free(vh_dicom_decoder *decoder) {
    free(decoder->inflated);
}
