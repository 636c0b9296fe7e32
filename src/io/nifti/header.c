/* nifticlib's own converters trust the sizes, repair fields that must be kept, and print. */
#include "io/nifti/header.h"

#include "io/formats.h"
#include "io/nifti/spm.h"

#include <byteswap.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

_Static_assert(sizeof(nifti_1_header) == VH_START_BYTES, "a file's start is a NIfTI-1 header");
_Static_assert(sizeof(nifti_2_header) == VH_NIFTI_HEADER_BYTES, "the geometry keeps a header");

/* Past any real file, and far from overflow when the voxels are added. */
#define MAX_OFFSET (INT64_C(1) << 60)

static const char assumed_mark[] = "no orientation", padding_mark[] = "padding ";
_Static_assert(sizeof assumed_mark == sizeof((nifti_2_header *)0)->unused_str, "the mark must fit");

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
        COPY(intent_p1);         \
        COPY(intent_p2);         \
        COPY(intent_p3);         \
        COPY_ARRAY(intent_name); \
        COPY(cal_min);           \
        COPY(cal_max);           \
        COPY_ARRAY(descrip);     \
        COPY_ARRAY(aux_file);    \
    } while (0)

int16_t vh_nifti_padding(const nifti_2_header *header) {
    const char *mark = header->unused_str;
    if (memcmp(mark, padding_mark, strlen(padding_mark)) != 0 || mark[sizeof assumed_mark - 1])
        return 0;
    return (int16_t)strtol(mark + strlen(padding_mark), NULL, 10);
}

void vh_nifti_mark_padding(nifti_2_header *header, int16_t padding) {
    memset(header->unused_str, 0, sizeof header->unused_str);
    if (padding != 0)
        snprintf(header->unused_str, sizeof header->unused_str, "%s%d", padding_mark, padding);
}

void vh_nifti_mark_assumed(nifti_2_header *header, bool assumed) {
    if (assumed)
        memcpy(header->unused_str, assumed_mark, sizeof assumed_mark);
    else
        vh_nifti_mark_padding(header, vh_nifti_padding(header));
}

bool vh_nifti_is_assumed(const nifti_2_header *header) {
    return memcmp(header->unused_str, assumed_mark, sizeof assumed_mark) == 0;
}

nifti_2_header vh_nifti_widen(const nifti_1_header *from) {
    nifti_2_header to = {0};
    COPY_SHARED_FIELDS();
    memcpy(to.unused_str, from->db_name, sizeof to.unused_str);
    vh_nifti_mark_assumed(&to, vh_nifti_is_assumed(&to));
    return to;
}

nifti_1_header vh_nifti_narrow(const nifti_2_header *from) {
    nifti_1_header to = {0};
    COPY_SHARED_FIELDS();
    if (vh_nifti_is_assumed(from) || vh_nifti_padding(from))
        memcpy(to.db_name, from->unused_str, sizeof from->unused_str);
    return to;
}

void vh_nifti_complete_version_2(nifti_2_header *header, bool paired) {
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
    COPY(cal_min);
    COPY(cal_max);
    COPY_ARRAY(descrip);
    COPY_ARRAY(aux_file);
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
    if (file->version == 0)
        vh_spm_place_by_origin(start, file);
    const bool sane = header.vox_offset >= 0 && header.vox_offset <= (float)MAX_OFFSET;
    file->header.vox_offset = sane ? (int64_t)header.vox_offset : -1;
}

static void parse_version_2(const uint8_t *bytes, vh_nifti_file *file) {
    memcpy(&file->header, bytes, sizeof file->header);
    file->version = 2;
    file->swapped = file->header.sizeof_hdr != sizeof file->header;
    if (file->swapped)
        swap_nifti_header(&file->header, 2);
    file->paired = memcmp(file->header.magic, "ni2", 4) == 0;
}

