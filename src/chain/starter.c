#include "chain/starter.h"

#include "core/gpu.h"
#include "core/parallel.h"

/* What takes the time is done once for a process, so a context of the thread's own will do. */
static void *start(void *argument) {
    vh_starter *starter = argument;
    vh_context *context = vh_context_create();
    starter->failed =
        context && vh_context_set_device(context, VH_DEVICE_CUDA, starter->gpu) != VH_OK;
    vh_context_free(context);
    return NULL;
}

void vh_starter_begin(vh_context *context, vh_starter *starter) {
    starter->begun = true;
    vh_gpu_choose(context); /* here, since a new thread has no current device */
    starter->gpu = context->gpu;
    if (context->gpu_started)
        return;
    starter->has_thread = context->threads > 1 && vh_start_thread(&starter->thread, start, starter);
    if (!starter->has_thread)
        start(starter);
}

void vh_starter_wait(vh_starter *starter) {
    if (starter->has_thread)
        pthread_join(starter->thread, NULL);
    starter->has_thread = false;
}
