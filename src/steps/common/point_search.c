#include "steps/common/point_search.h"

#include "core/geometry.h"
#include "core/memory.h"
#include "engine/space.h"

/* This is the Cholesky factor of the axes' inner products. */
vh_metric vh_metric_of(const double step[3], const double cosine[3]) {
    const double y_sine = sqrt(fmax(1 - cosine[2] * cosine[2], DBL_EPSILON));
    const double z_along_y = (cosine[0] - cosine[1] * cosine[2]) / y_sine;
    const double z_sine = sqrt(fmax(1 - cosine[1] * cosine[1] - z_along_y * z_along_y, 0));
    return (vh_metric){.x_by_y = step[1] * cosine[2] / step[0],
                       .x_by_z = step[2] * cosine[1] / step[0],
                       .y_by_z = step[2] * z_along_y / (step[1] * y_sine),
                       .step = {step[0], step[1] * y_sine, step[2] * z_sine}};
}

vh_metric vh_grid_metric(const vh_image *grid) {
    double cosine[3] = {0, 0, 0};
    for (int axis = 0; axis < 3 && vh_grid_is_sheared(grid); axis++)
        cosine[axis] = vh_axis_cosine(&grid->geometry, (axis + 1) % 3, (axis + 2) % 3);
    return vh_metric_of(grid->geometry.spacing, cosine);
}

static vh_status check_point_count(vh_context *context, int64_t count) {
    if (count < UINT32_MAX)
        return VH_OK;
    return vh_fail(context, VH_ERROR_DATA,
                   "the labels have over 2^32 voxels on their surfaces or beside them; `crop` or "
                   "filter the image first");
}

vh_status vh_job_rank_bits(const vh_job *job, const vh_bits *bits, vh_ranked_bits *ranked) {
    VH_TRY(job->backend->rank_bits(job->context, bits, ranked));
    return check_point_count(job->context, ranked->count);
}

vh_status vh_create_points(const vh_job *job, int64_t count, int32_t greatest, vh_points *points) {
    *points = (vh_points){.count = count, .y_shift = vh_bits_to_hold(job->in.nx - 1)};
    points->z_shift = points->y_shift + vh_bits_to_hold(job->in.ny - 1);
    points->group_shift = points->z_shift + vh_bits_to_hold(job->in.nz - 1);
    VH_TRY(check_point_count(job->context, count));
    if (points->group_shift + vh_bits_to_hold(greatest + INT64_C(1)) > 64)
        return vh_fail(job->context, VH_ERROR_DATA,
                       "the label %d is too great for so large an image; give the labels lower "
                       "numbers with `relabel`",
                       greatest);
    return vh_scratch(job->context, job->backend->memory, count * sizeof *points->keys,
                      &points->keys);
}

static void add_move(vh_bit_moves *moves, int from, int to) {
    int move = 0;
    while (move < moves->count && moves->rotations[move] != ((to - from) & 63))
        move++;
    moves->count += move == moves->count;
    moves->rotations[move] = (to - from) & 63;
    moves->masks[move] |= UINT64_C(1) << from;
}

/* Each bit of the curve's code doubles the axis along which its cells are shortest. */
static void interleave(const vh_metric *metric, const vh_points *points, vh_bit_moves *to_curve,
                       vh_bit_moves *back) {
    int next[3] = {0, points->y_shift, points->z_shift};
    const int end[3] = {points->y_shift, points->z_shift, points->group_shift};
    double cell[3] = {metric->step[0], metric->step[1], metric->step[2]};
    for (int bit = 0; bit < 64; bit++) {
        int shortest = -1;
        for (int axis = 0; axis < 3; axis++)
            if (next[axis] < end[axis] && (shortest < 0 || cell[axis] < cell[shortest]))
                shortest = axis;
        const int from = shortest < 0 ? bit : next[shortest]++;
        if (shortest >= 0)
            cell[shortest] *= 2;
        add_move(to_curve, from, bit);
        add_move(back, bit, from);
    }
}