static vh_status check_magic(const vh_input *input, const uint8_t *bytes,
                             const vh_nifti_file *file) {
    nifti_1_header narrow;
    memcpy(&narrow, bytes, sizeof narrow);
    const char *magic = file->header.magic;
    if (file->version == 2 ? !file->paired && memcmp(magic, "n+2", 4) != 0
                           : NIFTI_VERSION(narrow) > 1)
        return vh_fail_file(input->context, input->path,
                            "the NIfTI-%d header is damaged (wrong magic); export the image again",
                            file->version == 2 ? 2 : 1);
    /* These bytes exist to show that a transfer changed line ends. Some writers leave them 0. */
    if (magic[4] != 0 && memcmp(magic + 4, "\r\n\032\n", 4) != 0)
        return vh_fail_file(input->context, input->path,
                            "the file was damaged by a transfer as text; copy it again as binary");
    return VH_OK;
}

int vh_nifti_component_axis(const nifti_2_header *header) {
    int long_axes = 0, last = 0;
    for (int axis = 3; axis < 7; axis++) {
        long_axes += vh_nifti_size(header, axis) != 1;
        last = vh_nifti_size(header, axis) != 1 ? axis : last;
    }
    return long_axes == 1 && last > 3 ? last : 0;
}

/* Some writers give an unused axis the length 0, and vector images count their components along
 * dim[5]. Both become what any other file has: lengths from 1, and volumes along dim[4]. */
static void normalise_sizes(vh_nifti_file *file) {
    static const char *const anomalies[] = {"dim[3] is 0", "dim[4] is 0", "dim[5] is 0",
                                            "dim[6] is 0", "dim[7] is 0"};
    int64_t *dim = file->header.dim;
    for (int64_t at = dim[0] <= 7 ? dim[0] : 0; at >= 3; at--) {
        if (dim[at] == 0) {
            dim[at] = 1;
            dim[0] -= at == dim[0];
            file->anomaly = anomalies[at - 3];
        }
    }
    memcpy(file->stated_dim, dim, sizeof file->stated_dim);
    const int axis = dim[0] <= 7 ? vh_nifti_component_axis(&file->header) : 0;
    if (axis > 0 && dim[axis + 1] > 1) {
        dim[0] = 4;
        dim[4] = dim[axis + 1];
        dim[axis + 1] = 1;
    }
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
    uint8_t bytes[sizeof(nifti_2_header)];
    memcpy(bytes, start, VH_START_BYTES);
    VH_TRY(vh_input_read(input, bytes + input->position, header_bytes - input->position));
    VH_TRY(vh_nifti_parse_header(input->context, bytes, header_bytes, file));
    VH_TRY(check_magic(input, bytes, file));
    VH_TRY(check_sizes(input, &file->header));
    /* The standard reads a smaller offset, 0 included, as the least possible one. */
    const int least_offset = file->paired ? 0 : header_bytes + VH_NIFTI_EXTENDER_BYTES;
    if (file->header.vox_offset < least_offset) {
        file->header.vox_offset = least_offset;
        file->anomaly = "vox_offset is inside the header";
    }
    return VH_OK;
}

vh_status vh_nifti_parse_header(vh_context *context, const void *bytes, size_t size,
                                vh_nifti_file *file) {
    const size_t stated = bytes && size >= VH_START_BYTES ? vh_nifti_header_bytes(bytes) : 0;
    *file = (vh_nifti_file){0};
    if (stated == 0 || stated > size)
        return vh_fail(context, VH_ERROR_ARGUMENT, "these bytes are no whole NIfTI header");
    if (stated == sizeof file->header)
        parse_version_2(bytes, file);
    else
        parse_version_1(bytes, file);
    normalise_sizes(file);
    return VH_OK;
}

vh_status vh_image_set_nifti_header(vh_context *context, vh_image *image, const void *header,
                                    size_t bytes) {
    vh_nifti_file file;
    VH_TRY(vh_nifti_parse_header(context, header, bytes, &file));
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
    const vh_geometry *geometry = &image->geometry;
    if (!geometry->has_header && !geometry->orientation_assumed &&
        !isnan(vh_image_voxel_mm3(image)))
        return false;
    nifti_2_header whole = vh_nifti_header_for(image);
    vh_nifti_mark_assumed(&whole, geometry->orientation_assumed);
    vh_nifti_complete_version_2(&whole, false);
    memcpy(header, &whole, sizeof whole);
    return true;
}
