/* nifticlib's own converters trust the sizes, repair fields that must be kept, and print. */
#include "io/nifti_header.h"

#include "io/formats.h"
#include "util/names.h"

#include <byteswap.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

_Static_assert(sizeof(nifti_1_header) == VH_START_BYTES, "a file's start is a NIfTI-1 header");
_Static_assert(sizeof(nifti_2_header) == VH_NIFTI_HEADER_BYTES, "the geometry keeps a header");

/* Past any real file, and far from overflow when the voxels are added. */
#define MAX_OFFSET (INT64_C(1) << 60)

/* The field in which SPM keeps a voxel's index. */
enum { ANALYZE_ORIGINATOR_AT = 253 };

#define COPY(field) (to.field = (__typeof__(to.field))from->field)
#define COPY_ARRAY(field)                              \
    for (size_t at = 0; at < VH_COUNT(to.field); at++) \
    COPY(field[at])

#define COPY_SHARED_FIELDS()     \
    do {                         \
        COPY(datatype);          \
        COPY(bitpix);            \
        COPY_ARRAY(dim);         \
        COPY_ARRAY(pixdim);      \
        COPY(scl_slope);         \
        COPY(scl_inter);         \
        COPY(xyzt_units);        \
        COPY(dim_info);          \
        COPY(slice_code);        \
        COPY(slice_start);       \
        COPY(slice_end);         \
        COPY(slice_duration);    \
        COPY(toffset);           \
        COPY(qform_code);        \
        COPY(quatern_b);         \
        COPY(quatern_c);         \
        COPY(quatern_d);         \
        COPY(qoffset_x);         \
        COPY(qoffset_y);         \
        COPY(qoffset_z);         \
        COPY(sform_code);        \
        COPY_ARRAY(srow_x);      \
        COPY_ARRAY(srow_y);      \
        COPY_ARRAY(srow_z);      \
        COPY(intent_code);       \
        COPY_ARRAY(intent_name); \
    } while (0)

nifti_2_header vh_nifti_widen(const nifti_1_header *from) {
    nifti_2_header to = {0};
    COPY_SHARED_FIELDS();
    return to;
}

nifti_1_header vh_nifti_narrow(const nifti_2_header *from) {
    nifti_1_header to = {0};
    COPY_SHARED_FIELDS();
    return to;
}

void vh_nifti_seal_version_2(nifti_2_header *header, bool paired) {
    header->sizeof_hdr = sizeof *header;
    header->vox_offset = paired ? 0 : sizeof *header + VH_NIFTI_EXTENDER_BYTES;
    memcpy(header->magic, paired ? "ni2\0\r\n\032\n" : "n+2\0\r\n\032\n", sizeof header->magic);
}

int vh_nifti_header_bytes(const uint8_t *start) {
    uint32_t size;
    memcpy(&size, start, sizeof size);
    if (size > UINT16_MAX)
        size = bswap_32(size);
    return size == sizeof(nifti_1_header) || size == sizeof(nifti_2_header) ? (int)size : 0;
}

/* Analyze has other things where NIfTI has its forms. Scaling follows SPM2, as in nibabel. */
static nifti_2_header widen_analyze(const nifti_1_header *from) {
    nifti_2_header to = {0};
    COPY(datatype);
    COPY(bitpix);
    COPY_ARRAY(dim);
    COPY_ARRAY(pixdim);
    if (from->scl_slope != 0 && isfinite(from->scl_slope)) {
        COPY(scl_slope);
        COPY(scl_inter);
    } else if (from->glmax != from->glmin) {
        to.scl_slope =
            ((double)from->cal_max - from->cal_min) / ((double)from->glmax - from->glmin);
        to.scl_inter = from->cal_min - to.scl_slope * from->glmin;
    }
    return to;
}

static void parse_version_1(const uint8_t *start, vh_nifti_file *file) {
    nifti_1_header header;
    memcpy(&header, start, sizeof header);
    file->swapped = header.sizeof_hdr != sizeof header;
    if (file->swapped)
        swap_nifti_header(&header, 1);
    file->paired = memcmp(header.magic, "n+1", sizeof header.magic) != 0;
    file->version = !file->paired || memcmp(header.magic, "ni1", sizeof header.magic) == 0;
    file->header = file->version == 1 ? vh_nifti_widen(&header) : widen_analyze(&header);
    static const uint8_t no_origin[3 * sizeof(int16_t)];
    file->has_spm_origin = file->version == 0 &&
                           memcmp(start + ANALYZE_ORIGINATOR_AT, no_origin, sizeof no_origin) != 0;
    const bool sane = header.vox_offset >= 0 && header.vox_offset <= (float)MAX_OFFSET;
    file->header.vox_offset = sane ? (int64_t)header.vox_offset : -1;
}

