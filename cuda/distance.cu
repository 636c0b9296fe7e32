/* The distance transform (kernels/envelope.h). A warp takes 32 neighbouring columns at a time, and
 * processes them in lockstep. */
#include "distance_lattice.cuh"
#include "transpose.cuh"

namespace vh {
namespace {

constexpr int THREADS = 128, WARPS = THREADS / WARP;
// Every thread needs links for a whole column, so more threads would cost more memory.
constexpr int BLOCKS_PER_MULTIPROCESSOR = 8;
constexpr int32_t NOWHERE = -1;

__global__ void nearest_unset_kernel(const vh_bits bits, vh_nearest_unset *nearest_unset) {
    if (thread_index() < bits.ny * bits.nz)
        vh_find_nearest_unset(&bits, thread_index(), nearest_unset);
}

struct alignas(8) Site {
    int32_t position;
    uint32_t offsets;
};

/* The lower envelope, as a linked stack of sites. Each site's link to the one below is stored at
 * its own position, so a warp's stores are coalesced even when its stacks differ. */
struct Envelope {
    const vh_distance_params &params;
    Site *links;
    unsigned stride;
    double step;
    Site top = {NOWHERE}, below = {NOWHERE};
    Site third = {NOWHERE}; /* loaded early, to hide memory latency */
    double top_height = 0, below_height = 0;

    __device__ Site *link_at(int32_t position) const {
        return links + uint64_t{static_cast<unsigned>(position)} * stride;
    }

    __device__ void pop() {
        top = below;
        top_height = below_height;
        below = third;
        below_height = vh_site_height(&params, below.offsets);
        if (below.position != NOWHERE)
            third = *link_at(below.position);
    }

    __device__ void push(int32_t position, uint32_t offsets) {
        const bool is_site = offsets != VH_NO_OFFSETS;
        const double height = vh_site_height(&params, offsets);
        while (is_site && below.position != NOWHERE &&
               !vh_site_survives(top_height, top.position - below.position, below_height,
                                 position - top.position, height, step))
            pop();
        /* Store even an unused link, since writing part of a memory sector also reads it. */
        *link_at(position) = top;
        if (!is_site)
            return;
        third = below;
        below = top;
        below_height = top_height;
        top = {position, offsets};
        top_height = height;
    }

    // Leaves the nearest site on top. Positions come in descending order, after the last push.
    __device__ double seek(int32_t position) {
        if (top.position == NOWHERE)
            return INFINITY;
        double least = vh_site_square(top_height, position - top.position, step);
        while (below.position != NOWHERE) {
            const double squared = vh_site_square(below_height, position - below.position, step);
            if (squared > least)
                break;
            least = squared;
            pop();
        }
        return least;
    }

    // The offsets from a voxel to that site, for the next pass.
    __device__ uint32_t offsets_from(int32_t position) const {
        const uint32_t along = abs(position - top.position);
        return top.position == NOWHERE ? VH_NO_OFFSETS : top.offsets | along << params.x_bits;
    }
};

/* A warp's 32 columns. When reading the bit mask, each lane takes one of 32 rows instead. */
struct Bundle {
    int lane;
    int32_t x0, length;
    bool is_real; // whether the lane has a column
    int64_t first_word, word_stride, first_voxel, voxel_stride;

    __device__ Bundle(const vh_bits &bits, const vh_sweep &sweep, int64_t index) {
        const int64_t across = (bits.nx + WARP - 1) / WARP;
        const int64_t first_row = index / across * sweep.layer_stride;
        lane = threadIdx.x % WARP;
        x0 = index % across * WARP;
        length = sweep.length;
        is_real = x0 + lane < bits.nx;
        first_word = first_row * bits.row_words + x0 / 64;
        word_stride = sweep.row_stride * bits.row_words;
        first_voxel = first_row * bits.nx + x0;
        voxel_stride = sweep.row_stride * bits.nx;
    }

    /* The bundle's bits in the row `first` + lane. */
    __device__ unsigned row_bits(const vh_bits &bits, int64_t first) const {
        const int64_t at = first + lane;
        return at >= 0 && at < length ? __ldg(bits.words + first_word + at * word_stride) >> x0 % 64
                                      : 0;
    }
};

/* The sites of 32 rows for the pass along y: the distance to the nearest unset voxel in each
 * row. */
struct RowSites {
    unsigned unset = 0;
    vh_nearest_unset nearest_unset = {};
    int32_t x;

