/* What is kept of a DICOM file's header. Nothing here names or dates a person: identifiers are kept
 * only as checksums. */
#ifndef VH_IO_DICOM_FILE_H
#define VH_IO_DICOM_FILE_H

#include "core/image.h"
#include "io/dicom/libraries.h"

/* A folder may hold this many images, counting each frame. */
enum { VH_DICOM_MAX_FRAMES = 1000000 };
enum { VH_DICOM_NO_NUMBER = INT32_MAX, VH_DICOM_PREAMBLE_BYTES = 128 };

/* The tag and length before each fragment of compressed pixel data. */
enum { VH_DICOM_ITEM_BYTES = 8 };

typedef enum vh_dicom_codec {
    VH_DICOM_NATIVE,
    VH_DICOM_DEFLATED,
    VH_DICOM_RLE,
    VH_DICOM_JPEG,
    VH_DICOM_JPEG_LS,
    VH_DICOM_JPEG_2000
} vh_dicom_codec;

/* How the frames of a file are stored. */
typedef struct vh_dicom_pixels {
    int rows, columns, channels;
    vh_stored_type type;
    int bytes;       /* of a sample */
    int bits, shift; /* the value's own bits, and the unused ones below them */
    vh_dicom_codec codec;
    bool swaps, is_planar, is_ycbcr;
    int64_t deflated_from; /* as in vh_dicom_header */
} vh_dicom_pixels;

typedef enum vh_dicom_role { VH_DICOM_SCAN, VH_DICOM_LOCALIZER, VH_DICOM_CAPTURE } vh_dicom_role;

typedef struct vh_dicom_frame {
    const struct vh_dicom_file *file;
    int64_t offset, bytes; /* in the file, with the item headers between its fragments */
    int64_t number;        /* in its file, or in a concatenation of files */
    int32_t temporal_position, echo_number;
    double echo_ms; /* 0 if it is not given */
    int kind;       /* for vh_dicom_kind_name */
    vh_dicom_role role;
    bool is_placed;
    double position[3], axes[2][3]; /* in LPS: its first pixel, and unit vectors along i and j */
    double spacing[2], thickness;   /* along i, j and k; 0 if it is not given */
    double slope, intercept;
    double along; /* its position along its stack's normal, once it is in one */
} vh_dicom_frame;

typedef struct vh_dicom_file {
    char *path;
    int64_t size;
    bool is_dicom, starts_with_zeros;
    int error; /* an errno, if it could not be read */

    /* Why its pixels cannot be read, as words that follow "the DICOM file". If it has frames all
     * the same, that concerns only their stack. */
    const char *problem;
    bool is_damaged; /* or else it is sound, but not supported */

    uint64_t study, series, instance;
    int32_t series_number, instance_number; /* or VH_DICOM_NO_NUMBER */
    double acquisition[3]; /* its number, trigger time and time of day; 0 if they are not given */
    char modality[12];
    char *description;    /* or NULL */
    bool names_localizer; /* in its description */
    bool has_lookup_table, is_inverted;
    double padding; /* a stored value, or NaN */
    vh_dicom_pixels pixels;
    int64_t frame_count; /* 0 unless it is an image */
    vh_dicom_frame *frames;
} vh_dicom_file;

/* Tells from the first 132 bytes of a file, padded with zeros, whether it is DICOM. */
bool vh_dicom_starts_file(const uint8_t *start);

/* Fills in a file whose path and size are set. It takes its frames off `*frames_left`, and keeps
 * none if that is used up. Any thread may call it. */
void vh_dicom_read_file(vh_dicom_file *file, _Atomic int64_t *frames_left);
void vh_dicom_file_free(vh_dicom_file *file);

static inline void vh_dicom_mark_damaged(vh_dicom_file *file, const char *problem) {
    if (!file->problem) {
        file->problem = problem;
        file->is_damaged = true;
    }
}

static inline void vh_dicom_mark_unsupported(vh_dicom_file *file, const char *problem) {
    if (!file->problem)
        file->problem = problem;
}

/* Returns a word like "phase", or "" for an ordinary image. */
const char *vh_dicom_kind_name(int kind);
const char *vh_dicom_codec_name(vh_dicom_codec codec);

/* The parts of vh_dicom_read_file. The first reads all but the size of the pixels, and returns the
 * number of frames that the pixel data has room for. The last finds each frame in it. */
int64_t vh_dicom_read_layout(const vh_dicom_header *header, vh_dicom_file *file);
void vh_dicom_read_frames(const vh_dicom_header *header, vh_dicom_file *file);
void vh_dicom_locate_frames(const vh_dicom_header *header, int descriptor, vh_dicom_file *file);
/* Tells whether parsing stopped at pixel data. */
bool vh_dicom_has_pixel_data(const vh_dicom_header *header);

/* Sets the description, unless it may name or date a person. */
void vh_dicom_read_description(vh_dicom_item *data, vh_dicom_file *file);

#endif
