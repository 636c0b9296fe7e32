/* An item function does the work for one item, such as a word of a bit mask, a run or a point. It
 * is written once, and the primitive `for_items` runs it on every back end. Items may run at the
 * same time, so what they share is changed only through kernels/atomics.h. */
#ifndef VH_KERNELS_ITEMS_H
#define VH_KERNELS_ITEMS_H

#include "kernels/component_shares.h"
#include "kernels/coordinate.h"
#include "kernels/label_filter.h"
#include "kernels/label_holes.h"
#include "kernels/label_stack.h"
#include "kernels/line_measures.h"
#include "kernels/nearest.h"
#include "kernels/nearest_results.h"
#include "kernels/samples.h"
#include "kernels/spanning_forest.h"

/* X(name, type) stands for `void vh_item_name(const type *work, int64_t item)`. */
/* clang-format off */
#define VH_ITEM_FUNCTIONS(X) \
    X(read_runs, vh_label_runs) \
    X(unite_runs, vh_label_runs) \
    X(flatten_runs, vh_label_runs) \
    X(mark_roots, vh_label_runs) \
    X(number_runs, vh_label_runs) \
    X(measure_components, vh_label_runs) \
    X(write_numbers, vh_component_numbers) \
    X(key_by_size, vh_label_filter) \
    X(key_by_label, vh_label_filter) \
    X(choose_components, vh_label_filter) \
    X(mark_dropped, vh_label_filter) \
    X(erase_dropped, vh_label_filter) \
    X(locate_runs, vh_label_holes) \
    X(unite_gaps, vh_label_holes) \
    X(claim_holes, vh_label_holes) \
    X(fill_holes, vh_label_holes) \
    X(stack_labels, vh_label_stack) \
    X(unstack_bits, vh_label_stack) \
    X(claim_voxels, vh_label_stack) \
    X(list_claims, vh_label_stack) \
    X(select_surfaces, vh_surface_work) \
    X(list_points, vh_listing) \
    X(move_bits, vh_bit_moves) \
    X(mark_leaves, vh_leaf_work) \
    X(list_leaves, vh_leaf_work) \
    X(bound_leaves, vh_point_tree) \
    X(join_branches, vh_point_tree) \
    X(list_distances, vh_distance_list) \
    X(clear_nearest, vh_nearest_labels) \
    X(lower_nearest, vh_nearest_labels) \
    X(write_nearest, vh_nearest_labels) \
    X(load_heights, vh_basins) \
    X(link_downhill, vh_basins) \
    X(find_exits, vh_basins) \
    X(link_flat, vh_basins) \
    X(number_basins, vh_basins) \
    X(shorten_links, vh_link_jumps) \
    X(find_crossings, vh_forest) \
    X(begin_round, vh_forest) \
    X(offer_heights, vh_forest) \
    X(offer_places, vh_forest) \
    X(join_trees, vh_forest) \
    X(end_round, vh_forest) \
    X(write_trees, vh_forest) \
    X(count_shares, vh_component_shares) \
    X(judge_shares, vh_component_shares) \
    X(keep_judged, vh_component_shares) \
    X(find_lines, vh_line_measures) \
    X(measure_lines, vh_line_measures) \
    X(write_coordinates, vh_coordinate_work) \
    X(sample_hessian, vh_hessian_samples) \
    X(sample_noise, vh_noise_samples)
/* clang-format on */

#define VH_ITEM_FUNCTION(name, type) VH_ITEM_##name,
typedef enum vh_item_function { VH_ITEM_FUNCTIONS(VH_ITEM_FUNCTION) } vh_item_function;

#define VH_ITEM_WORK(name, type) typedef type vh_work_of_##name;
VH_ITEM_FUNCTIONS(VH_ITEM_WORK)

/* Runs an item function on a job's back end, and checks the type of `work`. */
#define VH_FOR_ITEMS(job, name, work, count)                                                     \
    (job)->backend->for_items((job)->context, VH_ITEM_##name, (const vh_work_of_##name *){work}, \
                              count)

#endif
