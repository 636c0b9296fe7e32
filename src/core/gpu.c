/* Chooses and starts a context's GPU. */
#include "core/gpu.h"

void vh_gpu_choose(vh_context *context) {
    if (!context->gpu_is_named && !context->gpu_started)
        context->gpu = vh_gpu_current();
}

vh_status vh_gpu_start(vh_context *context) {
    if (context->gpu_started && !context->gpu_has_fault)
        return VH_OK;
    vh_gpu_choose(context);
    VH_TRY(vh_gpu_open(context));
    context->gpu_started = true;
    context->gpu_has_fault = false;
    return VH_OK;
}
