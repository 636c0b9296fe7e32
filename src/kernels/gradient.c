#include "kernels/backend.h"

vh_status vh_convolve_for_gradient(vh_context *context, const vh_backend *backend,
                                   const vh_volume *in, const vh_gradient_kernels *kernels,
                                   vh_volume smoothed[3]) {
    for (int axis = 0; axis < 3; axis++) {
        vh_kernel own[3] = {kernels->across[0], kernels->across[1], kernels->across[2]};
        own[axis] = kernels->along[axis];
        VH_TRY(vh_scratch_volume(context, backend->memory, in, VH_FLOAT32, &smoothed[axis]));
        VH_TRY(backend->convolve(context, in, own, VH_BORDER_REFLECT, &smoothed[axis]));
    }
    return VH_OK;
}
