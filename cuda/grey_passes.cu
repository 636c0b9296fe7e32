/* Grey dilation by any ball, with a kernel for each of the passes of kernels/grey.h. They read a
 * padded copy of the volume's keys through the caches, and work on a batch of rows at a time. */
#include "grey.cuh"

namespace vh {
namespace {

/* A block has a strip of each row of a patch. Rows that are close in y and z read the same keys. */
constexpr int STRIP_QUADS = 8, STRIP = STRIP_QUADS * QUAD, PATCH_ROWS = 32;
constexpr int THREADS = STRIP_QUADS * PATCH_ROWS;
/* Enough to fill the GPU, while a pass may still find the last one's rows in the cache. */
constexpr int64_t BATCH_WORDS = 1 << 22;

struct Layout {
    int64_t nx, ny, nz;
    int64_t width;  // the words of a row that hold results, and how far apart a word's voxels are
    int64_t margin; // the words before those
    int64_t pitch;
    int64_t patches_y;
    int patch_height, patch_rows; // a thin volume does not fill its patches
};

/* A thread's quad, which begins at word x of the row (y, z). */
struct Site {
    int64_t x, y, z;
    int64_t in_batch, in_keys;
    bool exists;
};

__device__ Site site_of_thread(const Layout &layout, int64_t first_patch) {
    const unsigned strips = layout.pitch / STRIP, row = threadIdx.x / STRIP_QUADS;
    const int64_t patch_in_batch = blockIdx.x / strips, patch = first_patch + patch_in_batch;
    const int64_t patch_z = vh_quotient(patch, layout.patches_y);
    Site site;
    site.x = int64_t{blockIdx.x % strips} * STRIP + threadIdx.x % STRIP_QUADS * QUAD;
    site.y = (patch - patch_z * layout.patches_y) * layout.patch_height + row % layout.patch_height;
    site.z = patch_z * (PATCH_ROWS / layout.patch_height) + row / layout.patch_height;
    site.in_batch = (patch_in_batch * layout.patch_rows + row) * layout.pitch + site.x;
    site.in_keys = (site.z * layout.ny + site.y) * layout.pitch + site.x;
    site.exists = site.y < layout.ny && site.z < layout.nz;
    return site;
}

template <typename T>
__global__ void key_kernel(const GreyWords<T> words, const T *in, const Layout layout,
                           unsigned *keys) {
    const Site site = site_of_thread(layout, 0);
    if (!site.exists)
        return;
    const auto *row = reinterpret_cast<const typename GreyWords<T>::Bits *>(in) +
                      (site.z * layout.ny + site.y) * layout.nx;
    const auto word = [&](int index) {
        unsigned bits[GreyWords<T>::VOXELS];
#pragma unroll
        for (int voxel = 0; voxel < GreyWords<T>::VOXELS; voxel++) {
            const int64_t x = site.x + index - layout.margin + voxel * layout.width;
            bits[voxel] = x >= 0 && x < layout.nx ? __ldg(row + x) : words.outside;
        }
        return words.pack(bits);
    };
    *reinterpret_cast<uint4 *>(keys + site.in_keys) = {word(0), word(1), word(2), word(3)};
}

/* A chord, as a pass reads it. */
struct alignas(16) Source {
    int64_t offset; // of its centre in the keys
    int y, z;
};

__device__ uint4 load_quad(const unsigned *aligned, int64_t offset) {
    const unsigned *from = aligned + offset;
    if (offset % QUAD == 0)
        return __ldg(reinterpret_cast<const uint4 *>(from));
    return {__ldg(from), __ldg(from + 1), __ldg(from + 2), __ldg(from + 3)};
}

template <int VOXELS>
__global__ void __launch_bounds__(THREADS, 4)
    pass_kernel(const Layout layout, const int64_t first_patch,
                const __grid_constant__ vh_grey_pass pass, const Source *__restrict__ sources,
                const unsigned *keys, const unsigned *last, unsigned *next) {
    const Site site = site_of_thread(layout, first_patch);
    if (!site.exists || site.x + QUAD <= layout.margin - pass.margin ||
        site.x >= layout.margin + layout.width + pass.margin)
        return;
    uint4 best = {};
    for (int tap = 0; tap < pass.tap_count; tap++)
        best = greatest_quad<VOXELS>(best, load_quad(last + site.in_batch, pass.taps[tap]));

    // These bound the chords' rows that are in the volume.
    const auto up_to = [](int64_t most) { return static_cast<int>(min(most, int64_t{INT32_MAX})); };
    const int least_y = -up_to(site.y), end_y = up_to(layout.ny - site.y);
    const int least_z = -up_to(site.z), end_z = up_to(layout.nz - site.z);
#pragma unroll 4
    for (int index = pass.first; index < pass.end; index++) {
        const Source source = sources[index];
        if (source.y >= least_y && source.y < end_y && source.z >= least_z && source.z < end_z)
            best = greatest_quad<VOXELS>(best, load_quad(keys + site.in_keys, source.offset));
    }
    *reinterpret_cast<uint4 *>(next + site.in_batch) = best;
}

template <typename T>
__global__ void result_kernel(const GreyWords<T> words, const unsigned *rows, const Layout layout,
                              const int64_t first_patch, T *out) {
    const Site site = site_of_thread(layout, first_patch);
    const int64_t first = site.x - layout.margin;
    if (!site.exists || first < 0 || first >= layout.width)
        return;
    const uint4 quad = load_quad(rows + site.in_batch, 0);
#pragma unroll
    for (int voxel = 0; voxel < GreyWords<T>::VOXELS; voxel++) {
        const int64_t x = first + voxel * layout.width;
        if (x < layout.nx)
            store_quad(words, quad, voxel, min(layout.nx - x, int64_t{QUAD}),
                       has_aligned_quads(out, layout.nx),
                       out + (site.z * layout.ny + site.y) * layout.nx + x);
    }
}

Layout layout_of(const vh_volume &in, const vh_grey_ball &ball, int voxels) {
    Layout layout = {in.nx, in.ny, in.nz};
    layout.width = vh_round_up(vh_divide_up(in.nx, voxels), QUAD);
    layout.margin = vh_round_up(ball.reach[0], QUAD);
    layout.pitch = vh_round_up(layout.width + 2 * layout.margin, STRIP);
    layout.patch_height = in.nz < 4 || ball.reach[2] == 0 ? PATCH_ROWS : PATCH_ROWS / 4;
    while (layout.patch_height >= 2 * in.ny)
        layout.patch_height /= 2;
    layout.patch_rows = static_cast<int>(vh_min(PATCH_ROWS, layout.patch_height * in.nz));
    layout.patches_y = vh_divide_up(in.ny, layout.patch_height);
    return layout;
}

/* Passes read up to a margin beyond their rows, and beyond what the last pass wrote, for results
 * that nothing uses. All of that is cleared, unless the rows will be `filled`. */
vh_status scratch_rows(vh_context *context, const Layout &layout, int64_t rows, bool filled,
                       unsigned **words) {
    const int64_t slack = vh_round_up(layout.margin, STRIP), count = rows * layout.pitch;
    VH_TRY(scratch(context, count + 2 * slack, words));
    VH_TRY(clear(context, *words, filled ? slack : slack + count));
    *words += slack;
    return clear(context, *words + count, slack);
}

vh_status upload_sources(vh_context *context, const vh_grey_ball &ball, const Layout &layout,
                         Source **sources) {
    Source *listed;
    VH_TRY(vh_scratch(context, VH_MEMORY_HOST, ball.count * sizeof *listed, &listed));
    for (int index = 0; index < ball.count; index++) {
        const vh_chord chord = ball.chords[index];
        listed[index] = {(chord.z * layout.ny + chord.y) * layout.pitch + vh_chord_centre(chord),
                         chord.y, chord.z};
    }
    return upload(context, listed, ball.count, sources);
}

template <typename T>
vh_status run(vh_context *context, GreyWords<T> words, const vh_volume &in,
              const vh_grey_ball &ball, void *out) {
    const Layout layout = layout_of(in, ball, words.VOXELS);
    const int64_t patches =
        layout.patches_y * vh_divide_up(in.nz, PATCH_ROWS / layout.patch_height);
    const int64_t patch_words = layout.patch_rows * layout.pitch;
    const int64_t batch = vh_min(vh_divide_up(BATCH_WORDS, patch_words), patches);
    const auto grid_for = [&](int64_t count) {
        return Grid{count * layout.pitch / STRIP, THREADS};
    };

    vh_grey_pass *passes;
    int pass_count;
    Source *sources;
    unsigned *keys, *rows[2];
    VH_TRY(vh_list_grey_passes(context, &ball, &passes, &pass_count));
    VH_TRY(upload_sources(context, ball, layout, &sources));
    VH_TRY(scratch_rows(context, layout, in.ny * in.nz, true, &keys));
    for (unsigned *&each : rows)
        VH_TRY(scratch_rows(context, layout, batch * layout.patch_rows, false, &each));
    VH_TRY(launch(context, key_kernel<T>, grid_for(patches), words, static_cast<const T *>(in.data),
                  layout, keys));

    const auto run_batch = [&](int64_t first, int64_t count) {
        for (int index = 0; index < pass_count; index++)
            VH_TRY(launch(context, pass_kernel<GreyWords<T>::VOXELS>, grid_for(count), layout,
                          first, passes[index], sources, keys, rows[1 - index % 2],
                          rows[index % 2]));
        return launch(context, result_kernel<T>, grid_for(count), words, rows[(pass_count - 1) % 2],
                      layout, first, static_cast<T *>(out));
    };
    const int64_t loads = ball.count + VH_MAX_GREY_TAPS * pass_count;
    return in_parts(context, patches, patch_words * loads, [&](int64_t first, int64_t count) {
        for (int64_t done = 0; done < count; done += batch)
            VH_TRY(run_batch(first + done, vh_min(batch, count - done)));
        return VH_OK;
    });
}

} // namespace

vh_status dilate_by_passes(vh_context *context, const vh_volume &in, const vh_grey_ball &ball,
                           void *out) {
    return with_grey_words(in.type, ball.erodes,
                           [&](auto words) { return run(context, words, in, ball, out); });
}

} // namespace vh
