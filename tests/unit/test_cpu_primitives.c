/* The CPU's vectorised and threaded primitives against one voxel at a time, on volumes of many
 * tasks, at every instruction set and with few and many threads. */
#include "patterns.h"

#include "core/image.h"
#include "core/memory.h"
#include "steps/common/moments.h"

#include <float.h>
#include <stdlib.h>

static const int64_t size[4] = {131, 67, 61, 1};
static const int thread_counts[] = {1, 2, 7};

typedef struct subject {
    const vh_backend *backend;
    vh_volume in, other;
    const vh_bits *within;
} subject;

static bool is_set(const vh_bits *bits, int64_t index) {
    return bits->words[index / bits->nx * bits->row_words + index % bits->nx / 64] >>
               index % bits->nx % 64 &
           1;
}

static bool admits(const subject *s, int64_t index) {
    return (!s->within || is_set(s->within, index)) && isfinite(vh_value_at(&s->in, index));
}

static vh_bits bits_of(const vh_image *mask) {
    const vh_volume volume = vh_image_volume(mask, 0);
    vh_bits bits;
    ASSERT_OK(vh_scratch_bits(context, VH_MEMORY_HOST, &volume, &bits));
    ASSERT_OK(
        vh_backend_scalar()->select(context, &volume, (vh_selection){0, 0, true}, NULL, &bits));
    return bits;
}

static void for_settings(subject s, void (*check)(const subject *s)) {
    for (vh_simd simd = VH_SIMD_SCALAR; vh_context_set_simd(context, simd) == VH_OK; simd++) {
        for (size_t index = 0; index < VH_COUNT(thread_counts); index++) {
            ASSERT_OK(vh_context_set_threads(context, thread_counts[index]));
            s.backend = vh_backend_for(context, VH_MEMORY_HOST);
            const vh_block *mark = context->scratch;
            check(&s);
            vh_scratch_release(context, mark);
        }
    }
}

static void check_sum(const subject *s, int32_t greatest, vh_scale scale) {
    vh_sums found, expected = VH_EMPTY_SUMS;
    for (int64_t index = 0; index < vh_voxel_count(&s->in); index++)
        if (admits(s, index) && vh_key_at(&s->in, index) <= greatest)
            vh_sums_add(&expected, vh_key_at(&s->in, index), s->in.type == VH_FLOAT32, scale);
    ASSERT_OK(s->backend->sum(context, &s->in, s->within, greatest, scale, &found));
    ck_assert(found.sum == expected.sum && found.squares == expected.squares);
    ck_assert(found.count == expected.count && found.least == expected.least &&
              found.greatest == expected.greatest);
}

/* The sorted keys must rise, and be the same collection by their count and their moments. */
static void check_sort(const subject *s, int64_t count) {
    vh_volume sorted;
    ASSERT_OK(vh_scratch_volume(context, VH_MEMORY_HOST,
                                &(vh_volume){.nx = count, .ny = 1, .nz = 1}, s->in.type, &sorted));
    ASSERT_OK(s->backend->sort(context, &s->in, s->within, &sorted));
    vh_sums before = VH_EMPTY_SUMS, after = VH_EMPTY_SUMS;
    for (int64_t index = 0; index < vh_voxel_count(&s->in); index++)
        if (admits(s, index))
            vh_sums_add(&before, vh_key_at(&s->in, index), false, VH_NO_SCALE);
    bool rises = true;
    for (int64_t index = 0; index < count; index++) {
        rises &= vh_key_at(&sorted, index) >= after.greatest;
        vh_sums_add(&after, vh_key_at(&sorted, index), false, VH_NO_SCALE);
    }
    ck_assert(rises && after.sum == before.sum && after.squares == before.squares);
}

static void check_totals(const subject *s) {
    vh_value_range found, expected = VH_EMPTY_VALUE_RANGE;
    for (int64_t index = 0; index < vh_voxel_count(&s->in); index++)
        if (!s->within || is_set(s->within, index))
            vh_value_range_add(&expected, vh_key_at(&s->in, index), s->in.type == VH_FLOAT32);
    ASSERT_OK(s->backend->value_range(context, &s->in, s->within, &found));
    ck_assert(memcmp(&found, &expected, sizeof found) == 0);
    const vh_scale scale =
        s->in.type == VH_FLOAT32 ? vh_scale_for(found.least, found.greatest) : VH_NO_SCALE;
    check_sum(s, INT32_MAX, scale);
    check_sum(s, found.least / 2 + found.greatest / 2, scale);
    if (vh_type_size(s->in.type) == 4)
        check_sort(s, (int64_t)found.finite_count);
}

