/* One step of diffusion, with the bits of vh_diffuse_voxel and half of its arithmetic. A tile walks
 * along z, and keeps the flux of each face for the voxel on its other side. */
#include "cpu/halo_tile.h"

enum { LANES = VH_LANES(float) };

typedef struct diffusion_work {
    const vh_volume *in;
    vh_diffusion how;
    float *out;
    int64_t row, plane; /* pitches of every array in scratch memory */
} diffusion_work;

/* These are the fluxes through the faces before a row's voxels, and what that row then gains. */
typedef struct face_rows {
    float *x, *y, *z;
    float *y_inflows, *z_inflows;
} face_rows;

/* Returns the box's part of a slice. Floats are read in place, unless the vectors at the ends of
 * its rows could leave the volume. What lies beyond a face is then not its reflection. */
static vh_neighbourhood slice_of(const diffusion_work *work, vh_tile box, int64_t z,
                                 float *floats) {
    const vh_volume *in = work->in;
    if (in->type == VH_FLOAT32 && z > 0 && z + 1 < in->nz && in->nx * in->ny > LANES) {
        const int64_t first = (z * in->ny + box.start[1]) * in->nx + box.start[0];
        return (vh_neighbourhood){(const float *)in->data + first, in->nx, 0};
    }
    box.start[2] = z;
    box.length[2] = 1;
    /* The halo goes just before the aligned rows. */
    const float *first =
        VH_CPU(load_halo_tile)(in, &box, vh_round_up(box.length[0] + 1, LANES) - 1,
                               (const int[]){1, 1, 0}, work->row, 0, floats + LANES - 1);
    return (vh_neighbourhood){first, work->row, 0};
}

static void write_fluxes(vh_diffusion how, const float *first, const float *second, int64_t count,
                         float *fluxes) {
    for (int64_t x = 0; x < count; x += LANES)
        vh_store(fluxes + x, vh_flux(&how, vh_load(first + x), vh_load(second + x)));
}

/* Replaces the fluxes before a row by those after it. Meanwhile it prefetches `wanted`. */
VH_INLINE void cross_faces(vh_diffusion how, const float *own, const float *next, int64_t count,
                           float *fluxes, float *inflows, const void *wanted, int64_t voxel_bytes) {
    for (int64_t x = 0; x < count; x += LANES) {
        const vh_floats flux = vh_flux(&how, vh_load(own + x), vh_load(next + x));
        vh_store(inflows + x, flux - vh_load(fluxes + x));
        vh_store(fluxes + x, flux);
        __builtin_prefetch((const char *)wanted + x * voxel_bytes);
    }
}

/* Each axis has a short loop of its own, whose turns the processor can overlap. */
static void update_slice(const diffusion_work *work, const vh_tile *box, int64_t z,
                         vh_neighbourhood slice, vh_neighbourhood ahead, face_rows faces) {
    const vh_volume *in = work->in;
    const vh_diffusion how = work->how;
    const int64_t width = box->length[0], size = (int64_t)vh_type_size(in->type);
    write_fluxes(how, slice.centre - (box->start[1] > 0 ? slice.row : 0), slice.centre, width,
                 faces.y);
    for (int64_t y = box->start[1]; y < box->start[1] + box->length[1]; y++) {
        const int64_t index = (z * in->ny + y) * in->nx + box->start[0];
        const int64_t later = index + (z + 2 < in->nz ? 2 * in->nx * in->ny : 0);
        const float *own = slice.centre;
        float *out = work->out + index;
        write_fluxes(how, own - 1, own, width + 1, faces.x);
        if (box->start[0] == 0)
            faces.x[0] = 0;
        if (box->start[0] + width == in->nx)
            faces.x[width] = 0;
        cross_faces(how, own, own + (y + 1 < in->ny ? slice.row : 0), width, faces.y,
                    faces.y_inflows, out, sizeof *out);
        cross_faces(how, own, ahead.centre, width, faces.z, faces.z_inflows,
                    (const char *)in->data + later * size, size);
        for (int64_t x = 0; x < width; x += LANES)
            vh_store_result(out + x,
                            vh_after_inflows(&how, vh_load(own + x),
                                             vh_load(faces.x + x + 1) - vh_load(faces.x + x),
                                             vh_load(faces.y_inflows + x),
                                             vh_load(faces.z_inflows + x)),
                            width - x);
        slice.centre += slice.row;
        ahead.centre += ahead.row;
        faces.z += work->row;
    }
}

static void diffuse_tile(const void *shared, const vh_tile *box, void *scratch) {
    const diffusion_work *work = shared;
    const int64_t row = work->row, front = box->start[2];
    float *planes = scratch, *rows = planes + 3 * work->plane;
    const face_rows faces = {rows, rows + row, planes + 2 * work->plane, rows + 2 * row,
                             rows + 3 * row};
    vh_neighbourhood slice = slice_of(work, *box, front - 1, planes + work->plane);
    vh_neighbourhood ahead = slice_of(work, *box, front, planes);
    for (int64_t y = 0; y < box->length[1]; y++)
        write_fluxes(work->how, slice.centre + y * slice.row, ahead.centre + y * ahead.row,
                     box->length[0], faces.z + y * row);
    for (int64_t z = front; z < front + box->length[2]; z++) {
        slice = ahead;
        ahead = slice_of(work, *box, z + 1, planes + (z + 1 - front) % 2 * work->plane);
        update_slice(work, box, z, slice, ahead, faces);
    }
}

vh_status VH_CPU(diffuse)(vh_context *context, const vh_volume *in, const vh_stencil *stencil,
                          const vh_volume *out) {
    const vh_tile_hints hints = {.most = {512, in->nx > 256 ? 32 : 64, 64},
                                 .multiple = {LANES, 1, 1},
                                 .halo = {64, 1, 1},
                                 .least_voxels = 1 << 14};
    const vh_tiling tiling = VH_CPU(choose_tiles)(context, in, &hints);
    diffusion_work work = {in, stencil->how.diffuse, out->data, tiling.tile[0] + 2 * (int64_t)LANES,
                           0};
    work.plane = work.row * (tiling.tile[1] + 2);
    return VH_CPU(for_tiles)(context, &tiling, (3 * work.plane + 4 * work.row) * sizeof(float),
                             diffuse_tile, &work);
}
