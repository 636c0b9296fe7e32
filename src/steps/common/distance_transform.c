#include "steps/common/distance_transform.h"

#include "core/geometry.h"
#include "core/memory.h"
#include "engine/space.h"
#include "kernels/lattice.h"

vh_status vh_check_distance_grid(vh_context *context, const vh_image *grid) {
    const int64_t *size = grid->size;
    if (vh_max(size[0], vh_max(size[1], size[2])) < INT32_MAX &&
        vh_bits_to_hold(size[0]) + vh_bits_to_hold(size[1] - 1) <= 32)
        return VH_OK;
    return vh_fail(context, VH_ERROR_DATA,
                   "the image is too large to measure distances in; any slice of up to 2^30 voxels "
                   "will do, and squares up to 65535 wide");
}

vh_status vh_require_distances(vh_context *context, const vh_image *grid) {
    VH_TRY(vh_require_lengths(context, grid));
    if (vh_grid_is_sheared(grid))
        return vh_fail(context, VH_ERROR_DATA,
                       "the grid is sheared, as by a CT's gantry tilt, and this step needs a "
                       "straight one; put `resample --voxel-size 1vox --interpolation labels` "
                       "before it");
    return vh_check_distance_grid(context, grid);
}

double vh_distance_cpu_ns(const int64_t size[3], const double step[3]) {
    vh_lattice lattice;
    return vh_find_lattice(size, step, &lattice) ? 2.8 : 8.5;
}

vh_status vh_job_distance(const vh_job *job, const vh_bits *bits, const double step[3],
                          bool negated, const vh_volume *out) {
    const vh_block *mark = job->context->scratch;
    vh_volume offsets = *out;
    if (negated && out->nz > 1)
        VH_TRY(vh_scratch_volume(job->context, job->backend->memory, out, VH_INT32, &offsets));
    const vh_distance_params params = {
        *bits, {step[0], step[1], step[2]}, vh_bits_to_hold(bits->nx), offsets.data, negated};
    VH_TRY(job->backend->distance(job->context, &params, out));
    vh_scratch_release(job->context, mark);
    return VH_OK;
}
