#include "steps/mesh/sliders.h"

#include "core/memory.h"
#include "steps/mesh/spans.h"

typedef struct search {
    const vh_bits *bits;
    const vh_sliding_surface *surface;
} search;

/* Looks at the voxel that has `index` along the axis, which may be beyond the mask. */
static bool is_set(const vh_bits *bits, const int64_t voxel[3], int axis, int64_t index) {
    int64_t at[3] = {voxel[0], voxel[1], voxel[2]};
    at[axis] = index;
    if (index < 0 || at[0] >= bits->nx || at[1] >= bits->ny || at[2] >= bits->nz)
        return false;
    return bits->words[(at[2] * bits->ny + at[1]) * bits->row_words + at[0] / 64] >> at[0] % 64 & 1;
}

static void find_edges(void *shared, int64_t first, int64_t end) {
    const search *work = shared;
    for (int64_t vertex = first; vertex < end; vertex++) {
        const float *position = work->surface->vertices[vertex];
        const int64_t voxel[3] = {(int64_t)position[0], (int64_t)position[1], (int64_t)position[2]};
        const int axis = position[0] > (float)voxel[0] ? 0 : position[1] > (float)voxel[1] ? 1 : 2;
        const int64_t outward = is_set(work->bits, voxel, axis, voxel[axis]) ? 1 : -1;
        const int64_t inside = voxel[axis] + (outward < 0);
        work->surface->sliders[vertex] =
            (vh_slider){.middle = position[axis],
                        .axis = (uint8_t)axis,
                        .outward = (int8_t)outward,
                        .is_thin = {!is_set(work->bits, voxel, axis, inside - outward),
                                    is_set(work->bits, voxel, axis, inside + 2 * outward)}};
    }
}

vh_status vh_find_sliders(vh_context *context, const vh_bits *bits, const vh_surface *surface,
                          vh_sliding_surface *out) {
    *out = (vh_sliding_surface){.vertices = surface->vertices, .count = surface->vertex_count};
    VH_TRY(vh_find_rings(context, surface, &out->rings));
    VH_TRY(vh_scratch(context, VH_MEMORY_HOST, out->count * sizeof(vh_slider), &out->sliders));
    return vh_for_spans(context, out->count, find_edges, &(search){bits, out});
}
