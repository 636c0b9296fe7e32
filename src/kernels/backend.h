/* Steps are built from these primitives. Every back end gives bit-identical results.
 *
 * Volumes and bit masks are in the back end's memory, and all other pointers are host memory. GPU
 * work may still be queued when a primitive returns, but its host results are complete. Primitives
 * allocate only scratch memory (core/memory.h). A `within` argument limits the work to its set
 * bits, and may be NULL. */
#ifndef VH_KERNELS_BACKEND_H
#define VH_KERNELS_BACKEND_H

#include "kernels/bias_field.h"
#include "kernels/envelope.h"
#include "kernels/geodesic.h"
#include "kernels/gradient.h"
#include "kernels/grey.h"
#include "kernels/interpolation.h"
#include "kernels/items.h"
#include "kernels/logic.h"
#include "kernels/lookup.h"
#include "kernels/mapping.h"
#include "kernels/stencil.h"
#include "kernels/sums.h"

VH_BEGIN_C

/* A kernel has 2 * radius + 1 weights, and its radius is at most the length of the axis. With
 * radius 0, the weight is 1. */
typedef struct vh_kernel {
    const float *weights;
    int64_t radius;
} vh_kernel;

/* For each axis, the image is convolved with `along` on that axis and `across` on the other two. */
typedef struct vh_gradient_kernels {
    vh_kernel along[3], across[3];
    vh_slope_matrix matrix;
} vh_gradient_kernels;

/* This selects the keys from `least` to `greatest`, or with `invert` all the others. Both bounds
 * must fit the voxel type. */
typedef struct vh_selection {
    int32_t least, greatest;
    bool invert;
} vh_selection;

/* These are the bitwise OR and AND of all voxels that are neither 0 nor NaN. They are equal if
 * those voxels have the same value. Signed types are extended to 32 bits. */
typedef struct vh_value_bits {
    int32_t any, all;
} vh_value_bits;

/* `least` and `greatest` are keys of finite voxels, and are valid only if there are any. */
typedef struct vh_value_range {
    int32_t least, greatest;
    uint64_t finite_count, nan_count;
} vh_value_range;

/* clang-format off */
#define VH_EMPTY_VALUE_RANGE {INT32_MAX, INT32_MIN, 0, 0}
/* clang-format on */

VH_INLINE void vh_value_range_add(vh_value_range *range, int32_t key, bool is_float) {
    const bool finite = !is_float || vh_float_key_is_finite(key);
    const int32_t low = finite ? key : INT32_MAX, high = finite ? key : INT32_MIN;
    range->least = low < range->least ? low : range->least;
    range->greatest = high > range->greatest ? high : range->greatest;
    range->finite_count += finite;
    range->nan_count += is_float && key == VH_NAN_BITS;
}

VH_INLINE vh_value_range vh_value_range_join(vh_value_range a, vh_value_range b) {
    const vh_value_range both = {a.least < b.least ? a.least : b.least,
                                 a.greatest > b.greatest ? a.greatest : b.greatest,
                                 a.finite_count + b.finite_count, a.nan_count + b.nan_count};
    return both;
}

enum { VH_FLOAT_BINS = 256 };

/* Integers have a bin for each value from `first`. Floats have VH_FLOAT_BINS between `edges`. */
typedef struct vh_bins {
    int32_t first;
    int32_t count;
    float bins_per_unit;
    float edges[VH_FLOAT_BINS + 1];
} vh_bins;

/* A span is one row of a ball: the offsets (-half to half, y, z). */
typedef struct vh_ball_span {
    int16_t half, y, z;
} vh_ball_span;

enum { VH_MAX_SPANS = 73 * 73, VH_MAX_SPAN_HALF = 63 };

/* A ball is the structuring element of a dilation. Its spans are sorted by decreasing length,
 * then by y, and then by z. */
typedef struct vh_ball {
    int count;
    bool is_symmetric; /* a span at z has spans at least as long at all of -z to z */
    vh_ball_span spans[VH_MAX_SPANS];
} vh_ball;

/* Seeds may be given in any or all of three ways. */
typedef struct vh_seeds {
    const vh_bits *mask;   /* or NULL */
    unsigned faces;        /* VH_FACE bits */
    const int64_t *places; /* each is 64 * word + bit */
    int64_t place_count;
} vh_seeds;

/* This says which components to keep. Among equal sizes, the earlier root counts as larger. */
typedef struct vh_component_filter {
    const vh_bits *excluded; /* whole components to remove, or NULL */
    uint64_t least_voxels;   /* at least 1 */
    uint32_t largest;        /* keep this many of the largest that remain, or 0 for all */
} vh_component_filter;

