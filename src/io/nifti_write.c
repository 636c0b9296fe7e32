/* Writes NIfTI, as one file or a pair. */
#include "io/convert.h"
#include "io/formats.h"
#include "io/nifti_header.h"
#include "io/outputs.h"
#include "io/writer.h"
#include "util/names.h"

#include <string.h>

typedef struct encoded_header {
    uint8_t bytes[sizeof(nifti_2_header) + VH_NIFTI_EXTENDER_BYTES];
    int64_t size;
} encoded_header;

static nifti_2_header describe(const vh_image *image) {
    nifti_2_header header = vh_nifti_header_for(image);
    header.datatype = (int16_t)vh_nifti_code(image->type);
    header.bitpix = (int16_t)(8 * vh_type_size(image->type));
    header.scl_slope = 1;
    header.scl_inter = 0;
    /* These describe the input's values, not the result's. */
    header.cal_min = header.cal_max = 0;
    header.intent_p1 = header.intent_p2 = header.intent_p3 = 0;
    memset(header.descrip, 0, sizeof header.descrip);
    memset(header.aux_file, 0, sizeof header.aux_file);
    memset(header.intent_name, 0, sizeof header.intent_name);
    header.intent_code = image->content == VH_CONTENT_LABELS ? NIFTI_INTENT_LABEL : 0;
    if (image->content == VH_CONTENT_MASK)
        memcpy(header.intent_name, VH_MASK_INTENT, sizeof VH_MASK_INTENT);
    return header;
}

static encoded_header encode(const vh_image *image, bool paired) {
    nifti_2_header wide = describe(image);
    encoded_header encoded = {.size = VH_NIFTI_EXTENDER_BYTES};
    if (vh_nifti_fits_version_1(&wide)) {
        nifti_1_header narrow = vh_nifti_narrow(&wide);
        encoded.size += narrow.sizeof_hdr = sizeof narrow;
        narrow.vox_offset = paired ? 0 : (float)encoded.size;
        memcpy(narrow.magic, paired ? "ni1" : "n+1", sizeof narrow.magic);
        memcpy(encoded.bytes, &narrow, sizeof narrow);
    } else {
        vh_nifti_seal_version_2(&wide, paired);
        encoded.size += sizeof wide;
        memcpy(encoded.bytes, &wide, sizeof wide);
    }
    return encoded;
}

vh_status vh_nifti_check(vh_context *context, const char *path) {
    if (strstr(path, VH_SLICE_FIELD))
        return vh_fail(context, VH_ERROR_ARGUMENT,
                       "%s: only PNG is written slice by slice; drop {k} or end the name with .png",
                       path);
    VH_TRY(vh_check_file(context, path));
    if (vh_name_has_format(path, ".nii"))
        return VH_OK;
    char other[PATH_MAX];
    vh_other_half_name(path, other);
    return vh_check_file(context, other);
}

vh_status vh_nifti_begin(vh_context *context, vh_outputs *outputs, const vh_image *grid,
                         const char *path, vh_writer *voxels) {
    const bool paired = !vh_name_has_format(path, ".nii");
    const encoded_header encoded = encode(grid, paired);
    const vh_bytes header = {encoded.bytes, encoded.size};
    const int64_t bytes = (int64_t)vh_image_bytes(grid);
    if (!paired)
        return vh_writer_open(context, outputs, path, header, bytes, voxels);

    char other[PATH_MAX];
    vh_other_half_name(path, other);
    const bool names_header = vh_name_has_format(path, ".hdr");
    /* The header appears last, so that whoever sees it finds the voxels too. */
    VH_TRY(vh_writer_open(context, outputs, names_header ? other : path, (vh_bytes){NULL, 0}, bytes,
                          voxels));
    vh_writer header_file = {0};
    const vh_status status =
        vh_writer_open(context, outputs, names_header ? path : other, header, 0, &header_file);
    vh_writer_free(&header_file);
    return status;
}

vh_status vh_nifti_write(vh_context *context, vh_outputs *outputs, const vh_image *image,
                         const char *path) {
    vh_writer voxels = {0};
    vh_status status = vh_nifti_begin(context, outputs, image, path, &voxels);
    if (status == VH_OK)
        status = vh_writer_add(&voxels, (vh_bytes){image->data, (int64_t)vh_image_bytes(image)});
    vh_writer_free(&voxels);
    return status;
}
