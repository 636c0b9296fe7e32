#include "view/mask_values.h"

#include "kernels/backend.h"

static bool has_fractions(const vh_image *mask) {
    const vh_volume voxels = vh_image_volume(mask, 0);
    for (int64_t index = 0; mask->type == VH_FLOAT32 && index < vh_voxel_count(&voxels); index++) {
        const double value = vh_mask_value(vh_value_at(&voxels, index));
        if (value != rint(value))
            return true;
    }
    return false;
}

vh_status vh_check_shown_mask(vh_context *context, const char *name, const vh_image *mask) {
    if (mask->type == VH_UINT8 || mask->type == VH_UINT16)
        return VH_OK;
    double least, greatest;
    VH_TRY(vh_image_range(context, mask, &least, &greatest, NULL));
    if (vh_mask_value(least) < 0)
        return vh_fail(
            context, VH_ERROR_DATA,
            "%s: it has negative values, as a scan does; make a mask of it first, with `threshold`",
            name);
    const double top = vh_mask_value(greatest);
    if (greatest > 0 && (top < 1 || (top == 1 && has_fractions(mask))))
        return vh_fail(context, VH_ERROR_DATA,
                       "%s: it has fractions up to %.7g, as probabilities do; make a mask of it "
                       "first, with `threshold --lower 0.5` or another bound",
                       name, greatest);
    return VH_OK;
}
