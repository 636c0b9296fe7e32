/* These are pointwise functions. They compute in double, which holds every voxel type exactly. */
#ifndef VH_KERNELS_MAPPING_H
#define VH_KERNELS_MAPPING_H

#include "core/volume.h"

typedef enum vh_mapping_kind {
    VH_MAP_COPY,
    VH_MAP_LINE,   /* slope * v + offset */
    VH_MAP_WINDOW, /* lower to upper becomes the whole numbers 0 to top */
    VH_MAP_CLASSES /* how many of the edges v exceeds */
} vh_mapping_kind;

/* Every result must fit the output's type. */
typedef struct vh_mapping {
    vh_mapping_kind kind;
    double slope, offset;
    double lower, upper, top;
    int edge_count;
    double edges[VH_MAX_LIST];
    double for_nan; /* the result for NaN */
    double outside; /* the result for a voxel outside `within` */
} vh_mapping;

VH_INLINE double vh_window_level(const vh_mapping *mapping, double value) {
    const double level =
        rint((value - mapping->lower) * mapping->top / (mapping->upper - mapping->lower));
    const double raised = level > 0 ? level : 0;
    return raised < mapping->top ? raised : mapping->top;
}

VH_INLINE double vh_class_of(const vh_mapping *mapping, double value) {
    int exceeded = 0;
    for (int edge = 0; edge < mapping->edge_count; edge++)
        exceeded += value > mapping->edges[edge];
    return exceeded;
}

/* The kind is a separate argument so that a loop can pass it as a constant. */
VH_INLINE double vh_map_value(vh_mapping_kind kind, const vh_mapping *mapping, double value) {
    const double result = kind == VH_MAP_LINE      ? mapping->slope * value + mapping->offset
                          : kind == VH_MAP_WINDOW  ? vh_window_level(mapping, value)
                          : kind == VH_MAP_CLASSES ? vh_class_of(mapping, value)
                                                   : value;
    return isnan(value) ? mapping->for_nan : result;
}

#define VH_TO_VOXEL(T, value) \
    (VH_IS_FLOAT(T) && isnan(value) ? (T)vh_key_float(VH_NAN_BITS) : (T)(value))

#endif
