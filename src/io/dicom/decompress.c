/* Checks a compressed frame against its header, and hands it to its decoder. */
#include "io/dicom/decode.h"

#include <endian.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum { RLE_HEADER_BYTES = 64, MOST_RLE_SEGMENTS = 15 };
/* The pixels that a byte can give: a run of 128 takes two, and a block of 64 takes a bit. */
enum { MOST_RLE_PIXELS = 64, MOST_JPEG_PIXELS = 512 };
enum { SIZ_BYTES = 42, LEAST_TILE_BYTES = 14 };

void vh_dicom_take_channel(const uint8_t *from, int from_bytes, int step, int64_t count, int bytes,
                           void *to) {
    for (int64_t at = 0; at < count; at++, from += (ptrdiff_t)step * from_bytes) {
        if (from_bytes == bytes)
            memcpy((uint8_t *)to + at * bytes, from, bytes);
        else
            ((uint16_t *)to)[at] = *from;
    }
}

/* A segment holds one byte of each sample of a channel, the most significant first. */
static bool decode_rle(const vh_dicom_stream *stream, int bytes, int channel, uint8_t *samples) {
    uint32_t header[RLE_HEADER_BYTES / 4];
    if (stream->size < sizeof header)
        return false;
    memcpy(header, stream->bytes, sizeof header);
    const int segments = stream->channels * bytes;
    if (le32toh(header[0]) != (uint32_t)segments || segments > MOST_RLE_SEGMENTS)
        return false;
    for (int part = 0; part < bytes; part++) {
        const int index = channel * bytes + part;
        const size_t start = le32toh(header[1 + index]);
        const size_t end = index + 1 < segments ? le32toh(header[2 + index]) : stream->size;
        if (start < sizeof header || start > end || end > stream->size)
            return false;
        const vh_dicom_stream segment = {stream->bytes + start, end - start, stream->rows,
                                         stream->columns,       1,           8};
        const int place = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? part : bytes - 1 - part;
        if (!vh_dicom_decode_rle(&segment, bytes, samples + place))
            return false;
    }
    return true;
}

static int big_endian_16(const uint8_t *bytes) {
    return bytes[0] << 8 | bytes[1];
}

static bool starts_jpeg_frame(uint8_t marker) {
    return marker == 0xf7 ||
           (marker >= 0xc0 && marker <= 0xcf && marker != 0xc4 && marker != 0xc8 && marker != 0xcc);
}

static bool starts_scan_or_sets_thresholds(uint8_t marker) {
    return marker == 0xda || marker == 0xf8;
}

/* Returns the first segment with such a marker, of which 16 bytes may be read, or NULL. */
static const uint8_t *find_segment(const vh_dicom_stream *stream, bool (*is_wanted)(uint8_t)) {
    for (size_t at = 2; at + 16 <= stream->size && stream->bytes[at] == 0xff;) {
        const uint8_t *segment = stream->bytes + at;
        if (is_wanted(segment[1]))
            return segment;
        at += segment[1] == 0xff ? 1 : 2 + big_endian_16(segment + 2);
    }
    return NULL;
}

/* Sets the precision from the frame header of JPEG or JPEG-LS, whose size must be the expected. */
static bool read_jpeg_header(vh_dicom_stream *stream) {
    const uint8_t *header = find_segment(stream, starts_jpeg_frame);
    if (!header)
        return false;
    stream->precision = header[4];
    return big_endian_16(header + 5) == stream->rows &&
           big_endian_16(header + 7) == stream->columns && header[9] == stream->channels &&
           stream->precision >= 2 && stream->precision <= 16;
}

static int64_t big_endian_32(const uint8_t *bytes) {
    return (int64_t)big_endian_16(bytes) << 16 | big_endian_16(bytes + 2);
}

/* Checks the SIZ segment, since OpenJPEG takes kilobytes for each tile and channel that it names.
 */
static bool check_jpeg_2000_header(const vh_dicom_stream *stream) {
    const uint8_t *start = memmem(stream->bytes, stream->size, "\xff\x4f\xff\x51", 4);
    if (!start || stream->bytes + stream->size - start < SIZ_BYTES)
        return false;
    const int expected[2] = {stream->columns, stream->rows};
    int64_t most_tiles = (int64_t)stream->size / LEAST_TILE_BYTES;
    for (size_t axis = 0; axis < 2; axis++) {
        const uint8_t *fields = start + 8 + 4 * axis;
        const int64_t length = big_endian_32(fields) - big_endian_32(fields + 8);
        const int64_t tile = big_endian_32(fields + 16);
        if (length < expected[axis] || tile == 0)
            return false;
        most_tiles /= vh_divide_up(length, tile);
    }
    return most_tiles > 0 && big_endian_16(start + 40) == stream->channels;
}

