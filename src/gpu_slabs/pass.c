#include "gpu_slabs/pass.h"

#include "core/gpu.h"
#include "core/memory.h"
#include "core/transfer.h"

/* Slabs are this many halos thick if memory allows, since halos are processed twice. */
enum { PREFERRED_HALOS = 16 };

/* Covers the smallest slabs of any other pass of the step, and a histogram's 8 MiB of bins. */
static const size_t other_passes_bytes = 16 << 20;

typedef struct box {
    int64_t start[3], length[3];
} box;

/* A pass with its slab size and GPU buffers. Consecutive slabs alternate between two buffers. */
typedef struct slab_layout {
    const vh_pass *pass;
    const int64_t *whole;
    int64_t halo[3], size[3];
    void *in[2], *other[2], *out[2], *more[VH_MORE_INPUTS][2];
    void *haloed_out; /* NULL unless results have a halo to be cropped off */
} slab_layout;

static size_t row_bytes(const vh_array *array, int64_t voxels) {
    return array->is_bits ? vh_divide_up(voxels, 64) * sizeof(uint64_t)
                          : voxels * vh_type_size(array->type);
}

static size_t box_bytes(const vh_array *array, box part) {
    return array->data ? row_bytes(array, part.length[0]) * part.length[1] * part.length[2] : 0;
}

static int64_t slab_count(const slab_layout *layout) {
    int64_t count = 1;
    for (int axis = 0; axis < 3; axis++)
        count *= vh_divide_up(layout->whole[axis], layout->size[axis]);
    return count;
}

/* The array's part of a slab, without a halo. */
static box core_of(const slab_layout *layout, const vh_array *array, int64_t slab) {
    box part;
    for (int axis = 0; axis < 3; axis++) {
        const int64_t cuts = vh_divide_up(layout->whole[axis], layout->size[axis]);
        part.start[axis] = slab % cuts * layout->size[axis];
        part.length[axis] =
            axis < layout->pass->whole_axes
                ? array->size[axis]
                : vh_min(layout->size[axis], layout->whole[axis] - part.start[axis]);
        slab /= cuts;
    }
    return part;
}

static box input_of(const slab_layout *layout, int64_t slab) {
    const vh_pass *pass = layout->pass;
    box part = core_of(layout, &pass->in, slab);
    for (int axis = 0; axis < 3; axis++) {
        const int64_t start = pass->origin[axis] + part.start[axis];
        const int64_t end = start + part.length[axis] + layout->halo[axis];
        part.start[axis] = vh_max(0, start - layout->halo[axis]);
        part.length[axis] = vh_min(end, pass->in.size[axis]) - part.start[axis];
    }
    return part;
}

static box largest_input(const slab_layout *layout) {
    box part = core_of(layout, &layout->pass->in, 0);
    for (int axis = 0; axis < 3; axis++)
        part.length[axis] =
            vh_min(part.length[axis] + 2 * layout->halo[axis], layout->pass->in.size[axis]);
    return part;
}

/* The bytes of each array in one slab. */
typedef struct slab_bytes {
    size_t in, other, out, haloed_out;
    int buffer_count;
    size_t more[VH_MORE_INPUTS];
} slab_bytes;

static slab_bytes bytes_of(const slab_layout *layout) {
    const vh_pass *pass = layout->pass;
    bool cuts_halo = false;
    for (int axis = 0; axis < 3; axis++)
        cuts_halo |= layout->halo[axis] > 0 && layout->size[axis] < layout->whole[axis];
    slab_bytes each = {box_bytes(&pass->in, largest_input(layout)),
                       box_bytes(&pass->other, core_of(layout, &pass->other, 0)),
                       box_bytes(&pass->out, core_of(layout, &pass->out, 0)),
                       cuts_halo ? box_bytes(&pass->out, largest_input(layout)) : 0,
                       slab_count(layout) > 1 ? 2 : 1,
                       {0}};
    for (int input = 0; input < VH_MORE_INPUTS; input++)
        each.more[input] = box_bytes(&pass->more[input], core_of(layout, &pass->more[input], 0));
    return each;
}

static size_t moved_bytes(slab_bytes each) {
    size_t bytes = each.in + each.other + each.out;
    for (int input = 0; input < VH_MORE_INPUTS; input++)
        bytes += each.more[input];
    return bytes;
}

