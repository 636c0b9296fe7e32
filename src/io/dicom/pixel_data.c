/* Reads how a file stores its pixels, and finds the bytes of each frame. */
#include "io/dicom/attributes.h"
#include "io/dicom/file.h"
#include "io/input.h"
#include "util/text.h"

#include <errno.h>
#include <math.h>
#include <string.h>
#include <unistd.h>

enum { FLOAT_PIXELS = 8, DOUBLE_PIXELS = 9, INTEGER_PIXELS = 0x10 };
#define UNDEFINED_LENGTH UINT32_MAX
#define ITEM_TAG "\xfe\xff\x00\xe0"
#define SEQUENCE_END_TAG "\xfe\xff\xdd\xe0"

const char *vh_dicom_codec_name(vh_dicom_codec codec) {
    static const char *const names[] = {"", "deflated", "RLE", "JPEG", "JPEG-LS", "JPEG 2000"};
    return names[codec];
}

static uint32_t number_at(const uint8_t *bytes, int count, bool is_big_endian) {
    uint32_t number = 0;
    for (int at = 0; at < count; at++)
        number = number << 8 | bytes[is_big_endian ? at : count - 1 - at];
    return number;
}

static uint32_t element_number(const vh_dicom_header *header) {
    return number_at(header->next + 2, 2, header->is_big_endian);
}

static uint32_t value_length(const vh_dicom_header *header) {
    return number_at(header->next + (header->has_explicit_vr ? 8 : 4), 4, header->is_big_endian);
}

static int64_t value_offset(const vh_dicom_header *header) {
    return header->end + (header->has_explicit_vr ? 12 : 8);
}

bool vh_dicom_has_pixel_data(const vh_dicom_header *header) {
    const uint32_t element = element_number(header);
    return !header->problem && number_at(header->next, 2, header->is_big_endian) == 0x7fe0 &&
           (element == FLOAT_PIXELS || element == DOUBLE_PIXELS || element == INTEGER_PIXELS);
}

/* Some writers leave the transfer syntax of a file that they have decompressed. */
static void read_codec(const vh_dicom_header *header, vh_dicom_file *file) {
    static const char root[] = "1.2.840.10008.1.2.";
    static const char *const endings[] = {[VH_DICOM_RLE] = "5",
                                          [VH_DICOM_JPEG] = "4.50\\4.51\\4.53\\4.55\\4.57\\4.70",
                                          [VH_DICOM_JPEG_LS] = "4.80\\4.81",
                                          [VH_DICOM_JPEG_2000] = "4.90\\4.91\\4.201\\4.202\\4.203"};
    vh_dicom_pixels *pixels = &file->pixels;
    pixels->deflated_from = header->deflated_from;
    pixels->codec = header->deflated_from ? VH_DICOM_DEFLATED : VH_DICOM_NATIVE;
    if (value_length(header) != UNDEFINED_LENGTH)
        return;
    char uid[VH_DICOM_TEXT_SIZE];
    const bool is_standard =
        vh_starts_with(vh_dicom_code(header->meta, VH_TAG_TRANSFER_SYNTAX, uid), root);
    for (size_t codec = VH_DICOM_RLE; is_standard && codec < VH_COUNT(endings); codec++)
        if (vh_dicom_has_value(uid + strlen(root), endings[codec]))
            pixels->codec = codec;
    if (pixels->codec < VH_DICOM_RLE)
        vh_dicom_mark_unsupported(file, "has a transfer syntax that cannot be decoded, such as "
                                        "MPEG, JPEG XL or a maker's own");
}

