/* The formats of meshes, which are only written. */
#ifndef VH_IO_MESH_FORMAT_H
#define VH_IO_MESH_FORMAT_H

#include "io/files.h"
#include "io/series.h"
#include "util/elementary.h"

#include <endian.h>
#include <string.h>

/* Seen from outside, a triangle's vertices go round anticlockwise. */
typedef struct vh_surface {
    float (*vertices)[3];
    uint32_t (*triangles)[3];
    int64_t vertex_count, triangle_count;
    bool is_lps; /* the vertices are in the patient's LPS millimetres */
} vh_surface;

enum { VH_MESH_HEAD_BYTES = 512 };

/* A file is a head, a record for each vertex, and a record for each triangle. */
typedef struct vh_mesh_format {
    const char *name, *ending;
    int64_t most_triangles;
    int vertex_bytes, triangle_bytes; /* of a record; 0 if there is none */
    /* Returns the head's size. Its room starts as zeros. */
    int (*put_head)(const vh_surface *surface, char head[VH_MESH_HEAD_BYTES]);
    void (*put_vertices)(const vh_surface *surface, int64_t first, int64_t end, char *out);
    void (*put_triangles)(const vh_surface *surface, int64_t first, int64_t end, char *out);
} vh_mesh_format;

extern const vh_mesh_format vh_format_stl, vh_format_ply;

/* 3D Slicer looks for this text in the head. */
#define VH_LPS_MARK "SPACE=LPS"

/* Returns the format whose ending the name has, or NULL. */
const vh_mesh_format *vh_mesh_format_of(const char *path);

/* Does for a mesh what vh_check_output does for an image. */
vh_status vh_check_mesh_output(vh_context *context, const char *path);
/* Refuses a series that could not get exactly these files, and makes its folder. */
vh_status vh_outputs_expect_meshes(vh_context *context, vh_outputs *outputs, const char *path,
                                   const vh_series *labels);
/* Writes a file that stays hidden until the commit. `labels` is NULL unless `path` is a series. */
vh_status vh_outputs_add_mesh(vh_context *context, vh_outputs *outputs, const vh_surface *surface,
                              const char *path, const vh_series *labels, int32_t label);

/* These store a little-endian number, and return the place after it. */
static inline char *vh_put_uint32(char *out, uint32_t number) {
    number = htole32(number);
    memcpy(out, &number, sizeof number);
    return out + sizeof number;
}

static inline char *vh_put_vector(char *out, const float vector[3]) {
    for (int axis = 0; axis < 3; axis++) {
        uint32_t bits;
        memcpy(&bits, &vector[axis], sizeof bits);
        out = vh_put_uint32(out, bits);
    }
    return out;
}

/* Gives a triangle's outward normal, whose length is twice its area. */
static inline void vh_triangle_normal(const vh_surface *surface, int64_t triangle,
                                      double normal[3]) {
    const uint32_t *corners = surface->triangles[triangle];
    double sides[2][3];
    for (int side = 0; side < 2; side++)
        for (int axis = 0; axis < 3; axis++)
            sides[side][axis] = (double)surface->vertices[corners[side + 1]][axis] -
                                surface->vertices[corners[0]][axis];
    vh_cross(sides[0], sides[1], normal);
}

#endif
