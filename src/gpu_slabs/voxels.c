/* Filters and other local primitives. The border rule is applied at a slab's cut faces too, but
 * there it affects only the halo, which is discarded. */
#include "core/memory.h"
#include "gpu_slabs/pass.h"
#include "gpu_slabs/primitives.h"

#include <stdlib.h>

typedef struct filter_work {
    const vh_kernel *kernels;
    const int64_t *radius;
    vh_border border;
} filter_work;

static vh_status filter_slab(vh_context *context, const vh_slab *slab, void *shared) {
    const filter_work *work = shared;
    const vh_volume in = vh_volume_in(&slab->in), out = vh_volume_in(&slab->out);
    if (work->kernels)
        return vh_backend_cuda()->convolve(context, &in, work->kernels, work->border, &out);
    return vh_backend_cuda()->median(context, &in, work->radius, work->border, &out);
}

static vh_status filter(vh_context *context, const vh_volume *in, filter_work work,
                        const vh_volume *out) {
    return vh_pass_run(context, &(vh_pass){.in = vh_array_of_volume(in),
                                           .out = vh_array_of_volume(out),
                                           .halo = {work.radius[0], work.radius[1], work.radius[2]},
                                           .run = filter_slab,
                                           .shared = &work});
}

vh_status vh_slabs_convolve(vh_context *context, const vh_volume *in, const vh_kernel kernels[3],
                            vh_border border, const vh_volume *out) {
    const int64_t radius[3] = {kernels[0].radius, kernels[1].radius, kernels[2].radius};
    return filter(context, in, (filter_work){kernels, radius, border}, out);
}

vh_status vh_slabs_median(vh_context *context, const vh_volume *in, const int64_t radius[3],
                          vh_border border, const vh_volume *out) {
    return filter(context, in, (filter_work){NULL, radius, border}, out);
}

static vh_status stencil_slab(vh_context *context, const vh_slab *slab, void *stencil) {
    return vh_backend_cuda()->stencil(context, VH_AS_VOLUME(slab->in), stencil,
                                      VH_AS_VOLUME(slab->out));
}

vh_status vh_slabs_stencil(vh_context *context, const vh_volume *in, const vh_stencil *stencil,
                           const vh_volume *out) {
    const int *radius = stencil->radius;
    return vh_pass_run(context, &(vh_pass){.in = vh_array_of_volume(in),
                                           .out = vh_array_of_volume(out),
                                           .halo = {radius[0], radius[1], radius[2]},
                                           .run = stencil_slab,
                                           .shared = (void *)stencil});
}

static vh_status gradient_slab(vh_context *context, const vh_slab *slab, void *kernels) {
    return vh_backend_cuda()->gradient(context, VH_AS_VOLUME(slab->in), kernels,
                                       VH_AS_VOLUME(slab->out));
}

vh_status vh_slabs_gradient(vh_context *context, const vh_volume *in,
                            const vh_gradient_kernels *kernels, const vh_volume *out) {
    vh_pass pass = {.in = vh_array_of_volume(in),
                    .out = vh_array_of_volume(out),
                    .run = gradient_slab,
                    .shared = (void *)kernels};
    for (int axis = 0; axis < 3; axis++)
        pass.halo[axis] = kernels->along[axis].radius + 1;
    return vh_pass_run(context, &pass);
}

static vh_status map_slab(vh_context *context, const vh_slab *slab, void *mapping) {
    vh_volume in[VH_MAX_MAP_INPUTS] = {vh_volume_in(&slab->in)};
    for (int input = 1; input < VH_MAX_MAP_INPUTS; input++)
        in[input] = vh_volume_in(&slab->more[input - 1]);
    return vh_backend_cuda()->map(context, in, mapping, VH_AS_BITS(slab->other),
                                  VH_AS_VOLUME(slab->out));
}

vh_status vh_slabs_map(vh_context *context, const vh_volume *in, const vh_mapping *mapping,
                       const vh_bits *within, const vh_volume *out) {
    vh_pass pass = {.in = vh_array_of_volume(in),
                    .other = vh_array_of_bits(within),
                    .out = vh_array_of_volume(out),
                    .run = map_slab,
                    .shared = (void *)mapping};
    for (int input = 1; input < vh_map_input_count(mapping->kind); input++)
        pass.more[input - 1] = vh_array_of_volume(&in[input]);
    return vh_pass_run(context, &pass);
}

typedef struct lookup_work {
    const vh_lookup *lookup;
    bool *found, *found_in_slab;
    int64_t non_zero;
} lookup_work;

static vh_status look_up_slab(vh_context *context, const vh_slab *slab, void *shared) {
    lookup_work *work = shared;
    int64_t non_zero;
    VH_TRY(vh_backend_cuda()->look_up(context, VH_AS_VOLUME(slab->in), work->lookup,
                                      VH_AS_VOLUME(slab->out), work->found_in_slab, &non_zero));
    work->non_zero = non_zero + (slab->is_first ? 0 : work->non_zero);
    for (int64_t interval = 0; interval < work->lookup->count; interval++)
        work->found[interval] |= work->found_in_slab[interval];
    return VH_OK;
}

