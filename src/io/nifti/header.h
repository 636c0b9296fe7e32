/* NIfTI headers. Every kind is handled as a NIfTI-2 header in this machine's byte order, which
 * holds any of the others exactly; that is also what vh_geometry keeps. */
#ifndef VH_IO_NIFTI_HEADER_H
#define VH_IO_NIFTI_HEADER_H

#include "core/image.h"
#include "io/input.h"

#include <nifti2_io.h>

/* NIfTI has no intent code for masks, so they carry this intent name. */
#define VH_MASK_INTENT "mask"

/* The bytes after a header that say whether extensions follow. */
enum { VH_NIFTI_EXTENDER_BYTES = 4 };

typedef struct vh_nifti_file {
    nifti_2_header header;
    int version; /* 1, 2, or 0 for Analyze 7.5 */
    bool swapped;
    bool paired;
    int64_t stated_dim[8]; /* `dim` before components were made volumes */
    const char *anomaly;   /* NULL, or a fault that is excused if the voxels end with their file */
} vh_nifti_file;

/* The size of the header that a file starts with, or 0 if it starts with none. */
int vh_nifti_header_bytes(const uint8_t *start);

/* Reads the rest of the header after `start`, and refuses impossible sizes and offsets. */
vh_status vh_nifti_read_header(vh_input *input, const uint8_t *start, vh_nifti_file *file);

/* The same for a caller's bytes, whose sizes and offset are not judged. */
vh_status vh_nifti_parse_header(vh_context *context, const void *bytes, size_t size,
                                vh_nifti_file *file);

/* The length of axis 0 to 6. */
static inline int64_t vh_nifti_size(const nifti_2_header *header, int axis) {
    return axis < header->dim[0] ? header->dim[axis + 1] : 1;
}

/* The axis, 4 to 6, that is the only one after k to be longer than 1; or else 0. */
int vh_nifti_component_axis(const nifti_2_header *header);

/* An orientation that only a convention gave must not pass for a stated one once it is an sform,
 * so a field that NIfTI leaves unused says so. */
void vh_nifti_mark_assumed(nifti_2_header *header, bool assumed);
bool vh_nifti_is_assumed(const nifti_2_header *header);
/* Otherwise, that field may hold the padding value that a DICOM file declared. 0 stands for none.
 */
void vh_nifti_mark_padding(nifti_2_header *header, int16_t padding);
int16_t vh_nifti_padding(const nifti_2_header *header);

/* These copy the fields that outputs have, which leaves out the size, magic and voxel offset. */
nifti_2_header vh_nifti_widen(const nifti_1_header *from);
nifti_1_header vh_nifti_narrow(const nifti_2_header *from);

/* Sets what those leave out, for a file with no extensions. */
void vh_nifti_complete_version_2(nifti_2_header *header, bool paired);

/* Fills the geometry and keeps the header in it. The notes name `path`. */
void vh_nifti_read_geometry(vh_context *context, const char *path, const nifti_2_header *header,
                            vh_geometry *geometry);
/* A header with the image's sizes and geometry. */
nifti_2_header vh_nifti_header_for(const vh_image *image);
/* Whether NIfTI-1's 16-bit sizes and 32-bit floats can hold them. */
bool vh_nifti_fits_version_1(const nifti_2_header *header);

#endif
