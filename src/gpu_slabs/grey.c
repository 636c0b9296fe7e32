/* Grey dilation. A slab's cut faces count as the image's edge, which affects only the halo. */
#include "gpu_slabs/pass.h"
#include "gpu_slabs/primitives.h"

static vh_status dilate_slab(vh_context *context, const vh_slab *slab, void *ball) {
    return vh_backend_cuda()->dilate_values(context, VH_AS_VOLUME(slab->in), ball,
                                            VH_AS_VOLUME(slab->out));
}

vh_status vh_slabs_dilate_values(vh_context *context, const vh_volume *in, const vh_grey_ball *ball,
                                 const vh_volume *out) {
    return vh_pass_run(context, &(vh_pass){.in = vh_array_of_volume(in),
                                           .out = vh_array_of_volume(out),
                                           .halo = {ball->reach[0], ball->reach[1], ball->reach[2]},
                                           .fixed_bytes = ball->count * sizeof *ball->chords,
                                           .run = dilate_slab,
                                           .shared = (void *)ball});
}
