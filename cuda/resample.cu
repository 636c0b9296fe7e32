/* Separable resampling. A thread walks a few columns of the output along z, and keeps in registers
 * the planes that consecutive outputs share. Columns are numbered through the whole slice, so that
 * a warp writes one contiguous piece whatever the width. */
#include "resample.cuh"

namespace vh {
namespace {

constexpr int THREADS = 128;

struct Walk {
    unsigned slice_blocks;
    int depth;
    bool is_reversed; /* it starts at the last output, so that the input's slices still ascend */
};

template <typename Method>
__global__ void __launch_bounds__(THREADS)
    walk_kernel(const vh_volume in, const __grid_constant__ Tables tables, const Walk walk,
                const vh_volume out) {
    constexpr int TAPS = Method::TAPS, COLUMNS = Method::COLUMNS;
    using Out = typename Method::Out;
    const unsigned nx = out.nx, slice = out.nx * out.ny;
    const unsigned first = blockIdx.x % walk.slice_blocks * (THREADS * COLUMNS) + threadIdx.x;
    Column<TAPS> columns[COLUMNS];
    bool is_inside[COLUMNS];
#pragma unroll
    for (int column = 0; column < COLUMNS; column++) {
        const unsigned at = min(first + column * THREADS, slice - 1), y = at / nx, x = at - y * nx;
        columns[column] = {tables.taps(0, x), tables.taps(1, y), static_cast<unsigned>(in.nx)};
        is_inside[column] = tables.is_inside(0, x) && tables.is_inside(1, y);
    }
    const Out outside = VH_TO_VOXEL(Out, tables.outside);
    const int nz = out.nz, start = blockIdx.x / walk.slice_blocks * walk.depth;
    const int64_t in_slice = in.nx * in.ny;

    typename Method::Plane planes[COLUMNS][TAPS] = {};
    int held[TAPS];
#pragma unroll
    for (int tap = 0; tap < TAPS; tap++)
        held[tap] = -1;
    for (int step = start; step < min(start + walk.depth, nz); step++) {
        const int z = walk.is_reversed ? nz - 1 - step : step;
        const vh_taps along_z = tables.taps(2, z);
#pragma unroll
        for (int tap = 0; tap < TAPS; tap++) {
            const int index = along_z.index[tap], next = min(tap + 1, TAPS - 1);
            if (index == held[tap])
                continue;
            const auto *from = static_cast<const typename Method::In *>(in.data) + index * in_slice;
            if (index == held[next]) {
#pragma unroll
                for (int column = 0; column < COLUMNS; column++)
                    planes[column][tap] = planes[column][next];
            } else {
#pragma unroll
                for (int column = 0; column < COLUMNS; column++)
                    planes[column][tap] = Method::read(columns[column], from);
            }
            held[tap] = index;
        }
        Out *to = static_cast<Out *>(out.data) + int64_t{z} * slice + first;
        const bool crosses = tables.is_inside(2, z);
#pragma unroll
        for (int column = 0; column < COLUMNS; column++) {
            const Out value = Method::combine(columns[column], planes[column], along_z);
            if (first + column * THREADS < slice)
                to[column * THREADS] = crosses && is_inside[column] ? value : outside;
        }
    }
}

template <typename Method>
vh_status launch_walk(vh_context *context, const vh_volume &in, const vh_separable &how,
                      const vh_volume &out) {
    Tables tables;
    VH_TRY(upload_tables(context, how, out, &tables));
    const int64_t slice_blocks = vh_divide_up(out.nx * out.ny, THREADS * Method::COLUMNS);
    /* Deep walks read fewer planes twice, but the GPU needs many blocks to stay evenly busy. */
    const int64_t enough = int64_t{context->multiprocessors} * 64;
    const int64_t depth = vh_max(4, vh_min(32, out.nz * slice_blocks / enough));
    const vh_taps *along_z = how.axes[2].taps;
    const Walk walk = {static_cast<unsigned>(slice_blocks), static_cast<int>(depth),
                       along_z[0].index[0] > along_z[out.nz - 1].index[0]};
    return launch(context, walk_kernel<Method>,
                  {slice_blocks * vh_divide_up(out.nz, depth), THREADS}, in, tables, walk, out);
}

} // namespace

/* One copy takes less time than three. */
vh_status upload_tables(vh_context *context, const vh_separable &how, const vh_volume &out,
                        Tables *tables) {
    const int64_t starts[4] = {0, out.nx, out.nx + out.ny, out.nx + out.ny + out.nz};
    vh_taps *joined, *on_gpu;
    VH_TRY(vh_scratch(context, VH_MEMORY_HOST, starts[3] * sizeof *joined, &joined));
    for (int axis = 0; axis < 3; axis++)
        memcpy(joined + starts[axis], how.axes[axis].taps,
               (starts[axis + 1] - starts[axis]) * sizeof *joined);
    VH_TRY(upload(context, joined, starts[3], &on_gpu));
    *tables = {how};
    for (int axis = 0; axis < 3; axis++)
        tables->axes[axis].taps = on_gpu + starts[axis];
    return VH_OK;
}

vh_status resample(vh_context *context, const vh_stack *in, const vh_separable *how,
                   const vh_volume *out) {
    VH_TRY(check_slices(context, in->first, *out));
    const auto launch_with = [&](auto method) {
        return launch_walk<decltype(method)>(context, in->first, *how, *out);
    };
    if (in->encoding == VH_ENCODING_FLOAT16)
        return launch_with(Blend<uint16_t, 2, VH_ENCODING_FLOAT16>{});
    if (in->encoding == VH_ENCODING_BFLOAT16)
        return launch_with(Blend<uint16_t, 2, VH_ENCODING_BFLOAT16>{});
    return for_method(how->interpolation, in->first.type, launch_with);
}

} // namespace vh