START_TEST(totals_and_sorts_see_each_admitted_voxel) {
    uint64_t random = 1 + _i;
    vh_image *image = make_image(_i, size, EXTREMES, &random);
    vh_image *mask = make_image(VH_UINT8, size, _i % 2 ? DENSE : PERCOLATION, &random);
    const vh_bits within = bits_of(mask);
    for_settings((subject){.in = vh_image_volume(image, 0)}, check_totals);
    for_settings((subject){.in = vh_image_volume(image, 0), .within = &within}, check_totals);
    vh_image_free(mask);
    vh_image_free(image);
}
END_TEST

START_TEST(narrow_sums_hold_the_extremes_of_their_types) {
    static const uint16_t values[] = {0, 0x7fff, 0x8000, 0x80ff, 0xffff};
    uint16_t voxels[5000];
    for (size_t index = 0; index < VH_COUNT(voxels); index++)
        voxels[index] = values[_i];
    for (vh_type type = VH_UINT8; type <= VH_UINT16; type++)
        for_settings((subject){.in = {voxels, type, VH_COUNT(voxels), 1, 1}}, check_totals);
}
END_TEST

static void check_differences(const subject *s) {
    double factor = 0;
    for (int pass = 0; pass < 2; pass++) {
        vh_difference_sums found, expected = VH_EMPTY_DIFFERENCE_SUMS;
        for (int64_t index = 0; index < vh_voxel_count(&s->in); index++)
            vh_difference_sums_add(&expected, vh_value_at(&s->in, index),
                                   vh_value_at(&s->other, index), factor);
        ASSERT_OK(s->backend->sum_differences(context, &s->in, &s->other, factor, &found));
        ck_assert(found.differing == expected.differing && found.finite == expected.finite);
        ck_assert(found.both_set == expected.both_set &&
                  found.both_set_equal == expected.both_set_equal);
        ck_assert(found.squares == expected.squares && found.largest == expected.largest &&
                  found.smallest == expected.smallest);
        factor = vh_fixed_point_factor(found.largest);
    }
}

START_TEST(differences_see_each_pair) {
    uint64_t random = 1 + _i;
    vh_image *a = make_image(_i, size, EXTREMES, &random),
             *b = make_image(VH_FLOAT32, size, EXTREMES, &random);
    for_settings((subject){.in = vh_image_volume(a, 0), .other = vh_image_volume(b, 0)},
                 check_differences);
    vh_image_free(b);
    vh_image_free(a);
}
END_TEST

/* The labels are 1 to 4, and the subject's other volume holds the values. */
static void check_tallies(const subject *s) {
    const vh_scale scale = vh_scale_for(vh_float_key(-FLT_MAX), vh_float_key(FLT_MAX));
    const vh_label_query query = {s->in, s->other, (int32_t[]){1, 2, 3, 4},
                                  (vh_scale[]){scale, scale, scale, scale}, 4};
    vh_label_sums found[4], expected[4] = {VH_EMPTY_LABEL_SUMS, VH_EMPTY_LABEL_SUMS,
                                           VH_EMPTY_LABEL_SUMS, VH_EMPTY_LABEL_SUMS};
    for (int64_t index = 0; index < vh_voxel_count(&s->in); index++) {
        const int64_t entry = vh_key_at(&s->in, index) - 1, row = index / s->in.nx;
        if (entry >= 0 && entry < query.count)
            vh_label_sums_add(&expected[entry], &query, entry, index,
                              (int64_t[]){index % s->in.nx, row % s->in.ny, row / s->in.ny});
    }
    ASSERT_OK(s->backend->sum_labels(context, &query, found));
    for (int entry = 0; entry < 4; entry++)
        ck_assert(memcmp(&found[entry], &expected[entry],
                         offsetof(vh_label_sums, last) + sizeof found->last) == 0);
}

