/* What DCMTK and OpenJPEG do for the DICOM reader. Any thread may call these functions, and none
 * of them prints. A build without the libraries has libraries/absent.c in their place. */
#ifndef VH_IO_DICOM_LIBRARIES_H
#define VH_IO_DICOM_LIBRARIES_H

#include "io/dicom/tags.h"
#include "voxhalo/context.h"

VH_BEGIN_C

bool vh_dicom_is_supported(void);

/* A data set, or an item of a sequence. The functions that take one accept NULL. */
typedef struct vh_dicom_item vh_dicom_item;

/* A file as far as its pixel data. */
typedef struct vh_dicom_header {
    void *owner;
    vh_dicom_item *meta, *data; /* after a failure, they hold what came before it */
    const char *problem;        /* NULL, or words that follow "the DICOM file" */
    bool is_big_endian, has_explicit_vr;
    int64_t deflated_from; /* where the deflated part of the file begins, or 0 if it has none */
    int64_t end;           /* where parsing stopped, counted as if the file were not deflated */
    uint8_t next[12];      /* the bytes from there, padded with zeros */
} vh_dicom_header;

/* Returns false when out of memory. The header must be freed in any case. */
bool vh_dicom_parse(const char *path, vh_dicom_header *header);
void vh_dicom_header_free(vh_dicom_header *header);

/* Gives an attribute's values as text, with backslashes between them. Longer text is cut short.
 * The text is empty if the attribute is missing. */
void vh_dicom_text(vh_dicom_item *item, vh_dicom_tag tag, char *text, size_t size);
/* Converts text from the data set's character set to UTF-8, in place, or else empties it. */
void vh_dicom_to_utf8(vh_dicom_item *data, char *text, size_t size);
/* Returns an attribute's 16-bit words, which last as long as the header, or NULL. */
const uint16_t *vh_dicom_words(vh_dicom_item *item, vh_dicom_tag tag, size_t *count);
/* Returns the item that follows `previous` in a sequence, or its first one if that is NULL. */
vh_dicom_item *vh_dicom_next_item(vh_dicom_item *item, vh_dicom_tag tag, vh_dicom_item *previous);

/* Tells whether this UID is that of a kind of object with pixels. */
bool vh_dicom_is_image_class(const char *uid);

/* A compressed frame. Each decoder returns false if the stream is damaged or of another size. */
typedef struct vh_dicom_stream {
    uint8_t *bytes;
    size_t size;
    int rows, columns, channels;
    int precision; /* in bits; the JPEG 2000 decoder sets it, and the others are told */
} vh_dicom_stream;

/* These give interleaved channels, of one byte up to a precision of 8, and otherwise of two. */
bool vh_dicom_decode_jpeg(const vh_dicom_stream *stream, bool is_ycbcr, void *samples);
bool vh_dicom_decode_jpeg_ls(const vh_dicom_stream *stream, void *samples);
/* Decodes one segment, which has a byte for each pixel, to every `step`th byte. */
bool vh_dicom_decode_rle(const vh_dicom_stream *segment, int step, uint8_t *bytes);
/* Gives one channel, in samples of 1, 2 or 4 bytes. */
bool vh_dicom_decode_jpeg_2000(vh_dicom_stream *stream, int channel, int sample_bytes,
                               void *samples);

VH_END_C
#endif
