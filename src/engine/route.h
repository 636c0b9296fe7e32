/* The ways to do a piece of work, from the fastest to the one that needs no GPU memory. */
#ifndef VH_ENGINE_ROUTE_H
#define VH_ENGINE_ROUTE_H

#include "kernels/backend.h"

/* Does the work from the start, with its images in the back end's memory. */
typedef vh_status (*vh_attempt_fn)(vh_context *context, const vh_backend *backend, void *shared);

/* Works in `*memory`. If that is the GPU and the whole images do not fit, or `prefers_slabs`, the
 * work goes through it in slabs. If they do not fit either and the GPU was an automatic choice,
 * `*memory` becomes the host. The report names the device, and no note is given twice. */
vh_status vh_route(vh_context *context, vh_memory *memory, bool prefers_slabs,
                   vh_attempt_fn attempt, void *shared);

#endif
