#include "voxhalo/skeleton.h"

#include "core/geometry.h"
#include "engine/options.h"
#include "engine/space.h"
#include "kernels/thinning.h"
#include "steps/common/distance_transform.h"
#include "steps/shapes/line_figures.h"

/* A coarser axis counts as this many times the finest, which keeps the squares of depths exact. */
enum { MOST_ASPECT = 64 };

/* A layer of background surrounds the mask, except across a single slice, which is thinned in 2D.
 */
static int64_t padded(int64_t length) {
    return length > 1 ? length + 2 : 1;
}

static vh_status plan(vh_context *context, const void *given, const vh_image *grid, vh_plan *plan) {
    VH_TRY(vh_require_lengths(context, grid));
    vh_plan_mask_of_masks(plan, 4.5);
    vh_image box = vh_grid_like(grid);
    for (int axis = 0; axis < 3; axis++)
        box.size[axis] = padded(grid->size[axis]);
    /* The depths are found first. Then only they stay, and the bricks take the rest. */
    const int64_t voxels = vh_voxels_per_volume(&box);
    const int64_t bricks = vh_bricks_for(box.size[0], box.size[1], box.size[2]).count;
    const double bytes =
        fmax((double)voxels * VH_DISTANCE_GPU_BYTES,
             (double)voxels * (sizeof(float) + 1) + (double)bricks * VH_BRICK_BYTES);
    plan->whole_bytes = (int)ceil(bytes / (double)vh_voxels_per_volume(grid));
    return vh_check_distance_grid(context, &box);
}

/* Spacings in whole quarters of a pass make the depths exact, and so independent of the order of
 * the axes and of the rounding in a header. */
static vh_status thin(const vh_job *job, const vh_bits *bits, const double spacing[3]) {
    vh_thinning thinning = {.bits = *bits};
    double finest = INFINITY, coarsest = 0;
    for (int axis = 0; axis < 3; axis++)
        finest = spacing[axis] > 0 ? fmin(finest, spacing[axis]) : finest;
    for (int axis = 0; axis < 3; axis++) {
        const double aspect = fmin(fmax(spacing[axis] / finest, 1), MOST_ASPECT);
        thinning.steps[axis] = round(4 * VH_PASSES_PER_VOXEL * aspect) / 4;
        coarsest = fmax(coarsest, thinning.steps[axis]);
        for (int turn = 0; turn < VH_SUBFIELDS; turn++)
            thinning.subfields[turn] |= (turn >> vh_index_axis(&job->image->geometry, axis) & 1)
                                        << axis;
    }
    thinning.stub = 1.5 * coarsest;
    thinning.slack = (int)(coarsest / 4);
    const vh_block *mark = job->context->scratch;
    vh_volume depths = {.nx = bits->nx, .ny = bits->ny, .nz = bits->nz};
    VH_TRY(vh_scratch_volume(job->context, job->backend->memory, &depths, VH_FLOAT32, &depths));
    VH_TRY(vh_job_distance(job, bits, thinning.steps, false, &depths));
    thinning.depths = depths.data;
    VH_TRY(job->backend->thin(job->context, &thinning));
    vh_scratch_release(job->context, mark);
    return VH_OK;
}

/* Working in the mask's box saves time, and makes the result independent of the space around it. */
static vh_status thin_box(const vh_job *job, const vh_bits *mask, const vh_box *box,
                          vh_line_figures *figures) {
    int64_t size[3], origin[3];
    double spacing[3];
    for (int axis = 0; axis < 3; axis++) {
        size[axis] = padded(vh_box_length(box, axis));
        origin[axis] = box->first[axis] - (size[axis] > 1);
        spacing[axis] = size[axis] > 1 ? job->image->geometry.spacing[axis] : 0;
    }
    const vh_volume shape = {.nx = size[0], .ny = size[1], .nz = size[2]};
    if (vh_voxel_count(&shape) == 1)
        return VH_OK;
    vh_bits bits;
    VH_TRY(vh_scratch_bits(job->context, job->backend->memory, &shape, &bits));
    VH_TRY(vh_job_crop_bits(job, mask, origin, &bits));
    if ((size[0] > 1) + (size[1] > 1) + (size[2] > 1) > 1) /* One row is thin already. */
        VH_TRY(thin(job, &bits, spacing));
    VH_TRY(vh_measure_lines(job, &bits, spacing, figures));
    return vh_job_crop_bits(job, &bits, (int64_t[]){-origin[0], -origin[1], -origin[2]}, mask);
}

static vh_status run(const vh_job *job) {
    vh_bits mask;
    vh_box box;
    vh_line_figures figures = {0};
    VH_TRY(vh_job_input_mask(job, &mask));
    VH_TRY(vh_job_own_mask(job, job->image, &mask));
    VH_TRY(job->backend->bounding_box(job->context, &mask, &box));
    if (box.last[0] >= 0)
        VH_TRY(thin_box(job, &mask, &box, &figures));
    VH_TRY(vh_job_write_mask(job, &mask));
    vh_report_add(job->context, "length_mm", figures.length_mm);
    vh_report_add(job->context, "ends", (double)figures.ends);
    vh_report_add(job->context, "branches", (double)figures.branches);
    return VH_OK;
}

static const size_t defaults = sizeof defaults;

const vh_step vh_step_skeleton = {
    .info = {.name = "skeleton",
             .summary = "Thin a mask to its centre lines",
             .details =
                 "This removes voxels in the order of their depth in millimetres, until lines of "
                 "one voxel remain. They have the mask's components, tunnels and cavities, with 26 "
                 "neighbours for the mask and 6 for the background, which also surrounds the "
                 "image. Bumps of a voxel or two get no branch, and a ball shrinks to a point. A "
                 "cavity leaves a closed surface, so put `fill` first if you want only lines. "
                 "Reports `voxels`, `length_mm`, `ends` and `branches`. An end is a voxel with one "
                 "neighbour. Touching voxels with over two neighbours are one junction, and so is "
                 "a surface. A branch is a line between ends or junctions, or a ring. The length "
                 "is that of all branches, after the voxels' steps are smoothed out; surfaces and "
                 "lone voxels add nothing.",
             .example =
                 "median threshold --lower -900 --upper -500 keep --largest 2 fill skeleton"},
    .defaults = &defaults,
    .takes_mask = true,
    .plan = plan,
    .run = run,
};

vh_status vh_skeleton(vh_context *context, const vh_image *image, vh_image **out) {
    return vh_step_call(context, &vh_step_skeleton, image, NULL, out);
}
