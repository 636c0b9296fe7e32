#include "engine/route.h"

#include "core/gpu.h"
#include "core/memory.h"
#include "engine/step.h"

#include <fenv.h>

typedef struct routing {
    vh_attempt_fn attempt;
    void *shared;
    vh_note_fn note;
    void *note_user;
    size_t notes_made, notes_given; /* by this attempt; by all attempts */
} routing;

/* Every attempt emits the same notes in the same order, so skip those already passed on. */
static void give_new_note(void *user, const char *note) {
    routing *work = user;
    if (work->notes_made++ < work->notes_given)
        return;
    work->notes_given++;
    work->note(work->note_user, note);
}

static vh_status try_backend(vh_context *context, routing *work, const vh_backend *backend,
                             vh_device device) {
    context->report.device = device;
    work->notes_made = 0;
    vh_context_set_notes(context, work->note ? give_new_note : NULL, work);
    const vh_status status = work->attempt(context, backend, work->shared);
    vh_context_set_notes(context, work->note, work->note_user);
    return status;
}

static vh_status try_gpu(vh_context *context, routing *work, vh_slab_use use) {
    VH_TRY(vh_gpu_start(context));
    if (!use.is_preferred) {
        const vh_status status = try_backend(context, work, vh_backend_cuda(), VH_DEVICE_CUDA);
        if (status != VH_ERROR_MEMORY)
            return status;
    }
    /* Steps read seeds from host images, which the caller's stream may still be filling. */
    VH_TRY(vh_gpu_wait(context));
    if (context->evict_images)
        VH_TRY(context->evict_images(context->evict_user));
    if (use.whole_bytes) {
        const vh_status status = try_backend(context, work, vh_backend_cuda(), VH_DEVICE_CUDA);
        return status != VH_ERROR_MEMORY ? status
                                         : vh_refuse_gpu_memory(context, use.whole_bytes,
                                                                "this step, which has no slabs");
    }
    const vh_backend slabs =
        vh_backend_complete(*vh_backend_slabs(), vh_backend_for(context, VH_MEMORY_HOST));
    return try_backend(context, work, &slabs, VH_DEVICE_CUDA);
}

/* Returns whether to retry on the CPU, and emits a note if so. */
static bool cpu_takes_over(vh_context *context, vh_status status, vh_memory memory) {
    if (status != VH_ERROR_MEMORY || memory != VH_MEMORY_CUDA || context->device != VH_DEVICE_AUTO)
        return false;
    vh_note(context, "%s: the GPU is short of memory, so the CPU takes over", context->report.step);
    return true;
}

vh_status vh_route(vh_context *context, vh_memory *memory, vh_slab_use slabs, vh_attempt_fn attempt,
                   void *shared) {
    /* Flushed denormals or other rounding would change the bits. */
    fenv_t callers;
    fegetenv(&callers);
    fesetenv(FE_DFL_ENV);
    routing work = {attempt, shared, context->note, context->note_user, 0, 0};
    vh_status status = *memory == VH_MEMORY_CUDA ? try_gpu(context, &work, slabs) : VH_OK;
    if (cpu_takes_over(context, status, *memory))
        *memory = VH_MEMORY_HOST;
    if (*memory == VH_MEMORY_HOST)
        status = try_backend(context, &work, vh_backend_for(context, *memory), VH_DEVICE_CPU);
    fesetenv(&callers);
    return status;
}
