/* In smoothing, a vertex only slides along its edge, between the centres of its two voxels. So
 * every centre stays on its side of the surface, and no part can vanish or turn inside out. */
#ifndef VH_STEPS_MESH_SLIDERS_H
#define VH_STEPS_MESH_SLIDERS_H

#include "core/volume.h"
#include "steps/mesh/rings.h"

typedef struct vh_slider {
    float middle; /* of the edge, along its axis */
    float offset; /* outward from there */
    uint8_t axis;
    int8_t outward;  /* 1 or -1 along that axis */
    bool is_thin[2]; /* the mask, and the gap beyond it, is one voxel across along that axis */
} vh_slider;

/* The surface is in voxel indices, and the arrays are in host scratch memory. */
typedef struct vh_sliding_surface {
    float (*vertices)[3];
    int64_t count;
    vh_rings rings;
    vh_slider *sliders;
} vh_sliding_surface;

/* `surface` is what vh_march_cubes made of `bits`. Its vertices are shared. */
vh_status vh_find_sliders(vh_context *context, const vh_bits *bits, const vh_surface *surface,
                          vh_sliding_surface *out);

/* Returns how far a vertex may get from the middle, inward or outward. What is one voxel across
 * would otherwise shrink to a thread. */
static inline float vh_slider_reach(const vh_slider *slider, bool is_outward) {
    return slider->is_thin[is_outward] ? 0.15F : 0.45F;
}

static inline void vh_slide(const vh_sliding_surface *surface, int64_t vertex, float distance) {
    vh_slider *own = &surface->sliders[vertex];
    const float least = -vh_slider_reach(own, false), most = vh_slider_reach(own, true);
    const float wanted = own->offset + distance, above = wanted > least ? wanted : least;
    own->offset = above < most ? above : most;
    surface->vertices[vertex][own->axis] = own->middle + (float)own->outward * own->offset;
}

/* Gives the way from a vertex to the neighbour at that place in the rings. */
static inline void vh_ring_arm(const vh_sliding_surface *surface, int64_t vertex, int64_t at,
                               double arm[3]) {
    const float *neighbour = surface->vertices[surface->rings.neighbours[at]];
    for (int axis = 0; axis < 3; axis++)
        arm[axis] = (double)neighbour[axis] - surface->vertices[vertex][axis];
}

/* Gives the sum of the normals of a vertex's triangles, each as long as twice its area. */
static inline void vh_ring_normal(const vh_sliding_surface *surface, int64_t vertex,
                                  double normal[3]) {
    const int64_t end = surface->rings.starts[vertex + 1];
    double before[3], arm[3], product[3];
    vh_ring_arm(surface, vertex, end - 1, before);
    normal[0] = normal[1] = normal[2] = 0;
    for (int64_t at = surface->rings.starts[vertex]; at < end; at++) {
        vh_ring_arm(surface, vertex, at, arm);
        vh_cross(before, arm, product);
        for (int axis = 0; axis < 3; axis++) {
            normal[axis] += product[axis];
            before[axis] = arm[axis];
        }
    }
}

#endif