    __device__ RowSites(const vh_distance_params &params, const vh_nearest_unset *all_nearest,
                        const Bundle &bundle, int64_t first, unsigned)
        : x(bundle.x0 + bundle.lane) {
        if (first + bundle.lane >= bundle.length)
            return;
        const int64_t index = bundle.first_word + (first + bundle.lane) * bundle.word_stride;
        const uint64_t word =
            ~params.bits.words[index] & vh_real_bits(&params.bits, bundle.x0 / 64);
        const unsigned low = word, high = word >> WARP;
        nearest_unset = all_nearest[index];
        unset = bundle.x0 % 64 ? high : low;
        if (bundle.x0 % 64 && low)
            nearest_unset.before = bundle.x0 - 1 - __clz(low);
        if (bundle.x0 % 64 == 0 && high)
            nearest_unset.after = bundle.x0 + WARP - 1 + __ffs(high);
    }

    __device__ uint32_t at(int row) const {
        const unsigned bits = __shfl_sync(ALL_LANES, unset, row);
        const int32_t before = __shfl_sync(ALL_LANES, nearest_unset.before, row),
                      after = __shfl_sync(ALL_LANES, nearest_unset.after, row);
        const unsigned earlier = bits << (WARP - 1 - x % WARP), later = bits >> x % WARP;
        return min(earlier       ? __clz(earlier)
                   : before >= 0 ? x - before
                                 : VH_NO_OFFSETS,
                   later        ? __ffs(later) - 1
                   : after >= 0 ? after - x
                                : VH_NO_OFFSETS);
    }
};

/* The sites of 32 rows for the pass along z: the offsets that the pass along y stored. */
struct SliceSites {
    const uint32_t *offsets;
    int64_t stride;
    unsigned set;

    __device__ SliceSites(const vh_distance_params &params, const vh_nearest_unset *,
                          const Bundle &bundle, int64_t first, unsigned own_set)
        : offsets(params.offsets + bundle.first_voxel + first * bundle.voxel_stride + bundle.lane),
          stride(bundle.voxel_stride), set(own_set) {}