static size_t buffer_bytes(slab_bytes each) {
    return each.buffer_count * moved_bytes(each) + each.haloed_out;
}

static vh_status take_buffer(vh_context *context, size_t bytes, void **buffer) {
    *buffer = NULL;
    return bytes ? vh_scratch(context, VH_MEMORY_CUDA, bytes, buffer) : VH_OK;
}

static vh_status take_buffers(vh_context *context, slab_layout *layout) {
    const slab_bytes each = bytes_of(layout);
    if (buffer_bytes(each) > vh_gpu_memory_left(context))
        return VH_ERROR_MEMORY;
    for (int buffer_index = 0; buffer_index < each.buffer_count; buffer_index++) {
        VH_TRY(take_buffer(context, each.in, &layout->in[buffer_index]));
        VH_TRY(take_buffer(context, each.other, &layout->other[buffer_index]));
        VH_TRY(take_buffer(context, each.out, &layout->out[buffer_index]));
        for (int input = 0; input < VH_MORE_INPUTS; input++)
            VH_TRY(take_buffer(context, each.more[input], &layout->more[input][buffer_index]));
    }
    return take_buffer(context, each.haloed_out, &layout->haloed_out);
}

static vh_array on_gpu(const vh_array *array, box part, void *buffer) {
    return (vh_array){
        buffer, array->type, array->is_bits, {part.length[0], part.length[1], part.length[2]}};
}

/* Bits are cropped as the int32 voxels that their words would make. */
static vh_volume to_crop(const vh_array *array) {
    vh_volume volume = vh_volume_in(array);
    if (array->is_bits) {
        volume.type = VH_INT32;
        volume.nx = 2 * vh_divide_up(volume.nx, 64);
    }
    return volume;
}

static vh_status process_slab(vh_context *context, const slab_layout *layout, int64_t index) {
    const vh_pass *pass = layout->pass;
    const box input = input_of(layout, index), core = core_of(layout, &pass->out, index);
    const vh_array result = on_gpu(&pass->out, core, layout->out[index % 2]);
    vh_slab slab = {
        .in = on_gpu(&pass->in, input, layout->in[index % 2]),
        .other =
            on_gpu(&pass->other, core_of(layout, &pass->other, index), layout->other[index % 2]),
        .out = layout->haloed_out ? on_gpu(&pass->out, input, layout->haloed_out) : result,
        .whole = layout->whole,
        .is_first = index == 0};
    for (int more = 0; more < VH_MORE_INPUTS; more++)
        slab.more[more] = on_gpu(&pass->more[more], core_of(layout, &pass->more[more], index),
                                 layout->more[more][index % 2]);
    for (int axis = 0; axis < 3; axis++) {
        slab.start[axis] = core.start[axis];
        slab.inset[axis] = pass->origin[axis] + core.start[axis] - input.start[axis];
    }
    const vh_block *mark = context->scratch;
    VH_TRY(pass->run(context, &slab, pass->shared));
    vh_scratch_release(context, mark);
    if (!layout->haloed_out)
        return VH_OK;
    const vh_volume from = to_crop(&slab.out), to = to_crop(&result);
    const int64_t start[3] = {slab.inset[0] / (result.is_bits ? 32 : 1), slab.inset[1],
                              slab.inset[2]};
    const vh_index_map crop = vh_shift_map(start);
    return vh_backend_cuda()->reindex(context, &from, &crop, 0, &to);
}

static vh_transfer transfer_of(const vh_array *array, box part, void *buffer, bool uploads) {
    const size_t row = row_bytes(array, array->size[0]), slice = row * array->size[1];
    return (vh_transfer){.uploads = uploads,
                         .gpu = buffer,
                         .host = (char *)array->data + part.start[2] * slice + part.start[1] * row +
                                 row_bytes(array, part.start[0]),
                         .row_bytes = row_bytes(array, part.length[0]),
                         .rows = part.length[1],
                         .slices = part.length[2],
                         .row_stride = row,
                         .slice_stride = slice};
}

