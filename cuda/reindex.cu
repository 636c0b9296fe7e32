// Cropping, padding, flipping and permuting a volume. Voxels are copied as unsigned integers.
#include "kernels/reindex.h"
#include "launch.cuh"

namespace vh {
namespace {

constexpr int THREADS = 256;
constexpr int CHUNK_WORDS = 4;

// The voxels that a thread reads at once.
template <typename T> struct alignas(16) Chunk {
    static constexpr int PER_WORD = sizeof(uint32_t) / sizeof(T);
    static constexpr int VOXELS = CHUNK_WORDS * PER_WORD;

    uint32_t words[CHUNK_WORDS];

    // The chunk's bits must still be 0 there.
    __device__ void set(int voxel, T value) {
        words[voxel / PER_WORD] |= uint32_t{value} << (voxel % PER_WORD * 8 * sizeof(T));
    }

    __device__ T get(int voxel) const {
        return static_cast<T>(words[voxel / PER_WORD] >> (voxel % PER_WORD * 8 * sizeof(T)));
    }

    __device__ Chunk reversed() const {
        constexpr unsigned order = sizeof(T) == 1 ? 0x0123 : sizeof(T) == 2 ? 0x1032 : 0x3210;
        return {{__byte_perm(words[3], 0, order), __byte_perm(words[2], 0, order),
                 __byte_perm(words[1], 0, order), __byte_perm(words[0], 0, order)}};
    }
};

// Reads aligned words at any address, so it may touch three bytes on either side of the chunk.
template <typename T> __device__ __forceinline__ Chunk<T> load_chunk(const T *from) {
    const auto address = reinterpret_cast<uintptr_t>(from);
    if (address % sizeof(uint4) == 0) {
        const uint4 all = __ldg(reinterpret_cast<const uint4 *>(from));
        return {{all.x, all.y, all.z, all.w}};
    }
    const unsigned lead = address % sizeof(uint32_t);
    const auto *aligned =
        reinterpret_cast<const uint32_t *>(reinterpret_cast<const char *>(from) - lead);
    uint32_t words[CHUNK_WORDS + 1];
#pragma unroll
    for (int at = 0; at <= CHUNK_WORDS; at++)
        words[at] = at < CHUNK_WORDS || lead ? __ldg(aligned + at) : 0;
    Chunk<T> chunk;
#pragma unroll
    for (int at = 0; at < CHUNK_WORDS; at++)
        chunk.words[at] = __funnelshift_r(words[at], words[at + 1], 8 * lead);
    return chunk;
}

// Reads output voxels from (x, y, z) along AXIS, which follows the input's rows. Those beyond the
// input are `outside`.
template <typename T, int AXIS>
__device__ __forceinline__ Chunk<T> read_chunk(const vh_gather &gather, int64_t x, int64_t y,
                                               int64_t z) {
    constexpr int VOXELS = Chunk<T>::VOXELS;
    const int64_t start = AXIS == 0 ? x : AXIS == 1 ? y : z;
    const int64_t first = gather.first[AXIS] - start, end = gather.end[AXIS] - start;
    if (first >= VOXELS || end <= 0 || (AXIS != 0 && !vh_gather_is_inside(&gather, 0, x)) ||
        (AXIS != 1 && !vh_gather_is_inside(&gather, 1, y)) ||
        (AXIS != 2 && !vh_gather_is_inside(&gather, 2, z)))
        return {{gather.outside, gather.outside, gather.outside, gather.outside}};

    const T *in = static_cast<const T *>(gather.in.data);
    const bool flipped = gather.stride[AXIS] < 0;
    const int64_t source = vh_gather_source(&gather, x, y, z);
    const int64_t lowest = flipped ? source - (VOXELS - 1) : source;
    const int64_t margin = Chunk<T>::PER_WORD - 1;
    Chunk<T> chunk = {};
    if (lowest >= margin && lowest + VOXELS + margin <= vh_voxel_count(&gather.in)) {
        chunk = load_chunk(in + lowest);
    } else {
#pragma unroll
        for (int voxel = 0; voxel < VOXELS; voxel++)
            if (lowest + voxel >= 0 && lowest + voxel < vh_voxel_count(&gather.in))
                chunk.set(voxel, in[lowest + voxel]);
    }
    if (flipped)
        chunk = chunk.reversed();
    if (first <= 0 && end >= VOXELS)
        return chunk;

    const int low = max(first, int64_t{0}), high = min(end, int64_t{VOXELS});
    Chunk<T> padded = {};
#pragma unroll
    for (int voxel = 0; voxel < VOXELS; voxel++)
        padded.set(voxel, voxel >= low && voxel < high ? chunk.get(voxel)
                                                       : static_cast<T>(gather.outside));
    return padded;
}

/* The case in which x stays x. Chunks are aligned to the output's addresses, so 16-byte stores work
 * at any width. A chunk that spans several rows is assembled from one read for each. */
template <typename T>
__global__ void __launch_bounds__(THREADS) rows_kernel(const vh_gather gather) {
    constexpr int VOXELS = Chunk<T>::VOXELS;
    const vh_volume out = gather.out;
    const int lead = reinterpret_cast<uintptr_t>(out.data) % sizeof(Chunk<T>) / sizeof(T);
    const int64_t start = thread_index() * VOXELS - lead, first = max(start, int64_t{0});
    const int64_t end = min(start + VOXELS, vh_voxel_count(&out));
    if (first >= end)
        return;
    const int64_t row = first / out.nx;
    int64_t x = start - row * out.nx, z = row / out.ny, y = row - z * out.ny;
    Chunk<T> chunk = read_chunk<T, 0>(gather, x, y, z);
    for (x -= out.nx; start - x < end; x -= out.nx) {
        y = y + 1 < out.ny ? y + 1 : 0;
        z += y == 0;
        const Chunk<T> next = read_chunk<T, 0>(gather, x, y, z);
        const int kept_bits = static_cast<int>(-x) * 8 * sizeof(T);
#pragma unroll
        for (int at = 0; at < CHUNK_WORDS; at++) {
            const int kept = min(max(kept_bits - 32 * at, 0), 32);
            const auto taken = static_cast<uint32_t>(UINT64_MAX << kept);
            chunk.words[at] = (chunk.words[at] & ~taken) | (next.words[at] & taken);
        }
    }

    T *to = static_cast<T *>(out.data) + start;
    if (end - first == VOXELS) {
        *reinterpret_cast<uint4 *>(to) = {chunk.words[0], chunk.words[1], chunk.words[2],
                                          chunk.words[3]};
        return;
    }
#pragma unroll
    for (int voxel = 0; voxel < VOXELS; voxel++)
        if (start + voxel >= first && start + voxel < end)
            to[voxel] = chunk.get(voxel);
}

// A tile's rows are at least a warp's worth of words.
template <typename T> constexpr int SIDE = sizeof(T) == 1 ? 128 : 64;

/* Every PER_WORD lines are offset by one bank, so that a column is read without bank conflicts. */
template <typename T> __host__ __device__ constexpr int line_start(unsigned line) {
    return line * (SIDE<T> / Chunk<T>::PER_WORD) + line / Chunk<T>::PER_WORD;
}

// For input rows that become the output's AXIS. A block reads a square tile along AXIS into shared
// memory, and each warp writes it along x in aligned words.
template <typename T, int AXIS>
__global__ void __launch_bounds__(THREADS)
    transpose_kernel(const vh_gather gather, unsigned tiles_across, unsigned tiles_along) {
    constexpr int VOXELS = Chunk<T>::VOXELS, PER_WORD = Chunk<T>::PER_WORD;
    constexpr int LINE_CHUNKS = SIDE<T> / VOXELS, ROUNDS = SIDE<T> * LINE_CHUNKS / THREADS;
    __shared__ uint32_t tile[line_start<T>(SIDE<T>)];
    const vh_volume out = gather.out;
    const int64_t x = int64_t{blockIdx.x % tiles_across} * SIDE<T>;
    const int64_t along = int64_t{blockIdx.x / tiles_across % tiles_along} * SIDE<T>;
    const int64_t layer = blockIdx.x / tiles_across / tiles_along;
    const int64_t y = AXIS == 1 ? along : layer, z = AXIS == 1 ? layer : along;
    const int width = min(int64_t{SIDE<T>}, out.nx - x);
    const int height = min(int64_t{SIDE<T>}, (AXIS == 1 ? out.ny : out.nz) - along);

    const int offset = threadIdx.x % LINE_CHUNKS * VOXELS;
#pragma unroll
    for (int round = 0; round < ROUNDS; round++) {
        const int line = (round * THREADS + threadIdx.x) / LINE_CHUNKS;
        if (line >= width || offset >= height)
            continue;
        const Chunk<T> chunk = read_chunk<T, AXIS>(gather, x + line, AXIS == 1 ? y + offset : y,
                                                   AXIS == 2 ? z + offset : z);
#pragma unroll
        for (int at = 0; at < CHUNK_WORDS; at++)
            tile[line_start<T>(line) + offset / PER_WORD + at] = chunk.words[at];
    }
    __syncthreads();

    const int64_t pitch = AXIS == 1 ? out.nx : out.nx * out.ny;
    T *corner = static_cast<T *>(out.data) + (z * out.ny + y) * out.nx + x;
    for (int row = threadIdx.x / WARP; row < height; row += THREADS / WARP) {
        T *to = corner + row * pitch;
        const auto voxel_at = [&](int line) {
            return reinterpret_cast<const T *>(tile + line_start<T>(line))[row];
        };
        const int lane = threadIdx.x % WARP;
        const int head = min(width, static_cast<int>(-reinterpret_cast<uintptr_t>(to) %
                                                     sizeof(uint32_t) / sizeof(T)));
        const int tail = (width - head) % PER_WORD;
        for (int line = head + lane * PER_WORD; line < width - tail; line += WARP * PER_WORD) {
            uint32_t word = 0;
#pragma unroll
            for (int voxel = 0; voxel < PER_WORD; voxel++)
                word |= uint32_t{voxel_at(line + voxel)} << (voxel * 8 * sizeof(T));
            *reinterpret_cast<uint32_t *>(to + line) = word;
        }
        if (lane < head + tail) {
            const int line = lane < head ? lane : width - 1 - (lane - head);
            to[line] = voxel_at(line);
        }
    }
}

template <typename T> vh_status reindex_as(vh_context *context, const vh_gather &gather) {
    const vh_volume out = gather.out;
    if (gather.row_axis == 0) {
        // An output that is not aligned spans one more chunk.
        const int64_t chunks = vh_divide_up(vh_voxel_count(&out), Chunk<T>::VOXELS) + 1;
        return launch(context, rows_kernel<T>, covering(chunks, THREADS), gather);
    }
    const bool along_y = gather.row_axis == 1;
    const int64_t across = vh_divide_up(out.nx, SIDE<T>);
    const int64_t along = vh_divide_up(along_y ? out.ny : out.nz, SIDE<T>);
    return launch(context, along_y ? transpose_kernel<T, 1> : transpose_kernel<T, 2>,
                  {across * along * (along_y ? out.nz : out.ny), THREADS}, gather,
                  static_cast<unsigned>(across), static_cast<unsigned>(along));
}

} // namespace

vh_status reindex(vh_context *context, const vh_volume *in, const vh_index_map *map, double outside,
                  const vh_volume *out) {
    const vh_gather gather = vh_gather_of(in, map, outside, out);
    const size_t size = vh_type_size(in->type);
    return size == 1   ? reindex_as<uint8_t>(context, gather)
           : size == 2 ? reindex_as<uint16_t>(context, gather)
                       : reindex_as<uint32_t>(context, gather);
}

} // namespace vh
