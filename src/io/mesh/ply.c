/* Binary PLY, in which the triangles share their vertices. */
#include "io/mesh/format.h"

#include <inttypes.h>
#include <stdio.h>

static int put_head(const vh_surface *surface, char head[VH_MESH_HEAD_BYTES]) {
    return snprintf(head, VH_MESH_HEAD_BYTES,
                    "ply\n"
                    "format binary_little_endian 1.0\n"
                    "comment voxhalo mesh in millimetres\n"
                    "%s"
                    "element vertex %" PRId64 "\n"
                    "property float x\n"
                    "property float y\n"
                    "property float z\n"
                    "element face %" PRId64 "\n"
                    "property list uchar int vertex_indices\n"
                    "end_header\n",
                    surface->is_lps ? "comment " VH_LPS_MARK "\n" : "", surface->vertex_count,
                    surface->triangle_count);
}

static void put_vertices(const vh_surface *surface, int64_t first, int64_t end, char *out) {
    for (int64_t vertex = first; vertex < end; vertex++)
        out = vh_put_vector(out, surface->vertices[vertex]);
}

static void put_triangles(const vh_surface *surface, int64_t first, int64_t end, char *out) {
    for (int64_t triangle = first; triangle < end; triangle++) {
        *out++ = 3;
        for (int corner = 0; corner < 3; corner++)
            out = vh_put_uint32(out, surface->triangles[triangle][corner]);
    }
}

const vh_mesh_format vh_format_ply = {
    .name = "PLY",
    .ending = ".ply",
    .most_triangles = INT32_MAX, /* There are fewer vertices, so an int can number them. */
    .vertex_bytes = sizeof(float[3]),
    .triangle_bytes = 1 + sizeof(int32_t[3]),
    .put_head = put_head,
    .put_vertices = put_vertices,
    .put_triangles = put_triangles,
};