/* Uploads the slab after that one, and downloads the one before it. */
static vh_status exchange_around(vh_context *context, const slab_layout *layout, int64_t index) {
    const vh_pass *pass = layout->pass;
    const int64_t next = index + 1, last = index - 1;
    vh_transfer transfers[VH_MAX_TRANSFERS];
    _Static_assert(3 + VH_MORE_INPUTS <= VH_MAX_TRANSFERS, "each array needs a transfer");
    int count = 0;
    if (next < slab_count(layout) && pass->in.data)
        transfers[count++] =
            transfer_of(&pass->in, input_of(layout, next), layout->in[next % 2], true);
    if (next < slab_count(layout) && pass->other.data)
        transfers[count++] = transfer_of(&pass->other, core_of(layout, &pass->other, next),
                                         layout->other[next % 2], true);
    for (int more = 0; more < VH_MORE_INPUTS; more++)
        if (next < slab_count(layout) && pass->more[more].data)
            transfers[count++] =
                transfer_of(&pass->more[more], core_of(layout, &pass->more[more], next),
                            layout->more[more][next % 2], true);
    if (last >= 0 && pass->out.data)
        transfers[count++] = transfer_of(&pass->out, core_of(layout, &pass->out, last),
                                         layout->out[last % 2], false);
    return vh_transfer_all(context, transfers, count);
}

static vh_status run_slabs(vh_context *context, slab_layout *layout) {
    VH_TRY(take_buffers(context, layout));
    const int64_t count = slab_count(layout);
    for (int64_t index = -1; index <= count; index++) {
        /* Transfers do not wait for kernels, and these reuse the buffers of the previous round. */
        VH_TRY(vh_gpu_wait(context));
        if (index >= 0 && index < count) {
            VH_TRY(vh_progress(context, (double)index / (double)count));
            VH_TRY(process_slab(context, layout, index));
        }
        VH_TRY(exchange_around(context, layout, index));
    }
    return VH_OK;
}

/* Halves the slabs along the slowest axis that stays `halos` halos thick. Rows are split at
 * words. */
static bool halve(const vh_context *context, slab_layout *layout, int halos) {
    if (layout->size[0] * layout->size[1] * layout->size[2] <= context->tuning.least_slab_voxels)
        return false;
    for (int axis = 2; axis >= layout->pass->whole_axes; axis--) {
        const int64_t unit = axis == 0 ? 64 : 1;
        const int64_t half = vh_divide_up(layout->size[axis], 2 * unit) * unit;
        if (half < layout->size[axis] && half >= halos * layout->halo[axis]) {
            layout->size[axis] = half;
            return true;
        }
    }
    return false;
}

static bool shrink(const vh_context *context, slab_layout *layout) {
    for (int halos = PREFERRED_HALOS; halos > 0; halos /= 2)
        if (halve(context, layout, halos))
            return true;
    return false;
}

static vh_status refuse(vh_context *context, const slab_layout *layout) {
    const box input = largest_input(layout);
    const size_t scratch = sizeof(float) * input.length[0] * input.length[1] * input.length[2];
    const bool filters = layout->halo[0] || layout->halo[1] || layout->halo[2];
    return vh_refuse_gpu_memory(
        context,
        buffer_bytes(bytes_of(layout)) + scratch + layout->pass->fixed_bytes + other_passes_bytes,
        filters ? "slabs with their halos"
                : "slabs (not counting the masks and runs of components, or distances)");
}

vh_status vh_pass_run(vh_context *context, const vh_pass *pass) {
    const vh_array *covered = pass->out.data     ? &pass->out
                              : pass->other.data ? &pass->other
                                                 : &pass->in;
    if (covered->size[0] == 0)
        return VH_OK;
    slab_layout layout = {.pass = pass, .whole = covered->size};
    memcpy(layout.size, covered->size, sizeof layout.size);
    memcpy(layout.halo, pass->halo, sizeof layout.halo);
    if (pass->in.is_bits)
        layout.halo[0] = vh_divide_up(layout.halo[0], 64) * 64;
    while (moved_bytes(bytes_of(&layout)) > context->tuning.slab_bytes &&
           halve(context, &layout, PREFERRED_HALOS))
        continue;

    /* Free memory and the primitive's scratch needs are unknown, so retry with smaller slabs. */
    const vh_block *mark = context->scratch;
    vh_status status;
    do {
        status = run_slabs(context, &layout);
        vh_scratch_release(context, mark);
    } while (status == VH_ERROR_MEMORY && shrink(context, &layout));
    return status == VH_ERROR_MEMORY ? refuse(context, &layout) : status;
}
