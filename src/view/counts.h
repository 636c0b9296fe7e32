/* Counts a scene's marks in the whole volume, by slice and by label. */
#ifndef VH_VIEW_COUNTS_H
#define VH_VIEW_COUNTS_H

#include "view/scene.h"

typedef struct vh_label_count {
    int32_t label; /* 0 in a free slot */
    int64_t voxels;
} vh_label_count;

typedef struct vh_counts {
    double least_mark; /* of the voxels that the picture should show: the "marked" ones */
    int64_t marked;
    int64_t *slices[3]; /* the marked voxels in each slice, by stored axis and index */
    /* This is a hash table of the labels, or of the kinds of agreement. */
    vh_label_count *slots;
    int64_t slot_count, label_count;
} vh_counts;

/* The counts are in scratch memory. They are all 0 if the scene has no marks or second row. */
vh_status vh_count_marks(vh_context *context, const vh_scene *scene, vh_counts *counts);

int64_t vh_label_voxels(const vh_counts *counts, int32_t label);

/* Lists at most `most` labels, the largest ones, in ascending order. Returns how many. */
int vh_largest_labels(const vh_counts *counts, int most, vh_label_count *labels);

#endif