bool vh_dicom_check_stream(vh_dicom_codec codec, vh_dicom_stream *stream) {
    const size_t count = (size_t)stream->rows * stream->columns;
    if (codec == VH_DICOM_RLE)
        return count <= MOST_RLE_PIXELS * stream->size;
    if (codec == VH_DICOM_JPEG_2000)
        return check_jpeg_2000_header(stream);
    return read_jpeg_header(stream) &&
           (codec == VH_DICOM_JPEG_LS || count <= MOST_JPEG_PIXELS * stream->size);
}

/* Below 8 bits, DCMTK's default thresholds are not those of ITU-T T.87, C.2.4.1.1.1. So a stream
 * that relies on them gets a segment that states them. */
static bool decode_jpeg_ls(const vh_dicom_stream *stream, void *samples) {
    const uint8_t *scan = find_segment(stream, starts_scan_or_sets_thresholds);
    if (stream->precision >= 8 || !scan || scan[1] != 0xda || scan[4] > 3)
        return vh_dicom_decode_jpeg_ls(stream, samples);
    const int greatest = (1 << stream->precision) - 1, near = scan[5 + 2 * scan[4]];
    uint8_t preset[] = {0xff, 0xf8, 0, 13, 1, 0, greatest, 0, 0, 0, 0, 0, 0, 0, 64};
    static const int basic[] = {3, 7, 21};
    for (int at = 0, least = near + 1; at < 3; at++) {
        const int threshold =
            (int)vh_max(2 + at, basic[at] / (256 / (greatest + 1)) + (3 + 2 * at) * near);
        least = threshold > greatest || threshold < least ? least : threshold;
        preset[8 + 2 * at] = least;
    }
    vh_dicom_stream longer = *stream;
    longer.size += sizeof preset;
    longer.bytes = malloc(longer.size);
    if (!longer.bytes)
        return false;
    const size_t before = scan - stream->bytes;
    memcpy(mempcpy(mempcpy(longer.bytes, stream->bytes, before), preset, sizeof preset), scan,
           stream->size - before);
    const bool is_sound = vh_dicom_decode_jpeg_ls(&longer, samples);
    free(longer.bytes);
    return is_sound;
}

/* Without the marker, the JPEG-LS decoder takes seconds to fail, and others make up the rest. */
static bool has_end_marker(const vh_dicom_stream *stream) {
    for (size_t end = stream->size; end >= 2; end--)
        if (stream->bytes[end - 2] == 0xff && stream->bytes[end - 1] == 0xd9)
            return true;
    return false;
}

static int decode_jpeg(const vh_dicom_pixels *pixels, vh_dicom_stream *stream, int channel,
                       void *samples) {
    const int bytes = stream->precision > 8 ? 2 : 1;
    if (bytes > pixels->bytes || pixels->bytes > 2)
        return VH_DICOM_BAD_STREAM;
    const int64_t count = (int64_t)stream->rows * stream->columns;
    const bool is_direct = stream->channels == 1 && bytes == pixels->bytes;
    uint8_t *decoded = is_direct ? samples : malloc(count * stream->channels * bytes);
    if (!decoded)
        return ENOMEM;
    const bool is_sound = pixels->codec == VH_DICOM_JPEG
                              ? vh_dicom_decode_jpeg(stream, pixels->is_ycbcr, decoded)
                              : decode_jpeg_ls(stream, decoded);
    if (is_sound && !is_direct)
        vh_dicom_take_channel(decoded + (ptrdiff_t)channel * bytes, bytes, stream->channels, count,
                              pixels->bytes, samples);
    if (!is_direct)
        free(decoded);
    return is_sound ? 0 : VH_DICOM_BAD_STREAM;
}

int vh_dicom_decompress(const vh_dicom_pixels *pixels, uint8_t *bytes, size_t size, int channel,
                        int *bits, void *samples) {
    vh_dicom_stream stream = {NULL, size, pixels->rows, pixels->columns, pixels->channels, *bits};
    stream.bytes = bytes; /* DCMTK does not take it as const */
    if (!vh_dicom_check_stream(pixels->codec, &stream))
        return VH_DICOM_BAD_STREAM;
    if (pixels->codec == VH_DICOM_RLE)
        return decode_rle(&stream, pixels->bytes, channel, samples) ? 0 : VH_DICOM_BAD_STREAM;
    if (!has_end_marker(&stream))
        return VH_DICOM_BAD_STREAM;
    int result = 0;
    if (pixels->codec != VH_DICOM_JPEG_2000)
        result = decode_jpeg(pixels, &stream, channel, samples);
    else if (!vh_dicom_decode_jpeg_2000(&stream, channel, pixels->bytes, samples))
        result = VH_DICOM_BAD_STREAM;
    if (pixels->codec != VH_DICOM_JPEG)
        *bits = (int)vh_min(*bits, stream.precision);
    return result;
}