static void read_sample_type(const vh_dicom_header *header, vh_dicom_file *file) {
    vh_dicom_pixels *pixels = &file->pixels;
    const uint32_t element = element_number(header);
    const int allocated = vh_dicom_integer(header->data, VH_TAG_BITS_ALLOCATED, 0);
    const bool is_signed = vh_dicom_integer(header->data, VH_TAG_PIXEL_REPRESENTATION, 0) == 1;
    pixels->bytes = allocated == 8 ? 1 : allocated == 16 ? 2 : 4;
    pixels->type = allocated == 8    ? (is_signed ? VH_STORED_INT8 : VH_STORED_UINT8)
                   : allocated == 16 ? (is_signed ? VH_STORED_INT16 : VH_STORED_UINT16)
                                     : (is_signed ? VH_STORED_INT32 : VH_STORED_UINT32);
    if (element != INTEGER_PIXELS) {
        pixels->bytes = element == FLOAT_PIXELS ? 4 : 8;
        pixels->type = element == FLOAT_PIXELS ? VH_STORED_FLOAT32 : VH_STORED_FLOAT64;
        pixels->bits = 8 * pixels->bytes;
        if (pixels->codec >= VH_DICOM_RLE)
            vh_dicom_mark_damaged(file, "has compressed floats");
    } else if (allocated != 8 * pixels->bytes) {
        vh_dicom_mark_unsupported(file, "has pixels that are not of 8, 16 or 32 bits");
    } else {
        pixels->bits = vh_dicom_integer(header->data, VH_TAG_BITS_STORED, allocated);
        if (pixels->bits < 1 || pixels->bits > allocated)
            pixels->bits = allocated;
        const int high_bit = vh_dicom_integer(header->data, VH_TAG_HIGH_BIT, 0);
        if (pixels->codec <= VH_DICOM_RLE && high_bit >= pixels->bits && high_bit < allocated)
            pixels->shift = high_bit + 1 - pixels->bits;
    }
    pixels->swaps = header->is_big_endian != (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__);
    /* Writers disagree on the order of such bytes. */
    if (header->is_big_endian && pixels->bytes != 2 && memcmp(header->next + 4, "OW", 2) == 0)
        vh_dicom_mark_unsupported(file, "packs its pixels into big-endian words of another size");
}

/* The JPEG decoders turn luminance and chrominance back into RGB. */
static void read_colour(vh_dicom_item *data, vh_dicom_file *file) {
    vh_dicom_pixels *pixels = &file->pixels;
    char model[VH_DICOM_TEXT_SIZE];
    vh_dicom_code(data, VH_TAG_PHOTOMETRIC, model);
    const int channels = vh_dicom_integer(data, VH_TAG_SAMPLES_PER_PIXEL, 1);
    pixels->channels = channels == 3 ? 3 : 1;
    pixels->is_planar = vh_dicom_integer(data, VH_TAG_PLANAR_CONFIGURATION, 0) == 1;
    pixels->is_ycbcr = pixels->codec == VH_DICOM_JPEG && channels == 3 &&
                       vh_dicom_has_value(model, "YBR_FULL\\YBR_FULL_422");
    file->is_inverted = strcmp(model, "MONOCHROME1") == 0;
    const bool is_grey = !*model || file->is_inverted || strcmp(model, "MONOCHROME2") == 0;
    const bool is_rgb =
        strcmp(model, "RGB") == 0 || pixels->is_ycbcr ||
        (pixels->codec == VH_DICOM_JPEG_2000 && vh_dicom_has_value(model, "YBR_RCT\\YBR_ICT"));
    if (!(channels == 1 ? is_grey : channels == 3 && is_rgb))
        vh_dicom_mark_unsupported(file, "has a palette or a colour model other than RGB");
}

static void read_value_rules(vh_dicom_item *data, vh_dicom_file *file) {
    const vh_dicom_pixels *pixels = &file->pixels;
    file->has_lookup_table = vh_dicom_next_item(data, VH_TAG_MODALITY_LUT, NULL);
    if (file->has_lookup_table && pixels->bytes > 2)
        vh_dicom_mark_unsupported(file, "has a lookup table for pixels of over 16 bits");
    /* Writers often give the padding's 16 bits the wrong sign. */
    const int32_t padding = vh_dicom_integer(data, VH_TAG_PADDING_VALUE, VH_DICOM_NO_NUMBER);
    file->padding = pixels->type == VH_STORED_INT16 ? (int16_t)padding : (uint16_t)padding;
    if (padding == VH_DICOM_NO_NUMBER || pixels->bytes != 2 || file->has_lookup_table)
        file->padding = NAN;
}

static int64_t frame_bytes(const vh_dicom_pixels *pixels) {
    return (int64_t)pixels->rows * pixels->columns * pixels->channels * pixels->bytes;
}

