/* The GPU's driver for pointwise functions. A thread takes four quads, each of four consecutive
 * voxels. Neighbouring threads take neighbouring quads, so accesses are coalesced for every type.
 * Types and functions are chosen at run time, outside the loops over voxels. */
#include "launch.cuh"

namespace vh {
namespace {

constexpr int THREADS = 256;
constexpr int QUAD = 4;
constexpr int QUADS = 4; // of a thread
constexpr int VOXELS = QUADS * QUAD;

struct Quad {
    int64_t first;   // its first voxel's index in the volume
    int count;       // how many voxels the row has here
    unsigned active; // a bit for each of them that is set in `within`
};

/* Quads follow the padded rows of the bit mask. Without one, the volume is a single row. */
struct Layout {
    const uint8_t *within; // may be null
    int64_t nx, row_quads, quad_count;
    bool has_padding; // between rows

    Layout(const vh_volume &volume, const vh_bits *mask)
        : within(mask ? reinterpret_cast<const uint8_t *>(mask->words) : nullptr),
          has_padding(mask && volume.nx % 64) {
        nx = has_padding ? volume.nx : vh_voxel_count(&volume);
        row_quads = has_padding ? mask->row_words * (64 / QUAD) : vh_divide_up(nx, QUAD);
        quad_count = has_padding ? row_quads * volume.ny * volume.nz : row_quads;
    }