    __device__ uint32_t at(int row) const {
        return set >> row & 1 ? offsets[row * stride] : 0;
    }
};

/* Only unset voxels next to a set one can be the nearest site of a set voxel. */
__device__ unsigned with_neighbours(unsigned earlier, unsigned set, unsigned later) {
    return set | __funnelshift_l(earlier, set, 1) | __funnelshift_r(set, later, 1);
}

template <int AXIS>
__device__ void build(const vh_distance_params &params, const vh_nearest_unset *nearest_unset,
                      const Bundle &bundle, Envelope &envelope) {
    using Sites = std::conditional_t<AXIS == 1, RowSites, SliceSites>;
    unsigned earlier = 0, set = transposed(bundle.row_bits(params.bits, 0));
    for (int64_t first = 0; first < bundle.length; first += WARP) {
        const unsigned next_row = bundle.row_bits(params.bits, first + WARP);
        if (AXIS == 2 && next_row)
            prefetch(params.offsets + bundle.first_voxel +
                     (first + WARP + bundle.lane) * bundle.voxel_stride);
        const unsigned later = transposed(next_row), wanted = with_neighbours(earlier, set, later);
        const Sites sites(params, nearest_unset, bundle, first, set);
        unsigned rows =
            __ballot_sync(ALL_LANES, transposed(wanted) && first + bundle.lane < bundle.length);
        int row = __ffs(rows) - 1;
        uint32_t next_offsets = sites.at(row & (WARP - 1));
        while (rows) {
            const int32_t position = first + row;
            const uint32_t offsets = wanted >> row & 1 ? next_offsets : VH_NO_OFFSETS;
            rows &= rows - 1;
            row = __ffs(rows) - 1;
            next_offsets = sites.at(row & (WARP - 1));
            if (bundle.is_real)
                envelope.push(position, offsets);
            __syncwarp();
        }
        earlier = set;
        set = later;
    }
}

template <bool IS_LAST>
__device__ void write_results(const vh_distance_params &params, const Bundle &bundle,
                              Envelope &envelope, uint32_t *out) {
    const bool writes_unset = bundle.is_real && !(IS_LAST && params.negated);
    int32_t first = (bundle.length - 1) / WARP * WARP;
    out += bundle.first_voxel + (bundle.length - 1) * bundle.voxel_stride + bundle.lane;
    for (unsigned own_row = bundle.row_bits(params.bits, first); first >= 0; first -= WARP) {
        const unsigned set = transposed(own_row), rows = __ballot_sync(ALL_LANES, own_row);
        own_row = bundle.row_bits(params.bits, first - WARP);
        if (own_row) {
            const Site *links = envelope.link_at(first - WARP + bundle.lane) - bundle.lane;
            prefetch(links);
            prefetch(links + envelope.stride / 2);
        }
        for (int row = min(bundle.length - first, WARP) - 1; row >= 0;
             row--, out -= bundle.voxel_stride) {
            uint32_t value = 0;
            if (set >> row & 1) {
                const double squared = envelope.seek(first + row);
                value = IS_LAST ? __float_as_uint(params.negated ? -sqrt(squared) : sqrt(squared))
                                : envelope.offsets_from(first + row);
            }
            __syncwarp();
            if (set >> row & 1 || (writes_unset && (IS_LAST || rows >> row & 1)))
                *out = value;
        }
    }
}

/* Bundles are scheduled dynamically, since those outside the mask take almost no time. */
template <int AXIS, bool IS_LAST>
__global__ void __launch_bounds__(THREADS, BLOCKS_PER_MULTIPROCESSOR)
    sweep_kernel(const __grid_constant__ vh_distance_params params,
                 const vh_nearest_unset *nearest_unset, Site *links, const int64_t warps,
                 const int64_t bundles, uint64_t *taken, uint32_t *out) {
    const vh_sweep sweep = vh_sweep_along(&params.bits, AXIS);
    const unsigned lanes = min(params.bits.nx, int64_t{WARP});
    int64_t index = thread_index() / WARP;
    links += index * lanes * sweep.length + threadIdx.x % WARP;
    while (index < bundles) {
        const Bundle bundle(params.bits, sweep, index);
        Envelope envelope = {params, links, lanes, params.step[AXIS]};
        build<AXIS>(params, nearest_unset, bundle, envelope);
        write_results<IS_LAST>(params, bundle, envelope, out);
        index = __shfl_sync(ALL_LANES, bundle.lane ? 0 : warps + add_count(taken, 1), 0);
    }
}

template <int AXIS, bool IS_LAST>
vh_status sweep(vh_context *context, const vh_distance_params &params,
                const vh_nearest_unset *nearest_unset, void *out) {
    const vh_sweep along = vh_sweep_along(&params.bits, AXIS);
    const int64_t bundles = vh_divide_up(params.bits.nx, WARP) * along.layers;
    const int64_t warps =
        vh_min(bundles, context->multiprocessors * BLOCKS_PER_MULTIPROCESSOR * WARPS);
    const vh_block *mark = context->scratch;
    Site *links;
    uint64_t *taken;
    VH_TRY(scratch(context, warps * vh_min(params.bits.nx, WARP) * along.length, &links));
    VH_TRY(zeroed_scratch(context, 1, &taken));
    VH_TRY(launch(context, sweep_kernel<AXIS, IS_LAST>, covering(warps * WARP, THREADS), params,
                  nearest_unset, links, warps, bundles, taken, static_cast<uint32_t *>(out)));
    vh_scratch_release(context, mark);
    return VH_OK;
}

} // namespace

vh_status distance(vh_context *context, const vh_distance_params *params, const vh_volume *out) {
    const vh_bits &bits = params->bits;
    vh_lattice lattice;
    if (fits_lattice_tiles(*params, &lattice))
        return distance_on_lattice(context, *params, lattice, out->data);
    vh_nearest_unset *nearest_unset;
    VH_TRY(scratch(context, vh_bits_word_count(&bits), &nearest_unset));
    VH_TRY(launch(context, nearest_unset_kernel, covering(bits.ny * bits.nz), bits, nearest_unset));
    if (bits.nz == 1)
        return sweep<1, true>(context, *params, nearest_unset, out->data);
    VH_TRY((sweep<1, false>(context, *params, nearest_unset, params->offsets)));
    return sweep<2, true>(context, *params, nearest_unset, out->data);
}

} // namespace vh
