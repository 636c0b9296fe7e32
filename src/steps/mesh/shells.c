#include "steps/mesh/shells.h"

#include "core/memory.h"
#include "steps/mesh/spans.h"

#include <math.h>

/* Newton's method ends with a shift below this part of a voxel, mostly in its third round. */
static const float last_shift = 1e-4F;
enum { MOST_ROUNDS = 30 };

/* The volume of a cavity is negative. */
typedef struct vh_shell {
    double noted, volume;
    double slopes[2]; /* of the volume, when the vertices that still can slide inward or outward */
    uint32_t apex;    /* a vertex of its own, so that a small shell loses no digits */
    float shift;
} vh_shell;

typedef struct vh_volume_share {
    double volume, slope;
} vh_volume_share;

static vh_shell *shell_of(const vh_shell_volumes *work, int64_t vertex) {
    return &work->shells[work->surface->rings.shells[vertex]];
}

/* A vertex gets a third of the tetrahedron from the apex to each of its triangles. */
static void find_shares(void *shared, int64_t first, int64_t end) {
    const vh_shell_volumes *work = shared;
    const vh_sliding_surface *surface = work->surface;
    for (int64_t vertex = first; vertex < end; vertex++) {
        const vh_slider *own = &surface->sliders[vertex];
        const float *apex = surface->vertices[shell_of(work, vertex)->apex];
        double normal[3], arm[3];
        vh_ring_normal(surface, vertex, normal);
        for (int axis = 0; axis < 3; axis++)
            arm[axis] = (double)surface->vertices[vertex][axis] - apex[axis];
        work->shares[vertex] =
            (vh_volume_share){vh_dot(arm, normal) / 18, own->outward * normal[own->axis] / 6};
    }
}

static void add_shares(void *shared, int64_t first, int64_t end) {
    const vh_shell_volumes *work = shared;
    for (int64_t vertex = first; vertex < end; vertex++) {
        const vh_slider *own = &work->surface->sliders[vertex];
        const vh_volume_share share = work->shares[vertex];
        vh_shell *shell = shell_of(work, vertex);
        shell->volume += share.volume;
        shell->slopes[0] += -own->offset < vh_slider_reach(own, false) ? share.slope : 0;
        shell->slopes[1] += own->offset < vh_slider_reach(own, true) ? share.slope : 0;
    }
}

static vh_status measure(vh_context *context, vh_shell_volumes *work) {
    for (int64_t index = 0; index < work->surface->rings.shell_count; index++) {
        vh_shell *shell = &work->shells[index];
        shell->volume = shell->slopes[0] = shell->slopes[1] = 0;
    }
    VH_TRY(vh_for_spans(context, work->surface->count, find_shares, work));
    return vh_for_spans_in_order(context, work->surface->count, add_shares, work);
}

vh_status vh_note_volumes(vh_context *context, const vh_sliding_surface *surface,
                          vh_shell_volumes *volumes) {
    const int64_t shells = surface->rings.shell_count;
    volumes->surface = surface;
    VH_TRY(vh_scratch(context, VH_MEMORY_HOST, shells * sizeof(vh_shell), &volumes->shells));
    VH_TRY(vh_scratch(context, VH_MEMORY_HOST, surface->count * sizeof(vh_volume_share),
                      &volumes->shares));
    for (int64_t vertex = 0; vertex < surface->count; vertex++)
        shell_of(volumes, vertex)->apex = (uint32_t)vertex;
    VH_TRY(measure(context, volumes));
    for (int64_t index = 0; index < shells; index++)
        volumes->shells[index].noted = volumes->shells[index].volume;
    return VH_OK;
}

static void shift_vertices(void *shared, int64_t first, int64_t end) {
    const vh_shell_volumes *work = shared;
    for (int64_t vertex = first; vertex < end; vertex++)
        vh_slide(work->surface, vertex, shell_of(work, vertex)->shift);
}

vh_status vh_restore_volumes(vh_context *context, vh_shell_volumes *volumes) {
    bool is_done = false;
    for (int round = 0; round < MOST_ROUNDS && !is_done; round++) {
        VH_TRY(measure(context, volumes));
        is_done = true;
        for (int64_t index = 0; index < volumes->surface->rings.shell_count; index++) {
            vh_shell *shell = &volumes->shells[index];
            const double lack = shell->noted - shell->volume, slope = shell->slopes[lack > 0];
            shell->shift = slope > 0 ? (float)(lack / slope) : 0;
            is_done &= fabsf(shell->shift) < last_shift;
        }
        VH_TRY(vh_for_spans(context, volumes->surface->count, shift_vertices, volumes));
    }
    return VH_OK;
}
