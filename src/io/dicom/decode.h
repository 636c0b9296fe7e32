/* Reads and decodes frames. */
#ifndef VH_IO_DICOM_DECODE_H
#define VH_IO_DICOM_DECODE_H

#include "io/dicom/file.h"

/* The state of one thread. It starts as {0}. */
typedef struct vh_dicom_decoder {
    const vh_dicom_file *inflated_file; /* the last deflated file, whose frames are kept */
    uint8_t *inflated;
    vh_dicom_file failure; /* after a failure, the file's path with its error or problem */
} vh_dicom_decoder;

/* Returns the type of the samples that vh_dicom_decode gives for this file. */
vh_stored_type vh_dicom_sample_type(const vh_dicom_file *file);
int vh_dicom_sample_bytes(const vh_dicom_file *file);

/* Gives one channel of a frame in this machine's byte order, masked to its bits, sign-extended and
 * passed through any lookup table. */
bool vh_dicom_decode(vh_dicom_decoder *decoder, const vh_dicom_frame *frame, int channel,
                     void *samples);
/* Tells, without decoding it, whether a frame can have the size that its file claims. */
bool vh_dicom_check_frame(vh_dicom_decoder *decoder, const vh_dicom_frame *frame);
void vh_dicom_decoder_free(vh_dicom_decoder *decoder);

/* Tells whether a stream can hold its rows and columns. Sets the precision of JPEG and JPEG-LS. */
bool vh_dicom_check_stream(vh_dicom_codec codec, vh_dicom_stream *stream);
/* Decodes the joined fragments of a frame. It lowers `*bits` to the stream's precision, if the sign
 * lies there. Returns 0, ENOMEM or VH_DICOM_BAD_STREAM. */
enum { VH_DICOM_BAD_STREAM = -2 };
int vh_dicom_decompress(const vh_dicom_pixels *pixels, uint8_t *bytes, size_t size, int channel,
                        int *bits, void *samples);
/* Copies every `step`th sample, and widens it from one byte if `from_bytes` is less than `bytes`.
 */
void vh_dicom_take_channel(const uint8_t *from, int from_bytes, int step, int64_t count, int bytes,
                           void *to);

#endif