    __device__ __forceinline__ Quad quad(int64_t index) const {
        if (index >= quad_count)
            return {0, 0, 0};
        const int64_t row = has_padding ? index / row_quads : 0;
        const int64_t x = (index - row * row_quads) * QUAD;
        return {row * nx + x, static_cast<int>(max(int64_t{0}, min(nx - x, int64_t{QUAD}))),
                within ? static_cast<unsigned>(__ldg(within + index / 2) >> index % 2 * QUAD)
                       : ~0U};
    }
};

template <int INPUTS> struct Inputs {
    const void *data[INPUTS];
    vh_type types[INPUTS];
};

// One access moves a quad of voxels of type T as this.
template <typename T>
using Packed =
    std::conditional_t<sizeof(T) == 1, unsigned, std::conditional_t<sizeof(T) == 2, uint2, uint4>>;

template <typename T> __device__ __forceinline__ bool is_packed(const T *voxels, int count) {
    return count == QUAD && reinterpret_cast<uintptr_t>(voxels) % sizeof(Packed<T>) == 0;
}

/* The bytes are unpacked only later, so that no load waits for an earlier one. */
template <typename T>
__device__ __forceinline__ void load(const T *data, const Quad (&quads)[QUADS],
                                     uint4 (&bytes)[QUADS]) {
#pragma unroll
    for (int quad = 0; quad < QUADS; quad++) {
        const T *from = data + quads[quad].first;
        bytes[quad] = {};
        if (is_packed(from, quads[quad].count)) {
            const Packed<T> packed = __ldg(reinterpret_cast<const Packed<T> *>(from));
            memcpy(&bytes[quad], &packed, sizeof packed);
            continue;
        }
        T voxels[QUAD];
#pragma unroll
        for (int voxel = 0; voxel < QUAD; voxel++)
            voxels[voxel] = voxel < quads[quad].count ? __ldg(from + voxel) : T{0};
        memcpy(&bytes[quad], voxels, sizeof voxels);
    }
}

template <typename T, typename Real, int INPUTS>
__device__ __forceinline__ void unpack(const uint4 (&bytes)[QUADS], int input,
                                       Real (&values)[VOXELS][INPUTS]) {
#pragma unroll
    for (int quad = 0; quad < QUADS; quad++) {
        T voxels[QUAD];
        memcpy(voxels, &bytes[quad], sizeof voxels);
#pragma unroll
        for (int voxel = 0; voxel < QUAD; voxel++)
            values[quad * QUAD + voxel][input] = static_cast<Real>(voxels[voxel]);
    }
}

// The results replace the first input.
template <vh_mapping_kind KIND, typename Real, int INPUTS>
__device__ __forceinline__ void apply(const vh_mapping &mapping, Real (&values)[VOXELS][INPUTS]) {
#pragma unroll
    for (int voxel = 0; voxel < VOXELS; voxel++) {
        if constexpr (std::is_same_v<Real, float>)
            values[voxel][0] = vh_map_float(KIND, &mapping, values[voxel]);
        else
            values[voxel][0] = vh_map_double(KIND, &mapping, values[voxel]);
    }
}

template <typename T, typename Real, int INPUTS>
__device__ __forceinline__ void store(const Real (&values)[VOXELS][INPUTS],
                                      const Quad (&quads)[QUADS], Real outside, T *data) {
#pragma unroll
    for (int quad = 0; quad < QUADS; quad++) {
        T voxels[QUAD];
#pragma unroll
        for (int voxel = 0; voxel < QUAD; voxel++) {
            const Real value =
                quads[quad].active >> voxel & 1 ? values[quad * QUAD + voxel][0] : outside;
            voxels[voxel] = VH_TO_VOXEL(T, value);
        }
        T *to = data + quads[quad].first;
        if (is_packed(to, quads[quad].count)) {
            Packed<T> packed;
            memcpy(&packed, voxels, sizeof packed);
            *reinterpret_cast<Packed<T> *>(to) = packed;
            continue;
        }
#pragma unroll
        for (int voxel = 0; voxel < QUAD; voxel++)
            if (voxel < quads[quad].count)
                to[voxel] = voxels[voxel];
    }
}

#define APPLY(name, inputs, exact_in_float, formula)                                        \
    if constexpr ((inputs) == INPUTS && ((exact_in_float) || std::is_same_v<Real, double>)) \
        if (mapping.kind == VH_MAP_##name)                                                  \
            apply<VH_MAP_##name>(mapping, values);

template <typename Real, int INPUTS>
__global__ void __launch_bounds__(THREADS)
    map_kernel(const Inputs<INPUTS> in, const Layout layout,
               const __grid_constant__ vh_mapping mapping, const vh_volume out) {
    Quad quads[QUADS];
#pragma unroll
    for (int quad = 0; quad < QUADS; quad++)
        quads[quad] = layout.quad((int64_t{blockIdx.x} * QUADS + quad) * THREADS + threadIdx.x);
    uint4 bytes[INPUTS][QUADS];
#pragma unroll
    for (int input = 0; input < INPUTS; input++)
        VH_FOR_TYPE(in.types[input], T,
                    load(static_cast<const T *>(in.data[input]), quads, bytes[input]));
    Real values[VOXELS][INPUTS];
#pragma unroll
    for (int input = 0; input < INPUTS; input++)
        VH_FOR_TYPE(in.types[input], T, unpack<T>(bytes[input], input, values));
    VH_MAP_FUNCTIONS(APPLY)
    VH_FOR_TYPE(
        out.type, T,
        store(values, quads, static_cast<Real>(mapping.outside), static_cast<T *>(out.data)));
}

template <int INPUTS>
vh_status map_inputs(vh_context *context, const vh_volume *in, const vh_mapping &mapping,
                     const Layout &layout, const vh_volume &out) {
    if constexpr (INPUTS < VH_MAX_MAP_INPUTS)
        if (vh_map_input_count(mapping.kind) > INPUTS)
            return map_inputs<INPUTS + 1>(context, in, mapping, layout, out);
    Inputs<INPUTS> inputs;
    for (int input = 0; input < INPUTS; input++) {
        inputs.data[input] = in[input].data;
        inputs.types[input] = in[input].type;
    }
    const auto kernel = vh_maps_in_float(mapping.kind, in, &out) ? map_kernel<float, INPUTS>
                                                                 : map_kernel<double, INPUTS>;
    return launch(context, kernel, {vh_divide_up(layout.quad_count, QUADS * THREADS), THREADS},
                  inputs, layout, mapping, out);
}

} // namespace

vh_status map(vh_context *context, const vh_volume *in, const vh_mapping *mapping,
              const vh_bits *within, const vh_volume *out) {
    return map_inputs<1>(context, in, *mapping, Layout(*out, within), *out);
}

} // namespace vh
