/* Routing tries the back ends in turn, from the fastest to the one that needs no GPU memory. */
#ifndef VH_ENGINE_ROUTE_H
#define VH_ENGINE_ROUTE_H

#include "kernels/backend.h"

/* Does the work from the start, with its images in the back end's memory. */
typedef vh_status (*vh_attempt_fn)(vh_context *context, const vh_backend *backend, void *shared);

typedef struct vh_slab_use {
    bool is_preferred;  /* slabs are used even if the whole images fit */
    size_t whole_bytes; /* if it is not 0, the work has no slabs and needs up to so much */
} vh_slab_use;

/* Runs the attempt in `*memory`. On the GPU it uses slabs if the whole images do not fit. If the
 * slabs do not fit either and the GPU was chosen automatically, it runs on the CPU and sets
 * `*memory` to the host. The report names the device, and no note is repeated. */
vh_status vh_route(vh_context *context, vh_memory *memory, vh_slab_use slabs, vh_attempt_fn attempt,
                   void *shared);

#endif
