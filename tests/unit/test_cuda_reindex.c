/* `reindex` and `bounding_box` against one voxel at a time. The simulated GPU runs the CPU's
 * primitives, so there the cases take turns at the instruction sets. */
#include "harness.h"
#include "parity.h"

#include "core/gpu.h"
#include "core/memory.h"
#include "kernels/backend.h"

enum { ORIENTATIONS = 48, MARGIN = 16, UNTOUCHED = 0x5a };

static void start_case(uint64_t *state) {
    ASSERT_OK(vh_gpu_start(context));
    vh_simd simd = VH_SIMD_SCALAR + random_below(state, 3);
    while (vh_context_set_simd(context, simd) != VH_OK)
        simd--;
}

static void *host_bytes(size_t bytes) {
    void *data;
    ASSERT_OK(vh_scratch(context, VH_MEMORY_HOST, bytes, &data));
    return data;
}

static void *uploaded(const void *data, size_t bytes) {
    void *copy;
    ASSERT_OK(vh_scratch(context, VH_MEMORY_CUDA, bytes, &copy));
    ASSERT_OK(vh_memory_copy(context, copy, VH_MEMORY_CUDA, data, VH_MEMORY_HOST, bytes));
    return copy;
}

static vh_index_map orientation(int index) {
    const int first = index / 16, second = (first + 1 + index / 8 % 2) % 3;
    return (vh_index_map){.from = {first, second, 3 - first - second},
                          .flipped = {index & 1, index & 2, index & 4}};
}

static void define_reindex(const vh_volume *in, const vh_index_map *map, double outside,
                           const vh_volume *out) {
    const size_t size = vh_type_size(in->type);
    for (int64_t index = 0; index < vh_voxel_count(out); index++) {
        const int64_t r[3] = {index % out->nx, index / out->nx % out->ny,
                              index / out->nx / out->ny};
        int64_t at[3] = {0};
        for (int axis = 0; axis < 3; axis++)
            at[map->from[axis]] = map->start[axis] + (map->flipped[axis] ? -r[axis] : r[axis]);
        if (at[0] < 0 || at[0] >= in->nx || at[1] < 0 || at[1] >= in->ny || at[2] < 0 ||
            at[2] >= in->nz) {
            VH_FOR_TYPE(out->type, T, ((T *)out->data)[index] = (T)outside);
            continue;
        }
        memcpy((char *)out->data + index * size,
               (char *)in->data + ((at[2] * in->ny + at[1]) * in->nx + at[0]) * size, size);
    }
}

/* The volumes begin at any voxel of their memory, as the later volumes of a 4D image do. */
static void check_reindex(uint64_t *state, vh_volume in, const vh_index_map *map, vh_volume out) {
    static const double outside[] = {200, -1024, 40000, -70000, NAN};
    const size_t size = vh_type_size(in.type);
    const size_t in_start = random_below(state, MARGIN) * size;
    const size_t out_start = random_below(state, MARGIN) * size;
    const size_t in_bytes = in_start + vh_volume_bytes(&in);
    const size_t out_bytes = vh_volume_bytes(&out) + 2 * size * MARGIN;
    uint8_t *source = host_bytes(in_bytes);
    for (size_t at = 0; at < in_bytes; at++)
        source[at] = (uint8_t)random_below(state, 256);
    uint8_t *expected = memset(host_bytes(out_bytes), UNTOUCHED, out_bytes);
    uint8_t *result = uploaded(expected, out_bytes), *found = host_bytes(out_bytes);

    in.data = source + in_start;
    out.data = expected + out_start;
    define_reindex(&in, map, outside[in.type], &out);
    in.data = (uint8_t *)uploaded(source, in_bytes) + in_start;
    out.data = result + out_start;
    ASSERT_OK(vh_backend_cuda()->reindex(context, &in, map, outside[in.type], &out));
    ASSERT_OK(vh_memory_copy(context, found, VH_MEMORY_HOST, result, VH_MEMORY_CUDA, out_bytes));
    ck_assert_msg(memcmp(found, expected, out_bytes) == 0, "type %d, rows of %d to rows of %d",
                  in.type, (int)in.nx, (int)out.nx);
}

START_TEST(reindex_copies_every_voxel_in_every_orientation) {
    uint64_t state = _i + 1;
    for (int round = 0; round < 20; round++) {
        start_case(&state);
        vh_index_map map = orientation(_i);
        const bool is_large = round < 5, keeps_all = round >= 15;
        const int thin_axis = map.from[0] == 0 || map.from[1] == 0 ? 2 : 1;
        int64_t in[3] = {0}, out[3];
        for (int axis = 0; axis < 3; axis++) {
            const uint32_t most = !is_large ? 36 : axis == thin_axis ? 5 : 290;
            const int64_t length = in[map.from[axis]] = 1 + random_below(&state, most);
            const int64_t cut = keeps_all ? 0 : (int64_t)random_below(&state, most / 2) - most / 4;
            out[axis] = keeps_all ? length : 1 + random_below(&state, most);
            map.start[axis] = map.flipped[axis] ? length - 1 - cut : cut;
        }
        const vh_type type = (vh_type)(round % 5);
        check_reindex(&state, (vh_volume){NULL, type, in[0], in[1], in[2]}, &map,
                      (vh_volume){NULL, type, out[0], out[1], out[2]});
        vh_scratch_release(context, NULL);
    }
}

START_TEST(the_bounding_box_just_holds_the_set_bits) {
    uint64_t state = _i + 1;
    start_case(&state);
    const int64_t size[3] = {1 + random_below(&state, 300), 70, 50};
    vh_bits bits;
    ASSERT_OK(vh_scratch_bits(context, VH_MEMORY_HOST,
                              &(vh_volume){NULL, VH_UINT8, size[0], size[1], size[2]}, &bits));
    memset(bits.words, 0, vh_bits_bytes(&bits));
    vh_box expected = {{INT64_MAX, INT64_MAX, INT64_MAX}, {-1, -1, -1}}, found;
    for (int point = 0; point < _i * _i; point++) {
        int64_t at[3];
        for (int axis = 0; axis < 3; axis++) {
            at[axis] = random_below(&state, (uint32_t)size[axis]);
            expected.first[axis] = vh_min(expected.first[axis], at[axis]);
            expected.last[axis] = vh_max(expected.last[axis], at[axis]);
        }
        bits.words[(at[2] * bits.ny + at[1]) * bits.row_words + at[0] / 64] |= 1ULL << at[0] % 64;
    }
    bits.words = uploaded(bits.words, vh_bits_bytes(&bits));
    ASSERT_OK(vh_backend_cuda()->bounding_box(context, &bits, &found));
    ck_assert(memcmp(&found, &expected, sizeof found) == 0);
    vh_scratch_release(context, NULL);
}

int main(void) {
    const int skipped = require_gpu();
    if (skipped)
        return skipped;
    TCase *tests = new_case("reindex");
    tcase_add_loop_test(tests, reindex_copies_every_voxel_in_every_orientation, 0, ORIENTATIONS);
    tcase_add_loop_test(tests, the_bounding_box_just_holds_the_set_bits, 0, 12);
    return run_case(tests);
}
