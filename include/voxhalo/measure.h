/* Measuring labels and comparing images. docs/measuring.md defines each figure.
 *
 * Like steps, these take images in either memory, run where the context says, give the same bits
 * everywhere, and leave their times in vh_context_report. A second image is placed on the first
 * one's grid by position (docs/grids.md). If either has several volumes, the other has one or
 * as many. `options` may be NULL, and `*out` is only written. An undefined figure is NaN. */
#ifndef VOXHALO_MEASURE_H
#define VOXHALO_MEASURE_H

#include "voxhalo/steps.h"
#include "voxhalo/table.h"

VH_BEGIN_C

typedef struct vh_stats_options {
    size_t struct_size;
    const vh_image *image;  /* optional values to describe under each label */
    vh_numbers percentiles; /* from 0 to 100; these two need the image */
    double below;           /* NaN: none */
} vh_stats_options;

typedef struct vh_label_stats {
    int64_t volume_index; /* along the fourth axis, from 0 */
    int64_t label;
    int64_t voxels;
    double volume_ml;
    double centroid[3];     /* i, j, k */
    double centroid_ras[3]; /* millimetres; NaN if the labels have no place in the world */
    int64_t first[3];       /* the bounding box, both ends included */
    int64_t last[3];
    int64_t finite_voxels; /* the image's voxels that the figures below describe */
    double mean;
    double sd; /* of a sample, over N - 1; 0 for one voxel */
    double min;
    double max;
    double median;
    double percentiles[VH_MAX_NUMBERS]; /* those of the options, interpolated as NumPy does */
    double fraction_below;              /* the share of the values that are less than `below` */
    const char *name; /* "" if the label has none; it lasts as long as the table */
} vh_label_stats;

/* A row for each label that occurs, by volume and then by label. */
typedef struct vh_stats_table vh_stats_table;

/* `labels` holds whole numbers from 0, in any voxel type. A float may be 0.01 off, and NaN is the
 * background. Anything else is VH_ERROR_DATA. If `labels` is NULL, each volume of the options'
 * image is measured as a whole, in a row with the label 0. */
VH_API vh_status vh_stats(vh_context *context, const vh_image *labels,
                          const vh_stats_options *options, vh_stats_table **out);
/* Counted from 0; NULL past the end. */
VH_API const vh_label_stats *vh_stats_row(const vh_stats_table *table, size_t index);
/* The same rows with the columns of the command. They last as long as `table`. */
VH_API const vh_table *vh_stats_as_table(const vh_stats_table *table);
VH_API void vh_stats_free(vh_stats_table *table);

/* An image looks like labels if it holds whole numbers from 0, and either at most 32 labels or many
 * that each form patches in a place of their own. */
typedef enum vh_compare_kind {
    VH_COMPARE_AUTO = 0,   /* as labels if both images look like masks or labels */
    VH_COMPARE_IMAGES = 1, /* differences alone */
    VH_COMPARE_LABELS = 2  /* overlaps too; the images must be as vh_stats wants its labels */
} vh_compare_kind;

typedef struct vh_compare_options {
    size_t struct_size;
    vh_compare_kind kind;
    int32_t reserved; /* leave 0 */
    double tolerance; /* in millimetres, for `nsd`; NaN: none */
} vh_compare_options;

typedef struct vh_difference {
    int64_t differing_voxels; /* by value, with NaN equal to NaN */
    double max_abs_diff;      /* these two leave out voxels that are not finite in both images */
    double rmse;
} vh_difference;

typedef struct vh_overlap {
    int64_t label; /* 0 for all non-zero voxels as one mask */
    int64_t voxels_a;
    int64_t voxels_b;
    int64_t voxels_both;
    double dice; /* these two are undefined if both masks are empty */
    double jaccard;
    double hd_mm; /* and these three if either is */
    double hd95_mm;
    double assd_mm;
    double precision; /* both / A: A is the result, and B the reference */
    double recall;    /* both / B */
    double nsd;       /* surface Dice at the tolerance; 0 if just one mask is empty */
    const char
        *name; /* the label's in B, or else in A, or else ""; it lasts as long as the comparison */
} vh_overlap;

typedef struct vh_comparison vh_comparison;

/* Differences are those of the stored values, where an image has them (vh_image_stored_values). */
VH_API vh_status vh_compare(vh_context *context, const vh_image *a, const vh_image *b,
                            const vh_compare_options *options, vh_comparison **out);
/* NULL past the last volume. */
VH_API const vh_difference *vh_comparison_difference(const vh_comparison *comparison,
                                                     int64_t volume);
/* Index 0 is the whole mask; the labels of either image follow in ascending order. NULL past the
 * end, and so from the start if the two were compared as images. */
VH_API const vh_overlap *vh_comparison_overlap(const vh_comparison *comparison, int64_t volume,
                                               size_t index);
/* The same figures as a table, which lasts as long as the comparison. Each volume has a row for the
 * whole image, and one for each label if the two were compared as labels. */
VH_API const vh_table *vh_comparison_as_table(const vh_comparison *comparison);
VH_API void vh_comparison_free(vh_comparison *comparison);

/* clang-format off */
#define VH_STATS_OPTIONS {sizeof(vh_stats_options), NULL, {{0}, 0}, NAN}
#define VH_COMPARE_OPTIONS {sizeof(vh_compare_options), VH_COMPARE_AUTO, 0, NAN}
/* clang-format on */

VH_END_C
#endif