START_TEST(label_sums_see_long_and_short_runs) {
    uint64_t random = 1 + _i;
    const int64_t wide[4] = {_i % 2 ? 131 : 9000, _i % 2 ? 67 : 9, 9, 1};
    vh_image *labels = make_image(_i % VH_FLOAT32, wide, BLOBS, &random);
    vh_image *values = make_image(_i, wide, _i == VH_UINT8 ? BLOBS : EXTREMES, &random);
    for_settings((subject){.in = vh_image_volume(labels, 0), .other = vh_image_volume(values, 0)},
                 check_tallies);
    vh_image_free(values);
    vh_image_free(labels);
}
END_TEST

/* Ordinary edges, edges so close that many are equal, and a range that float32 cannot hold. */
START_TEST(floats_at_and_beside_an_edge_find_their_bins) {
    static const double ranges[][2] = {
        {-1024.3, 3071.9}, {1000, 1000.005}, {-3e38, 3e38}, {0, 1e-41}};
    const double least = ranges[_i][0], step = (ranges[_i][1] - least) / VH_FLOAT_BINS;
    vh_bins bins = {.count = VH_FLOAT_BINS, .bins_per_unit = 1 / (float)step};
    for (int edge = 0; edge <= VH_FLOAT_BINS; edge++)
        bins.edges[edge] = (float)(least + edge * step);
    float voxels[4 * VH_FLOAT_BINS + 3] = {NAN, INFINITY, -INFINITY}, *next = voxels + 3;
    for (int bin = 0; bin < VH_FLOAT_BINS; bin++) {
        const float low = bins.edges[bin], high = bins.edges[bin + 1];
        *next++ = high;
        *next++ = nextafterf(low, high);
        *next++ = nextafterf(high, low);
        *next++ = (float)(((double)low + high) / 2);
    }
    uint64_t expected[VH_FLOAT_BINS] = {0}, found[VH_FLOAT_BINS];
    for (size_t index = 3; index < VH_COUNT(voxels); index++) {
        int bin = VH_FLOAT_BINS - 1;
        while (voxels[index] < bins.edges[bin])
            bin--;
        expected[bin]++;
    }
    const vh_volume in = {voxels, VH_FLOAT32, VH_COUNT(voxels), 1, 1};
    for (vh_simd simd = VH_SIMD_SCALAR; vh_context_set_simd(context, simd) == VH_OK; simd++) {
        ASSERT_OK(
            vh_backend_for(context, VH_MEMORY_HOST)->histogram(context, &in, NULL, &bins, found));
        ck_assert(memcmp(found, expected, sizeof found) == 0);
    }
}
END_TEST

/* Numbers the components in `labels` by flooding, and gives how many they are. */
static int32_t flood(const vh_bits *bits, vh_connectivity connectivity, int32_t *labels) {
    const int64_t nx = bits->nx, ny = bits->ny, count = nx * ny * bits->nz;
    int64_t *stack = calloc(count, sizeof *stack);
    int32_t label = 0;
    for (int64_t start = 0; start < count; start++) {
        if (labels[start] || !is_set(bits, start))
            continue;
        labels[start] = ++label;
        stack[0] = start;
        for (int64_t depth = 1; depth > 0;) {
            const int64_t at = stack[--depth], from[3] = {at % nx, at / nx % ny, at / nx / ny};
            for (int way = 0; way < 27; way++) {
                const int move[3] = {way % 3 - 1, way / 3 % 3 - 1, way / 9 - 1};
                const int64_t x = from[0] + move[0], y = from[1] + move[1], z = from[2] + move[2];
                const int64_t to = (z * ny + y) * nx + x;
                if (abs(move[0]) + abs(move[1]) + abs(move[2]) > connectivity.max_axes ||
                    (connectivity.slice_axis && move[connectivity.slice_axis]) || x < 0 ||
                    x >= nx || y < 0 || y >= ny || z < 0 || z >= bits->nz || labels[to] ||
                    !is_set(bits, to))
                    continue;
                labels[to] = label;
                stack[depth++] = to;
            }
        }
    }
    free(stack);
    return label;
}

