#include "steps/shapes/flooding.h"

#include "core/memory.h"

/* The copy is cut into rows of this many voxels, so that threads can share its bit masks. */
enum { BIT_ROW = 4096 };

/* For each voxel of the copy: its height, link, steps, edges and bits, and half of what a basin
 * needs, since a checkerboard has the most basins. The images are the input, the result, a mask,
 * and the seeds both as floats and as integers. */
enum { COPY_BYTES = 26, IMAGE_BYTES = 20 };

typedef enum stage { LOADING, DESCENDING, CROSSING_PLATEAUS, LINKING, JOINING, STAGES } stage;

typedef struct layout {
    int64_t row_groups, slice_rows, strides[3];
    int64_t guard_groups, box_groups;
    int64_t voxels; /* of the whole copy */
} layout;

static layout lay_out(const int64_t size[3]) {
    layout copy = {.row_groups = size[0] / VH_GROUP + 1, .slice_rows = size[1] + (size[1] > 1)};
    const int64_t row = VH_GROUP * copy.row_groups;
    copy.strides[0] = 1;
    copy.strides[1] = size[1] > 1 ? row : 0;
    copy.strides[2] = size[2] > 1 ? row * copy.slice_rows : 0;
    copy.guard_groups = (copy.strides[1] + copy.strides[2]) / VH_GROUP + 1;
    copy.box_groups = copy.row_groups * copy.slice_rows * size[2];
    copy.voxels = vh_round_up(VH_GROUP * (copy.box_groups + 2 * copy.guard_groups), BIT_ROW);
    return copy;
}

vh_status vh_plan_flooding(vh_context *context, const vh_image *grid, vh_plan *plan) {
    const int64_t voxels = lay_out(grid->size).voxels;
    if (voxels > INT32_MAX)
        return vh_fail(context, VH_ERROR_DATA,
                       "the image is too large to flood, since a volume with a border around it "
                       "must have under 2^31 voxels; put `crop` before this step");
    plan->type = VH_INT32;
    plan->content = VH_CONTENT_LABELS;
    plan->whole_bytes =
        IMAGE_BYTES + (int)vh_divide_up(COPY_BYTES * voxels, vh_voxels_per_volume(grid));
    plan->needs_whole = true;
    return VH_OK;
}

static vh_status allocate(const vh_job *job, int64_t count, size_t size, void *pointer) {
    return vh_scratch(job->context, job->backend->memory, count * size, pointer);
}

static void begin_stage(const vh_job *job, stage next) {
    vh_progress_part(job->context, next, STAGES);
}

/* Counts the steps across the plateaus that have an exit, and links their voxels. */
static vh_status cross_plateaus(const vh_job *job, const layout *copy, vh_basins *basins) {
    vh_context *context = job->context;
    const vh_block *mark = context->scratch;
    const vh_bits *flat = &basins->rank.bits;
    const vh_volume shape = {.nx = flat->nx, .ny = flat->ny, .nz = 1};
    vh_plateaus plateaus = {.steps = basins->steps};
    memcpy(plateaus.strides, basins->strides, sizeof plateaus.strides);
    VH_TRY(vh_job_empty_bits(job, &shape, &plateaus.front));
    VH_TRY(vh_job_empty_bits(job, &shape, &plateaus.waiting));
    basins->front = (uint8_t *)plateaus.front.words;
    basins->waiting = (uint8_t *)plateaus.waiting.words;
    VH_TRY(VH_FOR_ITEMS(job, find_exits, basins, copy->box_groups));
    VH_TRY(job->backend->count(context, flat, &plateaus.voxels));
    begin_stage(job, CROSSING_PLATEAUS);
    if (plateaus.voxels > 0)
        VH_TRY(job->backend->count_steps(context, &plateaus));
    vh_progress_hold(context);
    vh_scratch_release(context, mark);
    return VH_FOR_ITEMS(job, link_flat, basins, copy->box_groups);
}

static vh_status is_unfinished(const vh_job *job, const int32_t *flag, int32_t round, bool *is) {
    int32_t last;
    VH_TRY(vh_memory_copy(job->context, &last, VH_MEMORY_HOST, flag, job->backend->memory,
                          sizeof last));
    *is = last == round;
    return vh_progress(job->context, 1);
}

static vh_status shorten_links(const vh_job *job, vh_link_jumps *jumps, int64_t count) {
    for (bool goes_on = true; goes_on;) {
        jumps->round++;
        VH_TRY(VH_FOR_ITEMS(job, shorten_links, jumps, count / VH_GROUP));
        vh_progress_hold(job->context);
        VH_TRY(is_unfinished(job, jumps->unfinished, jumps->round, &goes_on));
    }
    return VH_OK;
}

