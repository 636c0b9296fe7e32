/* The CPU's primitives on the card's memory. Each also takes about the scratch that CUDA's does. */
#include "core/memory.h"
#include "kernels/backend.h"
#include "simulation.h"

#define CPU(name, ...) vh_backend_for(context, VH_MEMORY_HOST)->name(context, __VA_ARGS__)

static const vh_volume *voxels(const vh_volume *volume) {
    if (volume->data && vh_voxel_count(volume) > 0)
        simulate_use(volume->data, vh_voxel_count(volume) * vh_type_size(volume->type));
    return volume;
}

static const vh_bits *words(const vh_bits *bits) {
    if (bits)
        simulate_use(bits->words, vh_bits_word_count(bits) * sizeof *bits->words);
    return bits;
}

static vh_status take(vh_context *context, size_t bytes) {
    void *scratch;
    VH_TRY(vh_scratch(context, VH_MEMORY_CUDA, bytes, &scratch));
    simulate_use(scratch, bytes);
    return VH_OK;
}

static vh_status simulated_convolve(vh_context *context, const vh_volume *in,
                                    const vh_kernel kernels[3], vh_border border,
                                    const vh_volume *out) {
    const int64_t size[3] = {in->nx, in->ny, in->nz};
    bool is_long = false;
    for (int axis = 0; axis < 3; axis++) {
        if (kernels[axis].radius > size[axis])
            return vh_fail(context, VH_ERROR_DEVICE, "a kernel is longer than its axis");
        is_long |= kernels[axis].radius > 8;
    }
    if (is_long)
        VH_TRY(take(context, vh_voxel_count(out) * sizeof(float)));
    return CPU(convolve, voxels(in), kernels, border, voxels(out));
}

static vh_status simulated_median(vh_context *context, const vh_volume *in, const int64_t radius[3],
                                  vh_border border, const vh_volume *out) {
    return CPU(median, voxels(in), radius, border, voxels(out));
}

static vh_status simulated_value_range(vh_context *context, const vh_volume *in,
                                       const vh_bits *within, vh_value_range *range) {
    VH_TRY(take(context, sizeof *range));
    return CPU(value_range, voxels(in), words(within), range);
}

static vh_status simulated_histogram(vh_context *context, const vh_volume *in,
                                     const vh_bits *within, const vh_bins *bins, uint64_t *counts) {
    VH_TRY(take(context, bins->count * sizeof *counts));
    return CPU(histogram, voxels(in), words(within), bins, counts);
}

static vh_status simulated_sort(vh_context *context, const vh_volume *in, const vh_bits *within,
                                const vh_volume *out) {
    VH_TRY(take(context, vh_voxel_count(out) * sizeof(int32_t)));
    return CPU(sort, voxels(in), words(within), voxels(out));
}

static vh_status simulated_tabulate(vh_context *context, const vh_volume *sorted, int32_t **values,
                                    uint64_t **counts, int64_t *distinct) {
    VH_TRY(take(context, vh_voxel_count(sorted) * sizeof(uint32_t)));
    VH_TRY(CPU(tabulate, voxels(sorted), values, counts, distinct));
    return take(context, *distinct * (sizeof **values + sizeof **counts));
}

static vh_status simulated_sum(vh_context *context, const vh_volume *in, const vh_bits *within,
                               int32_t greatest, vh_scale scale, vh_sums *sums) {
    VH_TRY(take(context, sizeof *sums));
    return CPU(sum, voxels(in), words(within), greatest, scale, sums);
}

static vh_status simulated_sum_boxes(vh_context *context, const vh_volume *in,
                                     const vh_boxes *boxes, vh_scale scale, vh_sums *sums) {
    VH_TRY(take(context, sizeof *sums));
    words(&boxes->centres);
    return CPU(sum_boxes, voxels(in), boxes, scale, sums);
}

static vh_status simulated_sum_labels(vh_context *context, const vh_label_query *query,
                                      vh_label_sums *label_sums) {
    VH_TRY(take(context, query->count * sizeof *label_sums));
    voxels(&query->labels);
    voxels(&query->values);
    return CPU(sum_labels, query, label_sums);
}

static vh_status simulated_sum_differences(vh_context *context, const vh_volume *a,
                                           const vh_volume *b, double factor,
                                           vh_difference_sums *differences) {
    VH_TRY(take(context, sizeof *differences));
    return CPU(sum_differences, voxels(a), voxels(b), factor, differences);
}

static vh_status simulated_map(vh_context *context, const vh_volume *in, const vh_mapping *mapping,
                               const vh_bits *within, const vh_volume *out) {
    for (int input = 0; input < vh_map_input_count(mapping->kind); input++)
        voxels(&in[input]);
    return CPU(map, in, mapping, words(within), voxels(out));
}

static vh_status simulated_look_up(vh_context *context, const vh_volume *in,
                                   const vh_lookup *lookup, const vh_volume *out, bool *found,
                                   int64_t *non_zero) {
    VH_TRY(take(context, vh_lookup_bytes(lookup)));
    return CPU(look_up, voxels(in), lookup, voxels(out), found, non_zero);
}

static vh_status simulated_reindex(vh_context *context, const vh_volume *in,
                                   const vh_index_map *map, double outside, const vh_volume *out) {
    return CPU(reindex, voxels(in), map, outside, voxels(out));
}

static vh_status simulated_bounding_box(vh_context *context, const vh_bits *bits, vh_box *box) {
    VH_TRY(take(context, sizeof *box));
    return CPU(bounding_box, words(bits), box);
}

static vh_status simulated_select(vh_context *context, const vh_volume *in, vh_selection selection,
                                  const vh_bits *within, const vh_bits *out) {
    return CPU(select, voxels(in), selection, words(within), words(out));
}

