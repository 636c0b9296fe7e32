/* Resampling in slabs of the output. Each slab uploads the box of the input that it reads. That box
 * ends short of a slab's taps only where the input does, so the rules for the border still hold. */
#include "core/memory.h"
#include "core/transfer.h"
#include "gpu_slabs/pass.h"
#include "gpu_slabs/primitives.h"

typedef struct resampling {
    vh_stack in;
    const vh_separable *separable;
    const vh_affine *affine;
    bool takes_argmax;
} resampling;

static vh_status upload_box(vh_context *context, const vh_stack *in, const vh_box *box,
                            vh_stack *part) {
    const vh_volume *whole = &in->first;
    const int64_t *first = box->first, *last = box->last;
    *part = *in;
    part->first = (vh_volume){NULL, whole->type, last[0] - first[0] + 1, last[1] - first[1] + 1,
                              last[2] - first[2] + 1};
    const size_t bytes = vh_volume_bytes(&part->first), voxel = vh_type_size(whole->type);
    VH_TRY(vh_scratch(context, VH_MEMORY_CUDA, bytes * in->count, &part->first.data));
    vh_transfer transfer = {.uploads = true,
                            .gpu = part->first.data,
                            .row_bytes = part->first.nx * voxel,
                            .rows = part->first.ny,
                            .slices = part->first.nz,
                            .row_stride = whole->nx * voxel,
                            .slice_stride = whole->nx * whole->ny * voxel};
    const int64_t corner = (first[2] * whole->ny + first[1]) * whole->nx + first[0];
    for (int64_t volume = 0; volume < in->count; volume++, transfer.gpu += bytes) {
        transfer.host = (char *)whole->data + volume * vh_volume_bytes(whole) + corner * voxel;
        VH_TRY(vh_transfer_all(context, &transfer, 1));
    }
    return VH_OK;
}

static vh_status separable_slab(vh_context *context, const vh_slab *slab, void *shared) {
    const resampling *work = shared;
    vh_separable how = *work->separable;
    vh_box box;
    for (int axis = 0; axis < 3; axis++) {
        vh_axis_map *map = &how.axes[axis];
        vh_axis_span(how.interpolation, map, slab->start[axis], slab->out.size[axis],
                     &box.first[axis], &box.last[axis]);
        map->skipped = (int32_t)slab->start[axis];
        map->start -= box.first[axis] * VH_POSITION_ONE;
        map->n = (int32_t)(box.last[axis] - box.first[axis] + 1);
    }
    vh_stack part;
    VH_TRY(upload_box(context, &work->in, &box, &part));
    const vh_backend *cuda = vh_backend_cuda();
    return (work->takes_argmax ? cuda->resample_argmax : cuda->resample)(context, &part, &how,
                                                                         VH_AS_VOLUME(slab->out));
}

static vh_status affine_slab(vh_context *context, const vh_slab *slab, void *shared) {
    const resampling *work = shared;
    const int64_t size[3] = {work->in.first.nx, work->in.first.ny, work->in.first.nz};
    const int64_t *start = slab->start;
    vh_affine how = *work->affine;
    vh_box box;
    for (int axis = 0; axis < 3; axis++) {
        const int64_t origin = vh_affine_position(&how, axis, start[0], start[1], start[2]);
        int64_t least = origin, greatest = origin;
        for (int along = 0; along < 3; along++) {
            const int64_t reach = how.matrix[axis][along] * (slab->out.size[along] - 1);
            *(reach < 0 ? &least : &greatest) += reach;
        }
        vh_span_of(how.interpolation, least, greatest, size[axis], &box.first[axis],
                   &box.last[axis]);
        how.matrix[axis][3] = origin - box.first[axis] * VH_POSITION_ONE;
    }
    vh_stack part;
    VH_TRY(upload_box(context, &work->in, &box, &part));
    return vh_backend_cuda()->resample_affine(context, &part.first, &how, VH_AS_VOLUME(slab->out));
}

static vh_status resample(vh_context *context, resampling work, const vh_volume *out) {
    return vh_pass_run(context, &(vh_pass){.out = vh_array_of_volume(out),
                                           .run = work.affine ? affine_slab : separable_slab,
                                           .shared = &work});
}

vh_status vh_slabs_resample(vh_context *context, const vh_stack *in, const vh_separable *how,
                            const vh_volume *out) {
    return resample(context, (resampling){*in, how, NULL, false}, out);
}

vh_status vh_slabs_resample_argmax(vh_context *context, const vh_stack *in, const vh_separable *how,
                                   const vh_volume *out) {
    return resample(context, (resampling){*in, how, NULL, true}, out);
}

vh_status vh_slabs_resample_affine(vh_context *context, const vh_volume *in, const vh_affine *how,
                                   const vh_volume *out) {
    return resample(context, (resampling){vh_stack_of(in), NULL, how, false}, out);
}
