/* Routing tries the back ends in turn, from the fastest to the one that needs no GPU memory. */
#ifndef VH_ENGINE_ROUTE_H
#define VH_ENGINE_ROUTE_H

#include "kernels/backend.h"

/* Does the work from the start, with its images in the back end's memory. */
typedef vh_status (*vh_attempt_fn)(vh_context *context, const vh_backend *backend, void *shared);

/* Runs the attempt in `*memory`. On the GPU it uses slabs if the whole images do not fit, or if
 * `prefers_slabs`. If the slabs do not fit either and the GPU was chosen automatically, it runs on
 * the CPU and sets `*memory` to the host. The report names the device, and no note is repeated. */
vh_status vh_route(vh_context *context, vh_memory *memory, bool prefers_slabs,
                   vh_attempt_fn attempt, void *shared);

#endif