static vh_status simulated_select_non_zero(vh_context *context, const vh_volume *in,
                                           const vh_bits *out, vh_value_bits *found) {
    if (found)
        VH_TRY(take(context, sizeof *found));
    return CPU(select_non_zero, voxels(in), words(out), found);
}

static vh_status simulated_expand(vh_context *context, const vh_bits *bits, const vh_volume *out,
                                  int64_t *count) {
    VH_TRY(take(context, sizeof *count));
    return CPU(expand, words(bits), voxels(out), count);
}

static vh_status simulated_count(vh_context *context, const vh_bits *bits, int64_t *count) {
    VH_TRY(take(context, sizeof *count));
    return CPU(count, words(bits), count);
}

static vh_status simulated_logic(vh_context *context, const vh_logic *logic, const vh_bits *out) {
    words(logic->a.words ? &logic->a : NULL);
    words(logic->b.words ? &logic->b : NULL);
    return CPU(logic, logic, words(out));
}

static vh_status simulated_dilate(vh_context *context, const vh_bits *bits, const vh_ball *ball,
                                  const vh_bits *out) {
    return CPU(dilate, words(bits), ball, words(out));
}

static vh_status simulated_distance(vh_context *context, const vh_distance_params *params,
                                    const vh_volume *out) {
    VH_TRY(take(context, 8 * (vh_bits_word_count(&params->bits) + vh_voxel_count(out))));
    words(&params->bits);
    simulate_use(params->offsets, vh_voxel_count(out) * sizeof *params->offsets);
    return CPU(distance, params, voxels(out));
}

static vh_status simulated_find_components(vh_context *context, const vh_bits *bits,
                                           vh_connectivity connectivity,
                                           vh_components *components) {
    VH_TRY(take(context, (vh_bits_word_count(bits) + 1) * sizeof(uint32_t)));
    VH_TRY(CPU(find_components, words(bits), connectivity, components));
    return take(context, components->run_count * sizeof(uint32_t));
}

static vh_status simulated_keep_seeded(vh_context *context, const vh_components *components,
                                       const vh_seeds *seeds, bool invert, const vh_bits *out) {
    VH_TRY(take(context, components->run_count + seeds->place_count * sizeof *seeds->places));
    words(seeds->mask);
    return CPU(keep_seeded, components, seeds, invert, words(out));
}

static vh_status simulated_filter_components(vh_context *context, const vh_components *components,
                                             vh_component_filter filter, const vh_bits *out,
                                             int64_t *count) {
    VH_TRY(take(context, (size_t)components->run_count * (filter.largest ? 25 : 9)));
    words(filter.excluded);
    return CPU(filter_components, components, filter, words(out), count);
}

static vh_status simulated_number_components(vh_context *context, const vh_components *components,
                                             int64_t *count) {
    VH_TRY(take(context, components->run_count * sizeof(uint32_t)));
    return CPU(number_components, components, count);
}

static vh_status simulated_write_labels(vh_context *context, const vh_components *components,
                                        const vh_volume *out) {
    words(&components->bits);
    return CPU(write_labels, components, voxels(out));
}

static vh_status simulated_geodesic_labels(vh_context *context, const vh_geodesic *geodesic,
                                           const vh_volume *out, bool *overflowed) {
    VH_TRY(take(context, vh_voxel_count(out) * sizeof(uint64_t)));
    voxels(&geodesic->levels);
    voxels(&geodesic->seeds);
    return CPU(geodesic_labels, geodesic, voxels(out), overflowed);
}

static const vh_stack *stack(const vh_stack *in) {
    simulate_use(in->first.data, vh_volume_bytes(&in->first) * in->count);
    return in;
}

static vh_status simulated_resample(vh_context *context, const vh_stack *in,
                                    const vh_separable *how, const vh_volume *out) {
    return CPU(resample, stack(in), how, voxels(out));
}

static vh_status simulated_resample_argmax(vh_context *context, const vh_stack *in,
                                           const vh_separable *how, const vh_volume *out) {
    VH_TRY(take(context, (out->nz + 1) * sizeof(int32_t)));
    return CPU(resample_argmax, stack(in), how, voxels(out));
}

static vh_status simulated_resample_affine(vh_context *context, const vh_volume *in,
                                           const vh_affine *how, const vh_volume *out) {
    return CPU(resample_affine, voxels(in), how, voxels(out));
}

static vh_status simulated_argmax(vh_context *context, const vh_stack *in,
                                  vh_running_argmax running, const vh_volume *out) {
    return CPU(argmax, stack(in), running, voxels(out));
}

/* A new primitive need not be listed: plain C then stands in, without the checks of its memory. */
/* clang-format off */
#define SIMULATED_PRIMITIVES(X) \
    X(convolve) X(median) X(value_range) X(histogram) X(sort) X(tabulate) X(sum) X(sum_boxes) \
    X(sum_labels) X(sum_differences) X(map) X(reindex) X(select) X(select_non_zero) \
    X(expand) X(count) X(bounding_box) X(logic) X(dilate) X(distance) X(find_components) \
    X(keep_seeded) X(filter_components) X(number_components) X(write_labels) X(geodesic_labels) \
    X(resample) X(resample_argmax) X(resample_affine) X(argmax) X(look_up)
/* clang-format on */

#define ENTRY(name) .name = simulated_##name,

static vh_backend table;

void simulate_with(const vh_backend *versions) {
    table = vh_backend_complete(*versions, vh_backend_scalar());
}

__attribute__((constructor)) static void fill_table(void) {
    simulate_with(&(vh_backend){.memory = VH_MEMORY_CUDA, SIMULATED_PRIMITIVES(ENTRY)});
}

const vh_backend *vh_backend_cuda(void) {
    return &table;
}
