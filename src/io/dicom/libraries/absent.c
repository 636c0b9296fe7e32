/* Takes the place of DCMTK and OpenJPEG in a build without them. The reader asks
 * vh_dicom_is_supported first, and then calls none of the rest. */
#include "io/dicom/libraries.h"

bool vh_dicom_is_supported(void) {
    return false;
}

bool vh_dicom_parse(const char *path, vh_dicom_header *header) {
    return false;
}

void vh_dicom_header_free(vh_dicom_header *header) {}

void vh_dicom_text(vh_dicom_item *item, vh_dicom_tag tag, char *text, size_t size) {}

void vh_dicom_to_utf8(vh_dicom_item *data, char *text, size_t size) {}

const uint16_t *vh_dicom_words(vh_dicom_item *item, vh_dicom_tag tag, size_t *count) {
    return NULL;
}

vh_dicom_item *vh_dicom_next_item(vh_dicom_item *item, vh_dicom_tag tag, vh_dicom_item *previous) {
    return NULL;
}

bool vh_dicom_is_image_class(const char *uid) {
    return false;
}

bool vh_dicom_decode_jpeg(const vh_dicom_stream *stream, bool is_ycbcr, void *samples) {
    return false;
}

bool vh_dicom_decode_jpeg_ls(const vh_dicom_stream *stream, void *samples) {
    return false;
}

bool vh_dicom_decode_rle(const vh_dicom_stream *segment, int step, uint8_t *bytes) {
    return false;
}

bool vh_dicom_decode_jpeg_2000(vh_dicom_stream *stream, int channel, int sample_bytes,
                               void *samples) {
    return false;
}
