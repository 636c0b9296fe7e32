#include "grey.cuh"

vh_status vh::dilate_values(vh_context *context, const vh_volume *in, const vh_grey_ball *ball,
                            const vh_volume *out) {
    bool done = false;
    VH_TRY(dilate_by_tiles(context, *in, *ball, out->data, &done));
    return done ? VH_OK : dilate_by_passes(context, *in, *ball, out->data);
}
