/* Runs the stencil functions of kernels/stencil.h on tiles, a vector of voxels at a time. */
#include "cpu/halo_tile.h"

enum { LANES = VH_LANES(float), TILE_VOXELS = 1 << 16, TILE_COST = LANES << 22 };

typedef struct stencil_work {
    const vh_volume *in;
    const vh_stencil *stencil;
    float *out;
    int64_t row, plane;
} stencil_work;

/* The local copy of the parameters cannot alias the output, so they stay in registers. */
#define DEFINE_TILE(name, type, fixed_radius)                                                     \
    static void name##_tile(const void *shared, const vh_tile *box, void *scratch) {              \
        const stencil_work *work = shared;                                                        \
        const vh_volume *in = work->in;                                                           \
        const type how = work->stencil->how.name;                                                 \
        const int64_t width = box->length[0];                                                     \
        const float *first =                                                                      \
            VH_CPU(load_halo_tile)(in, box, vh_round_up(width, LANES), work->stencil->radius,     \
                                   work->row, work->plane, scratch);                              \
        vh_neighbourhood around = {first, work->row, work->stencil->radius[2] ? work->plane : 0}; \
        for (int64_t z = 0; z < box->length[2]; z++) {                                            \
            for (int64_t y = 0; y < box->length[1]; y++) {                                        \
                const int64_t row = (box->start[2] + z) * in->ny + box->start[1] + y;             \
                float *out = work->out + row * in->nx + box->start[0];                            \
                around.centre = first + z * work->plane + y * work->row;                          \
                for (int64_t x = 0; x < width; x += LANES, around.centre += LANES)                \
                    vh_store_result(out + x, vh_##name##_voxel(&how, around), width - x);         \
            }                                                                                     \
        }                                                                                         \
    }
VH_STENCIL_FUNCTIONS(DEFINE_TILE)

#define TILE_FUNCTION(name, ...) name##_tile,

vh_status VH_CPU(stencil)(vh_context *context, const vh_volume *in, const vh_stencil *stencil,
                          const vh_volume *out) {
    static const vh_tile_fn functions[] = {VH_STENCIL_FUNCTIONS(TILE_FUNCTION)};
    /* Box sums share the work between patches, so they pay unless a patch is one voxel. */
    const int *patch = stencil->how.nlm.patch;
    if (stencil->kind == VH_STENCIL_nlm && patch[0] + patch[1] + patch[2] > 0)
        return VH_CPU(nlm)(context, in, stencil, out);
    /* Each row of faces takes a pass of its own, which pays unless the rows are short. */
    if (stencil->kind == VH_STENCIL_diffuse && in->nx >= 16)
        return VH_CPU(diffuse)(context, in, stencil, out);

    const int64_t radius[3] = {stencil->radius[0], stencil->radius[1], stencil->radius[2]};
    vh_tile_hints hints = {.most = {512, in->nz > 1 ? 16 : 128, 16},
                           .multiple = {LANES, 1, 1},
                           .halo = {64, radius[1], radius[2]},
                           .least_voxels = vh_max(LANES, (1 << 17) / stencil->cost)};
    VH_CPU(limit_tile)(&hints, in, vh_min(TILE_VOXELS, TILE_COST / stencil->cost));
    const vh_tiling tiling = VH_CPU(choose_tiles)(context, in, &hints);
    stencil_work work = {in, stencil, out->data, vh_round_up(tiling.tile[0] + 2 * radius[0], LANES),
                         0};
    work.plane = work.row * (tiling.tile[1] + 2 * radius[1]);
    return VH_CPU(for_tiles)(context, &tiling,
                             work.plane * (tiling.tile[2] + 2 * radius[2]) * sizeof(float),
                             functions[stencil->kind], &work);
}
