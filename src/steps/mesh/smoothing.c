/* A pass moves each vertex by how much more curved the surface is there than around it. That is
 * surface diffusion, which carries volume from bumps to the hollows nearby, and leaves a ball or a
 * tube as it is. Each shell then gets back what volume it has still gained or lost. All of this is
 * in voxel indices, since the steps to be removed are one voxel high along each axis. */
#include "steps/mesh/smoothing.h"

#include "core/memory.h"
#include "steps/mesh/shells.h"
#include "steps/mesh/spans.h"

#include <math.h>

/* A vertex on an edge that runs nearly along the surface would have to slide far to little effect.
 */
static const double least_cosine = 0.7;

/* Over many passes a thin tube would break into beads, as a jet of water does. So where the surface
 * is tightly curved, a weak spring pulls each vertex back to the middle of its edge. */
static const float stiffness = 0.5F;

/* The curvature is the quotient of these sums over the arms of a ring. Averaging the two apart
 * keeps tiny rings from deciding it for their neighbours. */
typedef struct bend {
    float sines; /* of each arm's angle above the surface */
    float lengths;
} bend;

typedef struct diffusion {
    vh_sliding_surface surface;
    bend *bends[3];  /* each vertex's own, and then the ring's mean of the one before */
    float *mobility; /* how far a vertex slides to take 1 from its sines */
    int level;       /* of the bends that are being averaged */
} diffusion;

static void find_bends(void *shared, int64_t first, int64_t end) {
    const diffusion *work = shared;
    const vh_sliding_surface *surface = &work->surface;
    for (int64_t vertex = first; vertex < end; vertex++) {
        double normal[3], arm[3], heights = 0, lengths = 0, inverses = 0;
        vh_ring_normal(surface, vertex, normal);
        for (int64_t at = surface->rings.starts[vertex]; at < surface->rings.starts[vertex + 1];
             at++) {
            vh_ring_arm(surface, vertex, at, arm);
            const float length = sqrtf((float)vh_dot(arm, arm)), inverse = 1 / length;
            heights += vh_dot(arm, normal) * inverse;
            lengths += length;
            inverses += inverse;
        }
        const vh_slider *own = &surface->sliders[vertex];
        const double scale = 1 / sqrt(vh_dot(normal, normal));
        const double cosine = own->outward * normal[own->axis] * scale;
        work->bends[0][vertex] = (bend){(float)(heights * scale), (float)lengths};
        work->mobility[vertex] =
            (float)(1 / (inverses * (cosine > least_cosine ? cosine : least_cosine)));
    }
}

static inline bend ring_mean(const vh_rings *rings, const bend *bends, int64_t vertex) {
    const int64_t first = rings->starts[vertex], end = rings->starts[vertex + 1];
    bend sum = {0, 0};
    for (int64_t at = first; at < end; at++) {
        sum.sines += bends[rings->neighbours[at]].sines;
        sum.lengths += bends[rings->neighbours[at]].lengths;
    }
    return (bend){sum.sines / (float)(end - first), sum.lengths / (float)(end - first)};
}

static void average_bends(void *shared, int64_t first, int64_t end) {
    const diffusion *work = shared;
    for (int64_t vertex = first; vertex < end; vertex++)
        work->bends[work->level + 1][vertex] =
            ring_mean(&work->surface.rings, work->bends[work->level], vertex);
}

static void move_vertices(void *shared, int64_t first, int64_t end) {
    const diffusion *work = shared;
    for (int64_t vertex = first; vertex < end; vertex++) {
        const bend own = work->bends[0][vertex];
        const bend around = ring_mean(&work->surface.rings, work->bends[work->level], vertex);
        const float curvature = around.sines / around.lengths;
        const float excess = own.sines - own.lengths * curvature;
        const float pull = stiffness * curvature * curvature * work->surface.sliders[vertex].offset;
        vh_slide(&work->surface, vertex, excess * work->mobility[vertex] - pull);
    }
}

vh_status vh_smooth_surface(vh_context *context, const vh_bits *bits, int passes,
                            const vh_surface *surface) {
    const int64_t count = surface->vertex_count;
    diffusion work;
    vh_shell_volumes volumes;
    const int levels = VH_COUNT(work.bends);
    VH_TRY(vh_find_sliders(context, bits, surface, &work.surface));
    VH_TRY(vh_note_volumes(context, &work.surface, &volumes));
    for (int level = 0; level < levels; level++)
        VH_TRY(vh_scratch(context, VH_MEMORY_HOST, count * sizeof(bend), &work.bends[level]));
    VH_TRY(vh_scratch(context, VH_MEMORY_HOST, count * sizeof(float), &work.mobility));
    for (int pass = 0; pass < passes; pass++) {
        VH_TRY(vh_for_spans(context, count, find_bends, &work));
        for (work.level = 0; work.level + 1 < levels; work.level++)
            VH_TRY(vh_for_spans(context, count, average_bends, &work));
        VH_TRY(vh_for_spans(context, count, move_vertices, &work));
    }
    return vh_restore_volumes(context, &volumes);
}