/* This asks for order statistics of the finite values under each label. */
typedef struct vh_rank_query {
    vh_label_query labels;
    const vh_label_sums *sums; /* from sum_labels, for the same query */
    int ranks_per_label;       /* up to VH_MAX_RANKS */
    const int64_t *ranks;      /* from 0; those of a label with no finite value are ignored */
    int64_t limit;             /* a key */
} vh_rank_query;

/* Two ranks surround each percentile of a list, and the median. */
enum { VH_MAX_RANKS = 2 * (VH_MAX_NUMBERS + 1) };

/* These are upper bounds on GPU bytes per voxel, for the primitives that cannot run in slabs. */
enum { VH_DISTANCE_GPU_BYTES = 16, VH_GEODESIC_GPU_BYTES = 20 };

struct vh_thinning;

typedef struct vh_backend {
    vh_memory memory;

    /* Convolves in float32 along x, then y, then z. Along an axis, the first tap is a product and
     * each later one a fused multiply-add, in order of position. */
    vh_status (*convolve)(vh_context *context, const vh_volume *in, const vh_kernel kernels[3],
                          vh_border border, const vh_volume *out);
    /* Takes the median key of a box of 2 * radius + 1 voxels along each axis. */
    vh_status (*median)(vh_context *context, const vh_volume *in, const int64_t radius[3],
                        vh_border border, const vh_volume *out);
    /* Applies a function of kernels/stencil.h, and gives float32. */
    vh_status (*stencil)(vh_context *context, const vh_volume *in, const vh_stencil *stencil,
                         const vh_volume *out);
    /* Gives the float32 magnitude of kernels/gradient.h, with the border mode `reflect`. */
    vh_status (*gradient)(vh_context *context, const vh_volume *in,
                          const vh_gradient_kernels *kernels, const vh_volume *out);

    vh_status (*value_range)(vh_context *context, const vh_volume *in, const vh_bits *within,
                             vh_value_range *range);
    /* The bins must cover every finite voxel. */
    vh_status (*histogram)(vh_context *context, const vh_volume *in, const vh_bits *within,
                           const vh_bins *bins, uint64_t *counts);
    /* Sorts the finite voxels of an int32 or float32 volume in ascending order. `out` must have
     * exactly that many voxels. */
    vh_status (*sort)(vh_context *context, const vh_volume *in, const vh_bits *within,
                      const vh_volume *out);
    /* Lists the distinct values of sorted int32 voxels and their counts, in host scratch memory. */
    vh_status (*tabulate)(vh_context *context, const vh_volume *sorted, int32_t **values,
                          uint64_t **counts, int64_t *distinct);
    /* Sums the voxels whose keys are at most `greatest`. */
    vh_status (*sum)(vh_context *context, const vh_volume *in, const vh_bits *within,
                     int32_t greatest, vh_scale scale, vh_sums *sums);
    vh_status (*sum_boxes)(vh_context *context, const vh_volume *in, const vh_boxes *boxes,
                           vh_scale scale, vh_sums *sums);
    vh_status (*sum_labels)(vh_context *context, const vh_label_query *query,
                            vh_label_sums *label_sums);
    vh_status (*sum_differences)(vh_context *context, const vh_volume *a, const vh_volume *b,
                                 double factor, vh_difference_sums *differences);

    /* Applies a pointwise function. `in` points to a volume for each of the function's inputs. */
    vh_status (*map)(vh_context *context, const vh_volume *in, const vh_mapping *mapping,
                     const vh_bits *within, const vh_volume *out);
    /* Gives integer voxels their new values, in a type that holds these and is at least as wide.
     * It tells for each interval whether any voxel is in it, and counts the non-zero results. */
    vh_status (*look_up)(vh_context *context, const vh_volume *in, const vh_lookup *lookup,
                         const vh_volume *out, bool *found, int64_t *non_zero);
    /* Copies voxels bit for bit, as the map says. Where it points beyond the input, a voxel gets
     * `outside`, which the type must hold exactly. Both volumes have the same type. */
    vh_status (*reindex)(vh_context *context, const vh_volume *in, const vh_index_map *map,
                         double outside, const vh_volume *out);

    vh_status (*select)(vh_context *context, const vh_volume *in, vh_selection selection,
                        const vh_bits *within, const vh_bits *out);
    /* Selects the voxels that are neither 0 nor NaN. `found` may be NULL. If there are no such
     * voxels, found->any is 0 and found->all is undefined. */
    vh_status (*select_non_zero)(vh_context *context, const vh_volume *in, const vh_bits *out,
                                 vh_value_bits *found);
    /* Writes a uint8 mask and counts its voxels. */
    vh_status (*expand)(vh_context *context, const vh_bits *bits, const vh_volume *out,
                        int64_t *count);
    vh_status (*count)(vh_context *context, const vh_bits *bits, int64_t *count);
    /* Finds the smallest box that holds every set bit, or VH_EMPTY_BOX if there is none. */
    vh_status (*bounding_box)(vh_context *context, const vh_bits *bits, vh_box *box);
    vh_status (*logic)(vh_context *context, const vh_logic *logic, const vh_bits *out);
    /* Sets each voxel that has a set bit at one of the ball's offsets. `out` must not be `bits`. */
    vh_status (*dilate)(vh_context *context, const vh_bits *bits, const vh_ball *ball,
                        const vh_bits *out);
    /* Takes the greatest or least value under a ball, as kernels/grey.h describes. */
    vh_status (*dilate_values)(vh_context *context, const vh_volume *in, const vh_grey_ball *ball,
                               const vh_volume *out);
    /* Writes the float32 distance from each set voxel of params->bits to the nearest unset one. */
    vh_status (*distance)(vh_context *context, const vh_distance_params *params,
                          const vh_volume *out);

    vh_status (*find_components)(vh_context *context, const vh_bits *bits,
                                 vh_connectivity connectivity, vh_components *components);
    /* Keeps the components that hold a seed, or with `invert` sets all voxels but theirs. `out` may
     * be seeds->mask. */
    vh_status (*keep_seeded)(vh_context *context, const vh_components *components,
                             const vh_seeds *seeds, bool invert, const vh_bits *out);
    /* Keeps and counts the components that pass the filter. `out` may be filter.excluded. */
    vh_status (*filter_components)(vh_context *context, const vh_components *components,
                                   vh_component_filter filter, const vh_bits *out, int64_t *count);
    /* Replaces each run's root with its label: from 1, in the order of the roots. */
    vh_status (*number_components)(vh_context *context, const vh_components *components,
                                   int64_t *count);
    /* Writes the int32 labels of numbered components. `components` may be a view of some rows only,
     * with `bits` and `first_run` advanced to the first of those rows. */
    vh_status (*write_labels)(vh_context *context, const vh_components *components,
                              const vh_volume *out);

    /* Gives each voxel the int32 label of the seed with the cheapest path to it. The labels are
     * invalid if `*overflowed` is set. */
    vh_status (*geodesic_labels)(vh_context *context, const vh_geodesic *geodesic,
                                 const vh_volume *out, bool *overflowed);
    /* Counts the steps across plateaus. All pointers in `plateaus` are in the back end's memory. */
    vh_status (*count_steps)(vh_context *context, const vh_plateaus *plateaus);
    /* Thins a mask in place, as kernels/thinning.h describes. */
    vh_status (*thin)(vh_context *context, const struct vh_thinning *thinning);

    /* These three interpolate as kernels/interpolation.h says. Linear and cubic give float32, and
     * cubic takes the spline's float32 coefficients. The others keep the type. Here the stack has
     * one volume, and may have an encoding only for linear interpolation. */
    vh_status (*resample)(vh_context *context, const vh_stack *in, const vh_separable *how,
                          const vh_volume *out);
    /* Writes the argmax of the linearly resampled volumes, without holding any of them. */
    vh_status (*resample_argmax)(vh_context *context, const vh_stack *in, const vh_separable *how,
                                 const vh_volume *out);
    vh_status (*resample_affine)(vh_context *context, const vh_volume *in, const vh_affine *how,
                                 const vh_volume *out);
    /* Writes the first class with the greatest VH_SCORE_KEY. `running.keys` is in the back end's
     * memory. */
    vh_status (*argmax)(vh_context *context, const vh_stack *in, vh_running_argmax running,
                        const vh_volume *out);

    /* Gives the key at each of the query's ranks, and counts each label's keys below its limit. */
    vh_status (*rank_labels)(vh_context *context, const vh_rank_query *query, int32_t *keys,
                             int64_t *below);
    /* Selects the voxels of an integer volume that differ from the one before them along an axis,
     * or have none. */
    vh_status (*select_changes)(vh_context *context, const vh_volume *in, int axis,
                                const vh_bits *out);
    vh_status (*rank_bits)(vh_context *context, const vh_bits *bits, vh_ranked_bits *ranked);
    /* Sorts keys in the back end's memory by their bits from `first_bit` to before `end_bit`. The
     * sort is stable. The higher bits must be 0. */
    vh_status (*sort_keys)(vh_context *context, uint64_t *keys, int64_t count, int first_bit,
                           int end_bit);
    /* Calls a function of kernels/items.h for each item from 0 to count - 1, in any order. All
     * pointers in `work` are in the back end's memory. */
    vh_status (*for_items)(vh_context *context, vh_item_function function, const void *work,
                           int64_t count);
    /* Finds each query's nearest point. All pointers in `search` are in the back end's memory. */
    vh_status (*find_nearest)(vh_context *context, const vh_search *search);

    /* These are the three stages of N4, which kernels/bias_field.h describes. */
    vh_status (*shrink_for_bias)(vh_context *context, vh_bias_shrinking *shrinking);
    vh_status (*fit_bias)(vh_context *context, vh_bias_fit *fit);
    vh_status (*apply_bias)(vh_context *context, vh_bias_correction *correction);

    /* Only the CPU has this. It gives the bits of `convolve` and then a linear `resample` that
     * stays inside the input, but blurs only the voxels that are read. */
    vh_status (*resample_blurred)(vh_context *context, const vh_volume *in,
                                  const vh_kernel kernels[3], vh_border border,
                                  const vh_axis_map axes[3], const vh_volume *out);
} vh_backend;