/* Whether `kept` holds whole components, `wanted` of them, and none that a dropped one beats. */
static bool holds_the_largest(const vh_bits *kept, const int32_t *labels, int32_t count,
                              int64_t wanted) {
    int64_t *sizes = calloc(count + 1, sizeof *sizes), *held = calloc(count + 1, sizeof *held);
    for (int64_t index = 0; index < kept->nx * kept->ny * kept->nz; index++) {
        sizes[labels[index]]++;
        held[labels[index]] += is_set(kept, index);
    }
    int64_t worst_kept = INT64_MAX, best_dropped = 0, whole = 0, split = held[0];
    for (int32_t label = 1; label <= count; label++) {
        const int64_t merit = sizes[label] * (count + 1) - label;
        whole += held[label] == sizes[label];
        split += held[label] % sizes[label];
        worst_kept = held[label] ? vh_min(worst_kept, merit) : worst_kept;
        best_dropped = held[label] ? best_dropped : vh_max(best_dropped, merit);
    }
    free(held);
    free(sizes);
    return whole == wanted && split == 0 && worst_kept > best_dropped;
}

static void check_components(const vh_bits *bits, vh_connectivity connectivity,
                             const int32_t *expected, int32_t count) {
    const vh_backend *backend = vh_backend_for(context, VH_MEMORY_HOST);
    const vh_volume shape = {.nx = bits->nx, .ny = bits->ny, .nz = bits->nz};
    const vh_block *mark = context->scratch;
    vh_components components;
    vh_volume labels;
    vh_bits kept;
    int64_t found;
    ASSERT_OK(vh_scratch_volume(context, VH_MEMORY_HOST, &shape, VH_INT32, &labels));
    ASSERT_OK(vh_scratch_bits(context, VH_MEMORY_HOST, &shape, &kept));
    ASSERT_OK(backend->find_components(context, bits, connectivity, &components));
    const uint32_t largest = connectivity.max_axes == 1   ? 300
                             : connectivity.max_axes == 2 ? 1
                                                          : INT32_MAX;
    ASSERT_OK(backend->filter_components(context, &components,
                                         (vh_component_filter){NULL, 1, largest}, &kept, &found));
    ck_assert_int_eq(found, vh_min(largest, count));
    ck_assert(holds_the_largest(&kept, expected, count, found));
    ASSERT_OK(backend->number_components(context, &components, &found));
    ASSERT_OK(backend->write_labels(context, &components, &labels));
    ck_assert_int_eq(found, count);
    ck_assert(memcmp(labels.data, expected, vh_voxel_count(&shape) * sizeof *expected) == 0);
    vh_scratch_release(context, mark);
}

static const pattern masks[] = {PERCOLATION, CRUMBS, CHECKERBOARD, SERPENTINE, DENSE};

/* In the second shape a slab is thinner than a plane, so seams reach over other slabs. */
START_TEST(components_are_joined_across_seams) {
    uint64_t random = 1 + _i;
    vh_image *mask =
        make_image(VH_UINT8, _i % 2 ? (int64_t[]){70, 2100, 3, 1} : size, masks[_i / 2], &random);
    const vh_bits bits = bits_of(mask);
    static const vh_connectivity touches[] = {{1, 0}, {2, 0}, {3, 0}, {2, 1}, {1, 2}};
    for (size_t kind = 0; kind < VH_COUNT(touches); kind++) {
        int32_t *expected = calloc(vh_image_voxel_count(mask), sizeof *expected);
        const int32_t count = flood(&bits, touches[kind], expected);
        for (size_t index = 0; index < VH_COUNT(thread_counts); index++) {
            ASSERT_OK(vh_context_set_threads(context, thread_counts[index]));
            check_components(&bits, touches[kind], expected, count);
        }
        free(expected);
    }
    vh_image_free(mask);
}
END_TEST

int main(void) {
    TCase *tests = new_case("CPU primitives");
    tcase_add_loop_test(tests, totals_and_sorts_see_each_admitted_voxel, 0, TYPE_COUNT);
    tcase_add_loop_test(tests, narrow_sums_hold_the_extremes_of_their_types, 0, 5);
    tcase_add_loop_test(tests, differences_see_each_pair, 0, TYPE_COUNT);
    tcase_add_loop_test(tests, label_sums_see_long_and_short_runs, 0, TYPE_COUNT);
    tcase_add_loop_test(tests, floats_at_and_beside_an_edge_find_their_bins, 0, 4);
    add_slow_loop_test(tests, components_are_joined_across_seams, 2 * VH_COUNT(masks));
    return run_case(tests);
}