static vh_status read_version_1(vh_input *input, const uint8_t *start, vh_nifti_file *file) {
    nifti_1_header header;
    memcpy(&header, start, sizeof header);
    if (NIFTI_VERSION(header) > 1)
        return vh_fail_file(input->context, input->path,
                            "the NIfTI-1 header is damaged (wrong magic); export the image again");
    parse_version_1(start, file);
    return VH_OK;
}

static void order_version_2(vh_nifti_file *file) {
    file->version = 2;
    file->swapped = file->header.sizeof_hdr != sizeof file->header;
    if (file->swapped)
        swap_nifti_header(&file->header, 2);
}

static vh_status read_version_2(vh_input *input, const uint8_t *start, vh_nifti_file *file) {
    nifti_2_header *header = &file->header;
    memcpy(header, start, VH_START_BYTES);
    VH_TRY(vh_input_read(input, (char *)header + VH_START_BYTES, sizeof *header - VH_START_BYTES));
    order_version_2(file);
    file->paired = memcmp(header->magic, "ni2", 4) == 0;
    if (!file->paired && memcmp(header->magic, "n+2", 4) != 0)
        return vh_fail_file(input->context, input->path,
                            "the NIfTI-2 header is damaged (wrong magic); export the image again");
    /* These bytes exist to show that a transfer changed line ends. Some writers leave them 0. */
    if (header->magic[4] != 0 && memcmp(header->magic + 4, "\r\n\032\n", 4) != 0)
        return vh_fail_file(input->context, input->path,
                            "the file was damaged by a transfer as text; copy it again as binary");
    return VH_OK;
}

static vh_status check_sizes(const vh_input *input, const nifti_2_header *header) {
    for (int at = 0; at <= header->dim[0] || at == 0; at++)
        if (header->dim[at] < 1 || header->dim[0] > 7)
            return vh_fail_file(input->context, input->path,
                                "the header is damaged (dim[%d] is %" PRId64
                                "); export the image again",
                                at, header->dim[at]);
    if (header->vox_offset < 0 || header->vox_offset > MAX_OFFSET)
        return vh_fail_file(
            input->context, input->path,
            "the header is damaged (impossible vox_offset); export the image again");
    return VH_OK;
}

vh_status vh_nifti_read_header(vh_input *input, const uint8_t *start, vh_nifti_file *file) {
    const int header_bytes = vh_nifti_header_bytes(start);
    VH_TRY(header_bytes == sizeof(nifti_2_header) ? read_version_2(input, start, file)
                                                  : read_version_1(input, start, file));
    VH_TRY(check_sizes(input, &file->header));
    /* The standard reads a smaller offset, 0 included, as the least possible one. */
    const int least_offset = file->paired ? 0 : header_bytes + VH_NIFTI_EXTENDER_BYTES;
    if (file->header.vox_offset < least_offset) {
        file->header.vox_offset = least_offset;
        file->doubt = "vox_offset is inside the header";
    }
    return VH_OK;
}

vh_status vh_image_set_nifti_header(vh_context *context, vh_image *image, const void *header,
                                    size_t bytes) {
    const size_t stated = header && bytes >= VH_START_BYTES ? vh_nifti_header_bytes(header) : 0;
    if (stated == 0 || stated > bytes)
        return vh_fail(context, VH_ERROR_ARGUMENT, "these bytes are no whole NIfTI header");
    vh_nifti_file file;
    if (stated == sizeof file.header) {
        memcpy(&file.header, header, stated);
        order_version_2(&file);
    } else {
        parse_version_1(header, &file);
    }
    bool fits = file.header.dim[0] >= 1 && file.header.dim[0] <= 7;
    for (int axis = 0; axis < 3; axis++)
        fits &= vh_nifti_size(&file.header, axis) == image->size[axis];
    for (int axis = 4; axis < 7; axis++)
        fits &= vh_nifti_size(&file.header, axis) == 1;
    if (!fits)
        return vh_fail(context, VH_ERROR_DATA, "the header's sizes are not the image's");
    vh_nifti_read_geometry(context, "the header", &file.header, &image->geometry);
    return VH_OK;
}

bool vh_image_nifti_header(const vh_image *image, unsigned char header[VH_NIFTI_HEADER_BYTES]) {
    if (!image->geometry.has_header)
        return false;
    nifti_2_header whole = vh_nifti_header_for(image);
    vh_nifti_seal_version_2(&whole, false);
    memcpy(header, &whole, sizeof whole);
    return true;
}