static vh_status find_basins(const vh_job *job, const layout *copy, vh_link_jumps *jumps,
                             vh_basins *basins) {
    VH_TRY(allocate(job, copy->voxels, sizeof *basins->heights, &basins->heights));
    VH_TRY(allocate(job, copy->voxels, sizeof *basins->links, &basins->links));
    VH_TRY(allocate(job, copy->voxels, sizeof *basins->steps, &basins->steps));
    const vh_volume shape = {.nx = BIT_ROW, .ny = copy->voxels / BIT_ROW, .nz = 1};
    begin_stage(job, LOADING);
    VH_TRY(VH_FOR_ITEMS(job, load_heights, basins, copy->voxels / VH_GROUP));
    vh_progress_hold(job->context);
    VH_TRY(vh_job_empty_bits(job, &shape, &basins->rank.bits));
    basins->roots = (uint8_t *)basins->rank.bits.words;
    begin_stage(job, DESCENDING);
    VH_TRY(VH_FOR_ITEMS(job, link_downhill, basins, copy->box_groups));
    vh_progress_hold(job->context);
    VH_TRY(cross_plateaus(job, copy, basins));
    begin_stage(job, LINKING);
    jumps->links = basins->links;
    VH_TRY(shorten_links(job, jumps, copy->voxels));
    return job->backend->rank_bits(job->context, &basins->rank.bits, &basins->rank);
}

static vh_status join_basins(const vh_job *job, const layout *copy, vh_link_jumps *jumps,
                             vh_forest *forest) {
    /* Basins without voxels fill the last group. There is always one, which vh_follow needs. */
    const int64_t count = vh_round_up(forest->basins.rank.count + 1, VH_GROUP);
    if (!forest->basins.seeds.data)
        VH_TRY(allocate(job, count, sizeof *forest->basins.lowest, &forest->basins.lowest));
    VH_TRY(allocate(job, count, sizeof *forest->trees, &forest->trees));
    VH_TRY(allocate(job, count, sizeof *forest->next_trees, &forest->next_trees));
    VH_TRY(allocate(job, count, sizeof *forest->least, &forest->least));
    VH_TRY(allocate(job, copy->box_groups, sizeof *forest->edges, &forest->edges));
    VH_TRY(VH_FOR_ITEMS(job, number_basins, &forest->basins, copy->box_groups));
    VH_TRY(VH_FOR_ITEMS(job, find_crossings, forest, copy->box_groups));
    begin_stage(job, JOINING);
    for (bool goes_on = true; goes_on;) {
        forest->round++;
        vh_progress_hold(job->context);
        VH_TRY(VH_FOR_ITEMS(job, begin_round, forest, count));
        VH_TRY(VH_FOR_ITEMS(job, offer_heights, forest, copy->box_groups));
        VH_TRY(VH_FOR_ITEMS(job, offer_places, forest, copy->box_groups));
        VH_TRY(VH_FOR_ITEMS(job, join_trees, forest, count));
        jumps->links = forest->next_trees;
        VH_TRY(shorten_links(job, jumps, count));
        VH_TRY(VH_FOR_ITEMS(job, end_round, forest, count));
        VH_TRY(is_unfinished(job, forest->unfinished, forest->round, &goes_on));
        forest->next_trees = forest->trees;
        forest->trees = jumps->links;
    }
    return VH_OK;
}

static vh_status flood(const vh_job *job, vh_forest forest) {
    const vh_block *mark = job->context->scratch;
    vh_basins *basins = &forest.basins;
    VH_TRY(job->backend->bounding_box(job->context, &basins->open, &basins->box));
    if (basins->box.last[0] < 0)
        basins->box = (vh_box){0};
    basins->box.first[0] -= basins->box.first[0] % VH_GROUP;
    int64_t size[3];
    for (int axis = 0; axis < 3; axis++)
        size[axis] = vh_box_length(&basins->box, axis);
    const layout copy = lay_out(size);
    basins->row_groups = (int32_t)copy.row_groups;
    basins->slice_rows = (int32_t)copy.slice_rows;
    basins->guard_groups = (int32_t)copy.guard_groups;
    for (int axis = 0; axis < 3; axis++)
        basins->strides[axis] = (int32_t)copy.strides[axis];

    uint64_t *flags;
    VH_TRY(vh_job_counters(job, 2, &flags));
    vh_link_jumps jumps = {.unfinished = (int32_t *)flags};
    forest.unfinished = (int32_t *)(flags + 1);
    forest.out = job->out;
    VH_TRY(find_basins(job, &copy, &jumps, basins));
    VH_TRY(join_basins(job, &copy, &jumps, &forest));
    VH_TRY(VH_FOR_ITEMS(job, write_trees, &forest,
                        vh_divide_up(job->out.nx, VH_GROUP) * job->out.ny * job->out.nz));
    vh_scratch_release(job->context, mark);
    return VH_OK;
}

vh_status vh_flood_from_seeds(const vh_job *job, const vh_bits *open, const vh_volume *seeds) {
    return flood(job, (vh_forest){.basins = {.image = job->in, .seeds = *seeds, .open = *open}});
}

vh_status vh_flood_from_maxima(const vh_job *job, const vh_bits *open, const vh_volume *values,
                               double depth) {
    return flood(job, (vh_forest){.basins = {.image = *values, .open = *open}, .depth = depth});
}