/* This lists the members that every back end has, in order. */
/* clang-format off */
#define VH_PRIMITIVES(X) \
    X(convolve) X(median) X(stencil) X(gradient) \
    X(value_range) X(histogram) X(sort) X(tabulate) X(sum) X(sum_boxes) X(sum_labels) \
    X(sum_differences) X(map) X(look_up) X(reindex) X(select) X(select_non_zero) X(expand) X(count) \
    X(bounding_box) X(logic) X(dilate) X(dilate_values) X(distance) X(find_components) X(keep_seeded) X(filter_components) X(number_components) \
    X(write_labels) X(geodesic_labels) X(count_steps) X(thin) \
    X(resample) X(resample_argmax) X(resample_affine) X(argmax) \
    X(rank_labels) X(select_changes) X(rank_bits) X(sort_keys) X(for_items) X(find_nearest) \
    X(shrink_for_bias) X(fit_bias) X(apply_bias)
/* clang-format on */

const vh_backend *vh_backend_scalar(void);
const vh_backend *vh_backend_avx2(void);
const vh_backend *vh_backend_avx512(void);
const vh_backend *vh_backend_cuda(void);
/* Keeps volumes and bit masks in host memory, and takes them through vh_backend_cuda in slabs.
 * An entry is NULL for a primitive that has no such version. */