vh_status vh_slabs_look_up(vh_context *context, const vh_volume *in, const vh_lookup *lookup,
                           const vh_volume *out, bool *found, int64_t *non_zero) {
    lookup_work work = {.lookup = lookup, .found = found};
    memset(found, 0, lookup->count * sizeof *found);
    VH_TRY(vh_scratch(context, VH_MEMORY_HOST, lookup->count * sizeof *found, &work.found_in_slab));
    VH_TRY(vh_pass_run(context, &(vh_pass){.in = vh_array_of_volume(in),
                                           .out = vh_array_of_volume(out),
                                           .fixed_bytes = vh_lookup_bytes(lookup),
                                           .run = look_up_slab,
                                           .shared = &work}));
    *non_zero = work.non_zero;
    return VH_OK;
}

static vh_status select_slab(vh_context *context, const vh_slab *slab, void *selection) {
    return vh_backend_cuda()->select(context, VH_AS_VOLUME(slab->in), *(vh_selection *)selection,
                                     VH_AS_BITS(slab->other), VH_AS_BITS(slab->out));
}

vh_status vh_slabs_select(vh_context *context, const vh_volume *in, vh_selection selection,
                          const vh_bits *within, const vh_bits *out) {
    return vh_pass_run(context, &(vh_pass){.in = vh_array_of_volume(in),
                                           .other = vh_array_of_bits(within),
                                           .out = vh_array_of_bits(out),
                                           .run = select_slab,
                                           .shared = &selection});
}

static vh_status non_zero_slab(vh_context *context, const vh_slab *slab, void *shared) {
    vh_value_bits *total = shared, own;
    VH_TRY(vh_backend_cuda()->select_non_zero(context, VH_AS_VOLUME(slab->in),
                                              VH_AS_BITS(slab->out), total ? &own : NULL));
    if (total)
        *total = slab->is_first ? own : (vh_value_bits){total->any | own.any, total->all & own.all};
    return VH_OK;
}

vh_status vh_slabs_select_non_zero(vh_context *context, const vh_volume *in, const vh_bits *out,
                                   vh_value_bits *found) {
    return vh_pass_run(context, &(vh_pass){.in = vh_array_of_volume(in),
                                           .out = vh_array_of_bits(out),
                                           .run = non_zero_slab,
                                           .shared = found});
}

static vh_status logic_slab(vh_context *context, const vh_slab *slab, void *shared) {
    vh_logic logic = *(const vh_logic *)shared;
    logic.a = vh_bits_in(&slab->in);
    logic.b = slab->other.data ? vh_bits_in(&slab->other) : logic.a;
    for (int axis = 0; axis < 3; axis++) {
        const int64_t start = slab->start[axis] - slab->inset[axis];
        if (start > 0)
            logic.faces &= ~VH_FACE(axis, 0);
        if (start + slab->out.size[axis] < slab->whole[axis])
            logic.faces &= ~VH_FACE(axis, 1);
    }
    return vh_backend_cuda()->logic(context, &logic, VH_AS_BITS(slab->out));
}

vh_status vh_slabs_logic(vh_context *context, const vh_logic *logic, const vh_bits *out) {
    const vh_logic_kind kind = logic->kind;
    if (kind == VH_LOGIC_EMPTY || kind == VH_LOGIC_CROP) /* These cost less than a transfer. */
        return vh_backend_for(context, VH_MEMORY_HOST)->logic(context, logic, out);
    const bool binary = kind == VH_LOGIC_AND || kind == VH_LOGIC_OR || kind == VH_LOGIC_SUBTRACT;
    const int64_t halo = kind == VH_LOGIC_SURFACE;
    return vh_pass_run(context, &(vh_pass){.in = vh_array_of_bits(&logic->a),
                                           .other = vh_array_of_bits(binary ? &logic->b : NULL),
                                           .out = vh_array_of_bits(out),
                                           .halo = {halo, halo, halo},
                                           .whole_axes = kind == VH_LOGIC_TRANSPOSE ? 2 : 0,
                                           .run = logic_slab,
                                           .shared = (void *)logic});
}

static vh_status dilate_slab(vh_context *context, const vh_slab *slab, void *ball) {
    return vh_backend_cuda()->dilate(context, VH_AS_BITS(slab->in), ball, VH_AS_BITS(slab->out));
}

vh_status vh_slabs_dilate(vh_context *context, const vh_bits *bits, const vh_ball *ball,
                          const vh_bits *out) {
    vh_pass pass = {.in = vh_array_of_bits(bits),
                    .out = vh_array_of_bits(out),
                    .run = dilate_slab,
                    .shared = (void *)ball};
    for (const vh_ball_span *span = ball->spans; span < ball->spans + ball->count; span++) {
        VH_RAISE_TO(pass.halo[0], span->half);
        VH_RAISE_TO(pass.halo[1], abs(span->y));
        VH_RAISE_TO(pass.halo[2], abs(span->z));
    }
    return vh_pass_run(context, &pass);
}
