#include "steps/mesh/rings.h"

#include "core/memory.h"
#include "kernels/union_find.h"
#include "steps/mesh/spans.h"

typedef struct linking {
    const vh_surface *surface;
    vh_rings rings;
    uint32_t *successors; /* for each neighbour, the one that follows it in the ring */
} linking;

static void count_corners(void *shared, int64_t first, int64_t end) {
    const linking *work = shared;
    for (int64_t triangle = first; triangle < end; triangle++)
        for (int corner = 0; corner < 3; corner++)
            work->rings.starts[work->surface->triangles[triangle][corner]]++;
}

/* Each ring is filled from its end, which leaves its start. */
static void list_neighbours(void *shared, int64_t first, int64_t end) {
    const linking *work = shared;
    for (int64_t triangle = first; triangle < end; triangle++) {
        const uint32_t *corners = work->surface->triangles[triangle];
        for (int corner = 0; corner < 3; corner++) {
            const int64_t at = --work->rings.starts[corners[corner]];
            work->rings.neighbours[at] = corners[(corner + 1) % 3];
            work->successors[at] = corners[(corner + 2) % 3];
        }
    }
}

static void order_rings(void *shared, int64_t first, int64_t end) {
    const linking *work = shared;
    uint32_t *neighbours = work->rings.neighbours, *successors = work->successors;
    for (int64_t vertex = first; vertex < end; vertex++) {
        for (int64_t at = work->rings.starts[vertex] + 1; at < work->rings.starts[vertex + 1];
             at++) {
            int64_t next = at;
            while (neighbours[next] != successors[at - 1])
                next++;
            const uint32_t successor = successors[next];
            neighbours[next] = neighbours[at];
            successors[next] = successors[at];
            neighbours[at] = successors[at - 1];
            successors[at] = successor;
        }
    }
}

static void join_corners(void *shared, int64_t first, int64_t end) {
    const linking *work = shared;
    for (int64_t triangle = first; triangle < end; triangle++) {
        const uint32_t *corners = work->surface->triangles[triangle];
        vh_unite(work->rings.shells, corners[0], corners[1]);
        vh_unite(work->rings.shells, corners[0], corners[2]);
    }
}

/* A parent comes before its child, so it already has its shell's number. */
static void number_shells(void *shared, int64_t first, int64_t end) {
    vh_rings *rings = shared;
    for (int64_t vertex = first; vertex < end; vertex++) {
        const uint32_t parent = rings->shells[vertex];
        rings->shells[vertex] =
            parent == vertex ? (uint32_t)rings->shell_count++ : rings->shells[parent];
    }
}

vh_status vh_find_rings(vh_context *context, const vh_surface *surface, vh_rings *rings) {
    const int64_t vertices = surface->vertex_count, triangles = surface->triangle_count;
    const size_t corner_bytes = triangles * sizeof *surface->triangles;
    linking work = {.surface = surface};
    vh_rings *made = &work.rings;
    VH_TRY(vh_scratch_zeros(context, (vertices + 1) * sizeof(int64_t), &made->starts));
    VH_TRY(vh_scratch(context, VH_MEMORY_HOST, corner_bytes, &made->neighbours));
    VH_TRY(vh_scratch(context, VH_MEMORY_HOST, vertices * sizeof(uint32_t), &made->shells));
    const vh_block *mark = context->scratch;
    VH_TRY(vh_scratch(context, VH_MEMORY_HOST, corner_bytes, &work.successors));

    VH_TRY(vh_for_spans_in_order(context, triangles, count_corners, &work));
    for (int64_t vertex = 0; vertex < vertices; vertex++) {
        made->starts[vertex + 1] += made->starts[vertex];
        made->shells[vertex] = (uint32_t)vertex;
    }
    VH_TRY(vh_for_spans_in_order(context, triangles, list_neighbours, &work));
    VH_TRY(vh_for_spans(context, vertices, order_rings, &work));
    vh_scratch_release(context, mark);

    VH_TRY(vh_for_spans(context, triangles, join_corners, &work));
    VH_TRY(vh_for_spans_in_order(context, vertices, number_shells, made));
    *rings = *made;
    return VH_OK;
}
