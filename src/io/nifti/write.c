/* Writes NIfTI, as one file or a pair. */
#include "core/unrounded.h"
#include "io/nifti/format.h"
#include "io/output/writer.h"
#include "util/names.h"

#include <stdlib.h>
#include <string.h>

/* CIFTI's intents, which are only defined for NIfTI-2. */
enum { FIRST_CIFTI_INTENT = 3000, LAST_CIFTI_INTENT = 3099 };

typedef struct encoded_header {
    uint8_t bytes[sizeof(nifti_2_header) + VH_NIFTI_EXTENDER_BYTES];
    int64_t size;
} encoded_header;

static int64_t voxel_bytes(const vh_image *image) {
    return (int64_t)(vh_image_lost_digits(image) ? sizeof(double) : vh_type_size(image->type));
}

static nifti_2_header describe(const vh_image *image) {
    nifti_2_header header = vh_nifti_header_for(image);
    header.datatype =
        (int16_t)(vh_image_lost_digits(image) ? DT_FLOAT64 : vh_nifti_code(image->type));
    header.bitpix = (int16_t)(8 * voxel_bytes(image));
    header.scl_slope = 1;
    header.scl_inter = 0;
    vh_nifti_mark_assumed(&header, image->geometry.orientation_assumed);
    vh_nifti_describe_values(image, &header);
    return header;
}

static bool fits_float(double value) {
    return isnan(value) || (float)value == value;
}

static bool intent_fits_version_1(const nifti_2_header *header) {
    const int code = header->intent_code;
    return code == (int16_t)code && (code < FIRST_CIFTI_INTENT || code > LAST_CIFTI_INTENT) &&
           fits_float(header->intent_p1) && fits_float(header->intent_p2) &&
           fits_float(header->intent_p3);
}

static encoded_header encode(const vh_image *image, bool paired, int64_t extension_bytes) {
    nifti_2_header wide = describe(image);
    encoded_header encoded = {.size = VH_NIFTI_EXTENDER_BYTES};
    if (vh_nifti_fits_version_1(&wide) && intent_fits_version_1(&wide)) {
        nifti_1_header narrow = vh_nifti_narrow(&wide);
        encoded.size += narrow.sizeof_hdr = sizeof narrow;
        narrow.vox_offset = paired ? 0 : (float)(encoded.size + extension_bytes);
        memcpy(narrow.magic, paired ? "ni1" : "n+1", sizeof narrow.magic);
        memcpy(encoded.bytes, &narrow, sizeof narrow);
    } else {
        vh_nifti_complete_version_2(&wide, paired);
        wide.vox_offset += paired ? 0 : extension_bytes;
        encoded.size += sizeof wide;
        memcpy(encoded.bytes, &wide, sizeof wide);
    }
    encoded.bytes[encoded.size - VH_NIFTI_EXTENDER_BYTES] = extension_bytes > 0;
    return encoded;
}

/* Leaves room for `bytes` of voxels after the extensions. */
static vh_status open_with_header(vh_context *context, vh_outputs *outputs, const vh_image *grid,
                                  const char *path, int64_t bytes, vh_writer *writer) {
    vh_bytes extensions;
    void *buffer;
    VH_TRY(vh_nifti_extensions(context, grid, path, &extensions, &buffer));
    const encoded_header header = encode(grid, !vh_name_has_format(path, ".nii"), extensions.size);
    vh_status status = vh_writer_open(context, outputs, path, (vh_bytes){header.bytes, header.size},
                                      extensions.size + bytes, writer);
    if (status == VH_OK && extensions.size > 0)
        status = vh_writer_add(writer, extensions);
    free(buffer);
    return status;
}

vh_status vh_nifti_begin(vh_context *context, vh_outputs *outputs, const vh_image *grid,
                         const char *path, vh_writer *voxels) {
    const int64_t bytes = vh_image_voxel_count(grid) * voxel_bytes(grid);
    if (vh_name_has_format(path, ".nii"))
        return open_with_header(context, outputs, grid, path, bytes, voxels);

    char other[PATH_MAX];
    vh_other_half_name(path, other);
    const bool names_header = vh_name_has_format(path, ".hdr");
    /* The header is renamed last, so that a reader who sees it finds the voxels too. */
    VH_TRY(vh_writer_open(context, outputs, names_header ? other : path, (vh_bytes){NULL, 0}, bytes,
                          voxels));
    vh_writer header_file = {0};
    const vh_status status =
        open_with_header(context, outputs, grid, names_header ? path : other, 0, &header_file);
    vh_writer_free(&header_file);
    return status;
}