const vh_backend *vh_backend_slabs(void);

/* Fills the NULL entries of a table from one whose primitives can work on the same memory. */
vh_backend vh_backend_complete(vh_backend table, const vh_backend *fallback);

/* Returns the back end for that memory and the context's instruction set. */
const vh_backend *vh_backend_for(const vh_context *context, vh_memory memory);

static inline size_t vh_volume_bytes(const vh_volume *volume) {
    return vh_voxel_count(volume) * vh_type_size(volume->type);
}

static inline size_t vh_bits_bytes(const vh_bits *bits) {
    return vh_bits_word_count(bits) * sizeof *bits->words;
}

/* Returns the bits that a volume of a packed image holds. */
static inline vh_bits vh_packed_bits(const vh_volume *volume) {
    const vh_bits bits = {(uint64_t *)volume->data, volume->nx, volume->ny, volume->nz,
                          vh_divide_up(volume->nx, 64)};
    return bits;
}

vh_volume vh_image_volume(const vh_image *image, int64_t index);
vh_stack vh_image_stack(const vh_image *image);

/* Allocates an uninitialised scratch bit mask with the size of `like`. */
vh_status vh_scratch_bits(vh_context *context, vh_memory memory, const vh_volume *like,
                          vh_bits *bits);

/* Allocates an uninitialised scratch volume with the size of `like`. */
vh_status vh_scratch_volume(vh_context *context, vh_memory memory, const vh_volume *like,
                            vh_type type, vh_volume *volume);

/* Makes the three convolutions of a gradient, in scratch memory. */
vh_status vh_convolve_for_gradient(vh_context *context, const vh_backend *backend,
                                   const vh_volume *in, const vh_gradient_kernels *kernels,
                                   vh_volume smoothed[3]);

/* Refuses more runs than 32 bits can number; counts saturate at UINT32_MAX. */
vh_status vh_check_run_count(vh_context *context, uint32_t run_count);

VH_END_C
#endif
