/* These are the pointwise functions, which the primitive `map` applies on every back end. */
#ifndef VH_KERNELS_MAPPING_H
#define VH_KERNELS_MAPPING_H

#include "core/volume.h"

/* Each entry is X(name, inputs, exact_in_float, formula). The formula has the type `real`, and sees
 * the voxels of its inputs in `v` and its vh_mapping in `m`.
 *
 * A result is defined in double precision, which holds every voxel type exactly, and is then
 * converted to the output's type. A formula is exact in float if float32 arithmetic gives the same
 * for float32 voxels. That holds for a choice between values, and for a single operation. */
/* clang-format off */
#define VH_MAP_FUNCTIONS(X) \
    X(COPY, 1, true, v[0]) \
    X(LINE, 1, false, m->slope * v[0] + m->offset) \
    X(SHIFT_AND_SCALE, 1, false, (v[0] + m->offset) * m->slope) \
    X(WINDOW, 1, false, vh_window_level(m, v[0])) \
    X(CLASSES, 1, false, vh_class_of(m, v[0])) \
    X(CLIP, 1, true, v[0] < (real)m->lower ? (real)m->lower : \
                     v[0] > (real)m->upper ? (real)m->upper : v[0]) \
    X(ROUND, 1, true, VH_REAL_FUNCTION(rint, v[0])) \
    X(PLUS, 2, true, v[0] + v[1]) \
    X(MINUS, 2, true, v[0] - v[1]) \
    X(TIMES, 2, true, v[0] * v[1]) \
    X(MAXIMUM, 2, true, v[0] > v[1] || isnan(v[0]) ? v[0] : v[1]) \
    X(DIVIDE, 2, true, v[1] == 0 ? 0 : v[0] / (v[1] == 0 ? 1 : v[1])) /* x / 0 is slow on a GPU */
/* clang-format on */

/* This is the greatest number of inputs in that list. */
enum { VH_MAX_MAP_INPUTS = 2 };

#define VH_MAP_KIND(name, ...) VH_MAP_##name,
typedef enum vh_mapping_kind { VH_MAP_FUNCTIONS(VH_MAP_KIND) } vh_mapping_kind;

/* Every result must fit the output's type. */
typedef struct vh_mapping {
    vh_mapping_kind kind;
    double slope, offset;
    double lower, upper, top;
    int edge_count;
    double edges[VH_MAX_LIST];
    double for_nan; /* the result for NaN, in a function of one input */
    double outside; /* the result for a voxel outside `within` */
} vh_mapping;

/* Maps the values from `lower` to `upper` to the whole numbers from 0 to `top`. */
VH_INLINE double vh_window_level(const vh_mapping *mapping, double value) {
    const double level =
        rint((value - mapping->lower) * mapping->top / (mapping->upper - mapping->lower));
    const double raised = level > 0 ? level : 0;
    return raised < mapping->top ? raised : mapping->top;
}

/* Counts the edges that the value exceeds. */
VH_INLINE double vh_class_of(const vh_mapping *mapping, double value) {
    int exceeded = 0;
    for (int edge = 0; edge < mapping->edge_count; edge++)
        exceeded += value > mapping->edges[edge];
    return exceeded;
}

#define VH_MAP_INPUTS(name, inputs, ...) inputs,
VH_INLINE int vh_map_input_count(vh_mapping_kind kind) {
    const int input_counts[] = {VH_MAP_FUNCTIONS(VH_MAP_INPUTS)};
    return input_counts[kind];
}

/* Returns whether float32 gives the defined result. It is faster than double, most of all on
 * consumer GPUs. */
#define VH_MAP_EXACTNESS(name, inputs, exact_in_float, ...) exact_in_float,
VH_INLINE bool vh_maps_in_float(vh_mapping_kind kind, const vh_volume *in, const vh_volume *out) {
    const bool is_exact[] = {VH_MAP_FUNCTIONS(VH_MAP_EXACTNESS)};
    bool has_int32 = out->type == VH_INT32;
    for (int input = 0; input < vh_map_input_count(kind); input++)
        has_int32 |= in[input].type == VH_INT32;
    return is_exact[kind] && !has_int32;
}

/* Calls the version of a function in math.h for the type `real`. */
#define VH_REAL_FUNCTION(name, value) \
    (sizeof(real) == sizeof(float) ? (real)name##f((float)(value)) : (real)name((double)(value)))

#define VH_MAP_FORMULA(name, inputs, exact_in_float, formula)            \
    case VH_MAP_##name: {                                                \
        const real result = (real)(formula);                             \
        return (inputs) == 1 && isnan(v[0]) ? (real)m->for_nan : result; \
    }

/* This defines vh_map_float and vh_map_double, which compute one voxel. The kind is a separate
 * argument so that a loop can pass it as a constant. */
#define VH_DEFINE_MAP(type)                                                                  \
    VH_INLINE type vh_map_##type(vh_mapping_kind kind, const vh_mapping *m, const type *v) { \
        typedef type real;                                                                   \
        switch (kind) { VH_MAP_FUNCTIONS(VH_MAP_FORMULA) }                                   \
        return 0;                                                                            \
    }
VH_DEFINE_MAP(float)
VH_DEFINE_MAP(double)

#define VH_TO_VOXEL(T, value) \
    (VH_IS_FLOAT(T) && isnan(value) ? (T)vh_key_float(VH_NAN_BITS) : (T)(value))

#endif
