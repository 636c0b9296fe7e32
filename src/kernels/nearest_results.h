/* These item functions (kernels/items.h) turn the results of a search into distances or labels. */
#ifndef VH_KERNELS_NEAREST_RESULTS_H
#define VH_KERNELS_NEAREST_RESULTS_H

#include "kernels/atomics.h"
#include "kernels/points.h"

#include <math.h>

typedef struct vh_distance_list {
    vh_points queries;
    const double *squares;
    int32_t *labels; /* each query's group, or 1 for group 0; beyond the queries, 0 */
    float *distances;
} vh_distance_list;

VH_INLINE void vh_item_list_distances(const vh_distance_list *list, int64_t index) {
    const bool exists = index < list->queries.count;
    const int32_t group = exists ? vh_point_at(&list->queries, index).group : 0;
    list->labels[index] = exists && !group ? 1 : group;
    list->distances[index] = exists ? (float)sqrt(list->squares[index]) : 0;
}

/* Each voxel gets the label in the least tagged square of the queries that lie on it. */
typedef struct vh_nearest_labels {
    vh_points queries;
    const double *squares;
    vh_ranked_bits voxels;
    int64_t *least; /* for each voxel: the bits of a square, which sort as it does */
    vh_volume out;
} vh_nearest_labels;

VH_INLINE void vh_item_clear_nearest(const vh_nearest_labels *work, int64_t rank) {
    work->least[rank] = INT64_MAX;
}

VH_INLINE void vh_item_lower_nearest(const vh_nearest_labels *work, int64_t index) {
    const vh_grid_point at = vh_point_at(&work->queries, index);
    const vh_bits *bits = &work->voxels.bits;
    const int64_t word = (at.z * bits->ny + at.y) * bits->row_words + at.x / 64;
    int64_t square;
    memcpy(&square, &work->squares[index], sizeof square);
    vh_atomic_lower(&work->least[vh_rank_of_bit(&work->voxels, word, (int)(at.x % 64))], square);
}

VH_INLINE void vh_item_write_nearest(const vh_nearest_labels *work, int64_t word) {
    if (!work->voxels.bits.words[word])
        return;
    const vh_word_place at = vh_place_of_word(&work->voxels.bits, word);
    const int64_t *least = work->least + work->voxels.before[word];
    for (uint64_t left = work->voxels.bits.words[word]; left; left &= left - 1)
        vh_set_label(&work->out, at.voxel + VH_LOWEST_BIT(left), (int32_t)(*least++ & INT32_MAX));
}

#endif