int64_t vh_dicom_read_layout(const vh_dicom_header *header, vh_dicom_file *file) {
    vh_dicom_pixels *pixels = &file->pixels;
    read_codec(header, file);
    read_sample_type(header, file);
    read_colour(header->data, file);
    read_value_rules(header->data, file);
    pixels->rows = (uint16_t)vh_dicom_integer(header->data, VH_TAG_ROWS, 0);
    pixels->columns = (uint16_t)vh_dicom_integer(header->data, VH_TAG_COLUMNS, 0);
    if (frame_bytes(pixels) == 0)
        vh_dicom_mark_damaged(file, "gives no number of rows or columns");
    const int64_t room = file->size * (header->deflated_from ? VH_MAX_DEFLATE_RATIO : 1);
    if (pixels->codec >= VH_DICOM_RLE || file->problem)
        return file->size / VH_DICOM_ITEM_BYTES;
    if (value_offset(header) + value_length(header) > room)
        vh_dicom_mark_damaged(file, "is cut short");
    return vh_min(value_length(header), room) / frame_bytes(pixels);
}

/* Pads what the file lacks with zeros. */
static void read_at(int descriptor, int64_t offset, uint8_t bytes[12], vh_dicom_file *file) {
    memset(bytes, 0, 12);
    if (pread(descriptor, bytes, 12, offset) < 0)
        file->error = errno;
}

/* Anything may follow the pixel data, but padding that states its length shows a cut. */
static void check_trailing_padding(const vh_dicom_header *header, int descriptor, int64_t end,
                                   vh_dicom_file *file) {
    if (end >= file->size || header->deflated_from)
        return;
    vh_dicom_header trailer = *header;
    trailer.end = end;
    read_at(descriptor, end, trailer.next, file);
    const char *tag = header->is_big_endian ? "\xff\xfc\xff\xfc" : "\xfc\xff\xfc\xff";
    if (memcmp(trailer.next, tag, vh_min(4, file->size - end)) == 0 &&
        value_offset(&trailer) + value_length(&trailer) > file->size)
        vh_dicom_mark_damaged(file, "is cut short");
}

static bool starts_frame(const uint8_t *bytes, vh_dicom_codec codec) {
    return codec == VH_DICOM_RLE ||
           (codec == VH_DICOM_JPEG_2000
                ? memcmp(bytes, "\xff\x4f\xff\x51", 4) == 0 || memcmp(bytes, "\0\0\0\x0c", 4) == 0
                : memcmp(bytes, "\xff\xd8\xff", 3) == 0);
}

/* The offset table may be empty or wrong, so each frame is found by the start of its stream. The
 * table is the first item. Returns the end of the last. */
static int64_t locate_fragments(int descriptor, int64_t offset, vh_dicom_file *file) {
    int64_t found = 0;
    uint8_t item[12];
    for (bool is_table = true;; is_table = false) {
        read_at(descriptor, offset, item, file);
        if (memcmp(item, ITEM_TAG, 4) != 0)
            break;
        const int64_t length = number_at(item + 4, 4, false), start = offset;
        offset += VH_DICOM_ITEM_BYTES + length;
        if (is_table || length == 0)
            continue;
        if (found == 0 || (file->frame_count > 1 && starts_frame(item + 8, file->pixels.codec))) {
            if (++found > file->frame_count)
                break;
            file->frames[found - 1].offset = start;
        }
        file->frames[found - 1].bytes = offset - file->frames[found - 1].offset;
    }
    if (offset + VH_DICOM_ITEM_BYTES > file->size)
        vh_dicom_mark_damaged(file, "is cut short");
    else if (found != file->frame_count || memcmp(item, SEQUENCE_END_TAG, 4) != 0)
        vh_dicom_mark_damaged(file,
                              "has compressed pixel data that does not divide into its frames");
    return offset + VH_DICOM_ITEM_BYTES;
}

void vh_dicom_locate_frames(const vh_dicom_header *header, int descriptor, vh_dicom_file *file) {
    const int64_t start = value_offset(header), bytes = frame_bytes(&file->pixels);
    if (file->pixels.codec >= VH_DICOM_RLE) {
        check_trailing_padding(header, descriptor, locate_fragments(descriptor, start, file), file);
        return;
    }
    for (int64_t at = 0; at < file->frame_count; at++) {
        file->frames[at].offset = start + at * bytes;
        file->frames[at].bytes = bytes;
    }
    if (value_length(header) / bytes > file->frame_count && bytes > 1)
        vh_dicom_mark_damaged(file, "has pixel data for more frames than its header describes");
    check_trailing_padding(header, descriptor, start + value_length(header), file);
}
