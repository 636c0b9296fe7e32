/* Binary STL, in which each triangle has its normal and its own copy of its vertices. */
#include "io/mesh/format.h"

#include <math.h>
#include <stdio.h>

enum { TEXT_BYTES = 80, ATTRIBUTE_BYTES = 2 };

/* The text must not begin with "solid", which announces the other kind of STL. */
static int put_head(const vh_surface *surface, char head[VH_MESH_HEAD_BYTES]) {
    snprintf(head, TEXT_BYTES, "voxhalo mesh in millimetres%s",
             surface->is_lps ? ", " VH_LPS_MARK : "");
    return (int)(vh_put_uint32(head + TEXT_BYTES, (uint32_t)surface->triangle_count) - head);
}

static void put_triangles(const vh_surface *surface, int64_t first, int64_t end, char *out) {
    for (int64_t triangle = first; triangle < end; triangle++) {
        double normal[3];
        vh_triangle_normal(surface, triangle, normal);
        const double square = vh_dot(normal, normal), scale = square > 0 ? 1 / sqrt(square) : 0;
        out = vh_put_vector(out, (float[]){(float)(normal[0] * scale), (float)(normal[1] * scale),
                                           (float)(normal[2] * scale)});
        for (int corner = 0; corner < 3; corner++)
            out = vh_put_vector(out, surface->vertices[surface->triangles[triangle][corner]]);
        memset(out, 0, ATTRIBUTE_BYTES);
        out += ATTRIBUTE_BYTES;
    }
}

const vh_mesh_format vh_format_stl = {
    .name = "STL",
    .ending = ".stl",
    .most_triangles = UINT32_MAX,
    .triangle_bytes = 4 * sizeof(float[3]) + ATTRIBUTE_BYTES,
    .put_head = put_head,
    .put_triangles = put_triangles,
};
