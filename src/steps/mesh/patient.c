#include "steps/mesh/patient.h"

#include "core/geometry.h"
#include "core/memory.h"
#include "engine/space.h"
#include "steps/mesh/spans.h"

#include <float.h>

/* Rounding may move a vertex by this part of a voxel. Smoothing keeps them 0.05 apart. */
static const double most_rounding = 1.0 / 128;

typedef struct placing {
    const vh_geometry *geometry;
    const int64_t *origin;
    vh_surface *surface;
} placing;

typedef struct measuring {
    const vh_surface *surface;
    vh_surface_size *sums; /* for each span: twice the area, and six times the volume */
} measuring;

/* Gives the normals of the voxel's three pairs of faces, and returns its signed volume. */
static double find_faces(const vh_geometry *geometry, double normals[3][3]) {
    double columns[3][3];
    for (int axis = 0; axis < 3; axis++)
        for (int row = 0; row < 3; row++)
            columns[axis][row] = geometry->affine[row][axis];
    for (int axis = 0; axis < 3; axis++)
        vh_cross(columns[(axis + 1) % 3], columns[(axis + 2) % 3], normals[axis]);
    return vh_dot(columns[0], normals[0]);
}

/* A mesh could lie on such an image or have the patient's size, but not both. */
static vh_status check_registration(vh_context *context, const vh_geometry *geometry) {
    const double *own = geometry->spacing;
    double scaled[3];
    bool is_same = true;
    for (int axis = 0; axis < 3; axis++) {
        scaled[axis] = vh_column_length(geometry, axis);
        is_same &= vh_is_same_scale(scaled[axis], own[axis]);
    }
    if (is_same || !geometry->is_registration)
        return VH_OK;
    return vh_fail(context, VH_ERROR_DATA,
                   "the file's sform scales voxels of %.7g,%.7g,%.7g mm to fit a template, so a "
                   "mesh there would not have the patient's size; for one of the template's size, "
                   "add --spacing %.7g,%.7g,%.7g",
                   own[0], own[1], own[2], scaled[0], scaled[1], scaled[2]);
}

static vh_status check_precision(vh_context *context, const vh_image *grid) {
    double reach[3], normals[3][3], rounding = 0;
    for (int row = 0; row < 3; row++) {
        const double *affine = grid->geometry.affine[row];
        double centre = affine[3], half = 0;
        for (int axis = 0; axis < 3; axis++) {
            centre += affine[axis] * (double)(grid->size[axis] - 1) / 2;
            half += fabs(affine[axis]) * (double)(grid->size[axis] + 1) / 2;
        }
        reach[row] = fabs(centre) + half;
    }
    const double volume = fabs(find_faces(&grid->geometry, normals));
    for (int axis = 0; axis < 3; axis++) {
        double voxels = 0;
        for (int row = 0; row < 3; row++)
            voxels += fabs(normals[axis][row]) / volume * fmax(reach[row], FLT_MIN);
        rounding = fmax(rounding, fmax(voxels, (double)grid->size[axis]) * FLT_EPSILON / 2);
    }
    const double furthest = fmax(reach[0], fmax(reach[1], reach[2]));
    if (volume > 0 && rounding <= most_rounding && furthest < FLT_MAX)
        return VH_OK;
    const double *spacing = grid->geometry.spacing;
    return vh_fail(context, VH_ERROR_DATA,
                   "a mesh has float32 coordinates, which cannot tell apart the vertices of voxels "
                   "of %.7g,%.7g,%.7g mm that lie up to %.7g mm from the origin; check the file's "
                   "origin and units, `crop` the image, or `resample` it to larger voxels",
                   spacing[0], spacing[1], spacing[2], furthest);
}

vh_status vh_check_mesh_grid(vh_context *context, const vh_image *grid) {
    VH_TRY(vh_require_spacing(context, grid, VH_ALL_AXES));
    if (grid->geometry.placed)
        VH_TRY(vh_require_orientation(context, grid, "a mesh in LPS"));
    VH_TRY(check_registration(context, &grid->geometry));
    return grid->is_provisional ? VH_OK : check_precision(context, grid);
}

static void move_vertices(void *shared, int64_t first, int64_t end) {
    const placing *work = shared;
    for (int64_t vertex = first; vertex < end; vertex++) {
        float *position = work->surface->vertices[vertex];
        double voxel[3], world[3];
        for (int axis = 0; axis < 3; axis++)
            voxel[axis] = position[axis] + (double)work->origin[axis];
        vh_voxel_to_world(work->geometry, voxel, world);
        for (int row = 0; row < 3; row++) /* A subtraction never gives -0. */
            position[row] = (float)(work->surface->is_lps && row < 2 ? 0 - world[row] : world[row]);
    }
}

static void turn_triangles(void *shared, int64_t first, int64_t end) {
    const vh_surface *surface = shared;
    for (int64_t triangle = first; triangle < end; triangle++) {
        uint32_t *corners = surface->triangles[triangle];
        const uint32_t second = corners[1];
        corners[1] = corners[2];
        corners[2] = second;
    }
}

vh_status vh_place_surface(vh_context *context, const vh_geometry *geometry,
                           const int64_t origin[3], vh_surface *surface) {
    surface->is_lps = geometry->placed;
    VH_TRY(vh_for_spans(context, surface->vertex_count, move_vertices,
                        &(placing){geometry, origin, surface}));
    double normals[3][3];
    const bool is_mirrored = find_faces(geometry, normals) < 0;
    return is_mirrored ? vh_for_spans(context, surface->triangle_count, turn_triangles, surface)
                       : VH_OK;
}

/* The volume is that of the tetrahedra from the first vertex to each triangle. */
static void measure_triangles(void *shared, int64_t first, int64_t end) {
    const measuring *work = shared;
    const vh_surface *surface = work->surface;
    vh_surface_size sum = {0, 0};
    for (int64_t triangle = first; triangle < end; triangle++) {
        const float *corner = surface->vertices[surface->triangles[triangle][0]];
        double normal[3], arm[3];
        vh_triangle_normal(surface, triangle, normal);
        for (int axis = 0; axis < 3; axis++)
            arm[axis] = (double)corner[axis] - surface->vertices[0][axis];
        sum.area_mm2 += sqrt(vh_dot(normal, normal));
        sum.volume_mm3 += vh_dot(arm, normal);
    }
    work->sums[first / VH_SPAN] = sum;
}

vh_status vh_measure_surface(vh_context *context, const vh_surface *surface,
                             vh_surface_size *size) {
    measuring work = {.surface = surface};
    const int64_t spans = vh_divide_up(surface->triangle_count, VH_SPAN);
    VH_TRY(vh_scratch(context, VH_MEMORY_HOST, spans * sizeof *work.sums, &work.sums));
    VH_TRY(vh_for_spans(context, surface->triangle_count, measure_triangles, &work));
    vh_surface_size sum = {0, 0};
    for (int64_t span = 0; span < spans; span++) {
        sum.area_mm2 += work.sums[span].area_mm2;
        sum.volume_mm3 += work.sums[span].volume_mm3;
    }
    *size = (vh_surface_size){sum.area_mm2 / 2, sum.volume_mm3 / 6};
    return VH_OK;
}
