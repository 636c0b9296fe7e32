/* These Boolean formulas classify 64 voxels at once by their 3x3x3 neighbourhoods, for a mask that
 * is 26-connected and a background that is 6-connected. */
#ifndef VH_KERNELS_SIMPLE_POINTS_H
#define VH_KERNELS_SIMPLE_POINTS_H

#include "core/volume.h"

/* The neighbour at the offset (x, y, z) has the number 13 + x + 3 y + 9 z. */
enum { VH_CUBE = 27, VH_CUBE_CENTRE = 13 };

VH_INLINE int vh_cube_stride(int axis) {
    return axis == 0 ? 1 : axis == 1 ? 3 : 9;
}

VH_INLINE int vh_cube_offset(int neighbour, int axis) {
    return neighbour / vh_cube_stride(axis) % 3 - 1;
}

/* This counts up to 3, for each bit. */
typedef struct vh_tally {
    uint64_t any, several, over_two;
} vh_tally;

VH_INLINE void vh_tally_add(vh_tally *tally, uint64_t bits) {
    tally->over_two |= tally->several & bits;
    tally->several |= tally->any & bits;
    tally->any |= bits;
}

VH_INLINE uint64_t vh_tally_is_one(vh_tally tally) {
    return tally.any & ~tally.several;
}

/* Each bit has a graph of its own. The edge between a < b is edges[a][b]. */
typedef struct vh_small_graph {
    uint64_t vertices[8], edges[8][8];
} vh_small_graph;

/* Takes out one vertex after another, and joins its neighbours. The last vertex of a component has
 * none left. Once the loops are unrolled, the edges that cannot exist cost nothing. */
VH_INLINE vh_tally vh_tally_components(vh_small_graph *graph) {
    vh_tally components = {0, 0, 0};
    VH_UNROLLED
    for (int gone = 0; gone < 8; gone++) {
        uint64_t joined = 0;
        VH_UNROLLED
        for (int a = 0; a < 8; a++) {
            joined |= a > gone ? graph->edges[gone][a] : 0;
            VH_UNROLLED
            for (int b = 0; b < 8; b++)
                if (gone < a && a < b)
                    graph->edges[a][b] |= graph->edges[gone][a] & graph->edges[gone][b];
        }
        vh_tally_add(&components, graph->vertices[gone] & ~joined);
    }
    return components;
}

/* Returns the step to the neighbour across a face, which is numbered 2 * axis + side. */
VH_INLINE int vh_face_step(int face) {
    return (face % 2 * 2 - 1) * vh_cube_stride(face / 2);
}

/* Returns whether a set neighbour touches the edge between two of the voxel's faces. */
VH_INLINE uint64_t vh_edge_is_touched(const uint64_t cube[VH_CUBE], int face, int other) {
    const int a = vh_face_step(face), b = vh_face_step(other);
    return cube[VH_CUBE_CENTRE + a] | cube[VH_CUBE_CENTRE + b] | cube[VH_CUBE_CENTRE + a + b];
}

/* A voxel is simple if taking it away changes no component, tunnel or cavity. That is so if the
 * part of its surface that set neighbours touch is one piece, and the rest is one piece too. The
 * first is a graph of its corners, and the second one of its faces. */
VH_INLINE uint64_t vh_simple_points(const uint64_t cube[VH_CUBE]) {
    vh_small_graph touched = {{0}, {{0}}}, bare = {{0}, {{0}}};
    VH_UNROLLED
    for (int corner = 0; corner < 8; corner++) {
        const int faces[3] = {corner & 1, 2 + (corner >> 1 & 1), 4 + (corner >> 2)};
        touched.vertices[corner] = cube[VH_CUBE_CENTRE + vh_face_step(faces[0]) +
                                        vh_face_step(faces[1]) + vh_face_step(faces[2])];
        VH_UNROLLED
        for (int axis = 0; axis < 3; axis++) {
            const int a = faces[axis == 0 ? 1 : 0], b = faces[axis == 2 ? 1 : 2];
            const uint64_t edge = vh_edge_is_touched(cube, a, b);
            touched.vertices[corner] |= edge;
            touched.edges[corner & ~(1 << axis)][corner | 1 << axis] = edge;
            bare.edges[a][b] = ~edge;
            bare.vertices[faces[axis]] = ~cube[VH_CUBE_CENTRE + vh_face_step(faces[axis])];
        }
    }
    return vh_tally_is_one(vh_tally_components(&touched)) &
           vh_tally_is_one(vh_tally_components(&bare));
}

/* A line's end has one set neighbour, and its other voxels have two. */
VH_INLINE vh_tally vh_tally_neighbours(const uint64_t cube[VH_CUBE]) {
    vh_tally neighbours = {0, 0, 0};
    VH_UNROLLED
    for (int at = 0; at < VH_CUBE; at++)
        vh_tally_add(&neighbours, at == VH_CUBE_CENTRE ? 0 : cube[at]);
    return neighbours;
}

/* Returns the neighbours of one of the 64 voxels, as a bit for each. */
VH_INLINE uint32_t vh_neighbours_of_bit(const uint64_t cube[VH_CUBE], int bit) {
    uint32_t neighbours = 0;
    VH_UNROLLED
    for (int at = 0; at < VH_CUBE; at++)
        neighbours |= (uint32_t)(cube[at] >> bit & 1) << at;
    return neighbours & ~(1U << VH_CUBE_CENTRE);
}

#endif
