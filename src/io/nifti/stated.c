/* Gives an image of another format the header that it would have as NIfTI. Outputs and language
 * bindings then keep all that is known of its grid, and all that is not. */
#include "core/geometry.h"
#include "io/nifti/geometry.h"

#include <string.h>

static void take_header(vh_context *context, vh_image *image, const nifti_2_header *header) {
    vh_nifti_read_geometry(context, "the header", header, &image->geometry);
}

vh_status vh_nifti_state_spacing(vh_context *context, vh_image *image, const double spacing[3]) {
    nifti_2_header header = vh_nifti_header_for(image);
    for (int axis = 0; axis < 3; axis++)
        header.pixdim[axis + 1] = spacing[axis] > 0 || image->size[axis] > 1 ? spacing[axis] : 1;
    take_header(context, image, &header);
    return VH_OK;
}

/* ITK refuses an sform that rounding has sheared, unless a qform stands beside it. */
vh_status vh_nifti_state_affine(vh_context *context, vh_image *image, const double affine[12]) {
    VH_TRY(vh_image_set_affine(context, image, affine));
    nifti_2_header header = vh_nifti_header_for(image);
    if (header.qform_code == NIFTI_XFORM_UNKNOWN && !vh_grid_is_sheared(image)) {
        header.qform_code = NIFTI_XFORM_SCANNER_ANAT;
        vh_nifti_set_qform(&header, &image->geometry, true);
        /* More digits would call for NIfTI-2, which ITK does not read either. */
        header.quatern_b = (float)header.quatern_b;
        header.quatern_c = (float)header.quatern_c;
        header.quatern_d = (float)header.quatern_d;
    }
    take_header(context, image, &header);
    return VH_OK;
}

void vh_nifti_state_padding(vh_image *image, int16_t padding) {
    nifti_2_header header;
    memcpy(&header, image->geometry.header, sizeof header);
    vh_nifti_mark_padding(&header, padding);
    memcpy(image->geometry.header, &header, sizeof header);
    image->geometry.declared_padding = padding;
}