static vh_status find_leaves(const vh_job *job, vh_points *points) {
    const vh_memory memory = job->backend->memory;
    vh_leaf_work work = {.points = *points};
    vh_bits starts;
    VH_TRY(vh_scratch_bits(job->context, memory,
                           &(vh_volume){.nx = points->count + 1, .ny = 1, .nz = 1}, &starts));
    work.starts.bits = starts;
    VH_TRY(VH_FOR_ITEMS(job, mark_leaves, &work, (int64_t)vh_bits_bytes(&starts)));
    VH_TRY(vh_job_rank_bits(job, &starts, &work.starts));
    points->leaf_count = work.starts.count - 1;
    VH_TRY(vh_scratch(job->context, memory, work.starts.count * sizeof(uint32_t),
                      &points->leaf_starts));
    VH_TRY(vh_scratch(job->context, memory, work.starts.count, &points->split_levels));
    work.points = *points;
    return VH_FOR_ITEMS(job, list_leaves, &work, starts.row_words);
}

vh_status vh_sort_points(const vh_job *job, const vh_metric *metric, int32_t greatest,
                         vh_points *points) {
    vh_bit_moves to_curve = {.keys = points->keys, .key_count = points->count}, back = to_curve;
    const int64_t items = vh_divide_up(points->count, VH_MOVED_KEYS);
    interleave(metric, points, &to_curve, &back);
    VH_TRY(VH_FOR_ITEMS(job, move_bits, &to_curve, items));
    VH_TRY(job->backend->sort_keys(job->context, points->keys, points->count,
                                   (int)vh_min(VH_UNSORTED_LEVELS, points->group_shift),
                                   points->group_shift + vh_bits_to_hold(greatest)));
    VH_TRY(find_leaves(job, points));
    return VH_FOR_ITEMS(job, move_bits, &back, items);
}

vh_status vh_list_points(const vh_job *job, const vh_metric *metric, const vh_bits *voxels,
                         const vh_volume *labels, int32_t greatest, vh_points *points) {
    vh_listing listing = {.groups = labels ? *labels : (vh_volume){0}};
    greatest = labels ? greatest : 0;
    VH_TRY(vh_job_rank_bits(job, voxels, &listing.voxels));
    VH_TRY(vh_create_points(job, listing.voxels.count, greatest, &listing.points));
    VH_TRY(VH_FOR_ITEMS(job, list_points, &listing, vh_bits_word_count(voxels)));
    *points = listing.points;
    return vh_sort_points(job, metric, greatest, points);
}

vh_status vh_select_surfaces(const vh_job *job, const vh_volume *labels, bool per_label,
                             vh_bits *surfaces) {
    VH_TRY(vh_job_bits(job, surfaces));
    const vh_block *mark = job->context->scratch;
    const unsigned faces = vh_outer_faces(labels);
    if (per_label) {
        vh_surface_work work = {.faces = faces, .bits = *surfaces};
        VH_TRY(job->backend->select_non_zero(job->context, labels, surfaces, NULL));
        for (int axis = 0; axis < 3; axis++) {
            VH_TRY(vh_job_bits(job, &work.changes[axis]));
            VH_TRY(job->backend->select_changes(job->context, labels, axis, &work.changes[axis]));
        }
        VH_TRY(VH_FOR_ITEMS(job, select_surfaces, &work, vh_bits_word_count(surfaces)));
    } else {
        vh_logic logic = {.kind = VH_LOGIC_SURFACE, .faces = faces};
        VH_TRY(vh_job_non_zero(job, labels, &logic.a));
        VH_TRY(job->backend->logic(job->context, &logic, surfaces));
    }
    vh_scratch_release(job->context, mark);
    return VH_OK;
}

static vh_status build_tree(const vh_job *job, vh_point_tree *tree) {
    const int64_t leaves = tree->points.leaf_count;
    VH_TRY(vh_scratch(job->context, job->backend->memory, 2 * leaves * sizeof *tree->branches,
                      &tree->branches));
    VH_TRY(VH_FOR_ITEMS(job, bound_leaves, tree, leaves));
    for (tree->level = VH_UNSORTED_LEVELS + 1; tree->level <= tree->points.group_shift;
         tree->level++)
        VH_TRY(VH_FOR_ITEMS(job, join_branches, tree, leaves));
    return VH_OK;
}

vh_status vh_search_points(const vh_job *job, vh_search *search) {
    VH_TRY(vh_scratch(job->context, job->backend->memory, search->queries.count * sizeof(double),
                      &search->squares));
    const vh_block *mark = job->context->scratch;
    VH_TRY(build_tree(job, &search->targets));
    VH_TRY(job->backend->find_nearest(job->context, search));
    vh_scratch_release(job->context, mark);
    return VH_OK;
}
