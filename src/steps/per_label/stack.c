#include "steps/per_label/stack.h"

#include "core/memory.h"
#include "steps/common/point_search.h"
#include "steps/per_label/boxes.h"
#include "steps/per_label/nearest_label.h"

/* A stack takes no further box once it has so many voxels or layers. The limit on layers keeps it
 * within that of the distance transform. */
enum { STACK_VOXELS = 1 << 25, STACK_LAYERS = 1 << 15 };

/* These are the claims of one stack to voxels that another label had gained before. */
typedef struct late_claims {
    vh_label_stack stack;
    int64_t count;
    struct late_claims *next;
} late_claims;

typedef struct stacking {
    const vh_job *job;
    const vh_ball_shape *ball;
    bool erodes;
    bool stacks; /* several boxes may share a stack */
    vh_label_stack stack;
    vh_stacked_box *boxes; /* on the host, in the order of their size classes */
    int64_t count;
    late_claims *late;
} stacking;

/* An erosion needs no padding beyond the image, except between stacked boxes. */
static vh_box padded(const stacking *work, const vh_stacked_box *own) {
    vh_box room = vh_widen_box(work->job, work->ball, own->padding, own->box);
    for (int axis = 0; axis < 3 && work->erodes; axis++) {
        if (work->stacks && axis == work->stack.axis)
            continue;
        VH_RAISE_TO(room.first[axis], 0);
        VH_LOWER_TO(room.last[axis], work->job->image->size[axis] - 1);
    }
    return room;
}

/* Boxes of one class differ by less than a factor of 2 along each axis across the stack. They also
 * have the same padding, since the thinner one would not keep out the voxels in the thicker. */
static int size_class(const stacking *work, const vh_stacked_box *own) {
    const vh_box room = padded(work, own);
    return own->padding << 12 | vh_bits_to_hold((vh_box_length(&room, 0) - 1) / 16) << 6 |
           vh_bits_to_hold(vh_box_length(&room, 3 - work->stack.axis) - 1);
}

static vh_status order_boxes(stacking *work, const vh_label_boxes *found) {
    vh_context *context = work->job->context;
    uint64_t *keys;
    work->count = found->count;
    VH_TRY(vh_scratch(context, VH_MEMORY_HOST, work->count * sizeof *keys, &keys));
    for (int64_t index = 0; index < work->count; index++)
        keys[index] = (uint64_t)size_class(work, &found->entries[index]) << 32 | index;
    VH_TRY(vh_backend_for(context, VH_MEMORY_HOST)->sort_keys(context, keys, work->count, 32, 46));
    VH_TRY(vh_scratch(context, VH_MEMORY_HOST, work->count * sizeof *work->boxes, &work->boxes));
    for (int64_t index = 0; index < work->count; index++)
        work->boxes[index] = found->entries[(uint32_t)keys[index]];
    return VH_OK;
}

/* Places boxes in a stack, finds its size, and returns how many it holds. */
static int64_t lay_out(const stacking *work, vh_stacked_box *boxes, int64_t most, int64_t size[3]) {
    const int along = work->stack.axis, first_class = size_class(work, boxes);
    size[0] = size[1] = size[2] = 0;
    int64_t count = 0;
    do {
        const vh_box room = padded(work, &boxes[count]);
        for (int axis = 0; axis < 3; axis++) {
            const int64_t start = axis == along ? size[axis] : 0;
            boxes[count].shift[axis] = room.first[axis] - start;
            VH_RAISE_TO(size[axis], start + vh_box_length(&room, axis));
        }
        count++;
    } while (count < most && work->stacks && size_class(work, &boxes[count]) == first_class &&
             size[along] < STACK_LAYERS && size[0] * size[1] * size[2] < STACK_VOXELS);
    return count;
}

/* The list of boxes and that of layers share one block, which saves a transfer. */
static vh_status describe_stack(stacking *work, const vh_stacked_box *boxes, int64_t count,
                                int64_t layers) {
    const vh_job *job = work->job;
    const size_t box_bytes = count * sizeof *boxes, bytes = box_bytes + layers * sizeof(uint32_t);
    char *on_host, *placed;
    VH_TRY(vh_scratch(job->context, VH_MEMORY_HOST, bytes, &on_host));
    memcpy(on_host, boxes, box_bytes);
    uint32_t *box_of_layer = (uint32_t *)(on_host + box_bytes);
    for (int64_t index = 0, layer = 0; index < count; index++) {
        const vh_box room = padded(work, &boxes[index]);
        for (int64_t end = layer + vh_box_length(&room, work->stack.axis); layer < end; layer++)
            box_of_layer[layer] = (uint32_t)index;
    }
    VH_TRY(vh_scratch(job->context, job->backend->memory, bytes, &placed));
    work->stack.boxes = (vh_stacked_box *)placed;
    work->stack.box_of_layer = (uint32_t *)(placed + box_bytes);
    return vh_memory_copy(job->context, placed, job->backend->memory, on_host, VH_MEMORY_HOST,
                          bytes);
}

/* The result goes back into the stack's own words, so that the step's scratch can be released. */
static vh_status apply_step(const stacking *work, const vh_job *on_stack) {
    const vh_block *mark = on_stack->context->scratch;
    vh_bits changed = work->stack.bits;
    VH_TRY(VH_FOR_ITEMS(on_stack, stack_labels, &work->stack, vh_bits_word_count(&changed)));
    if (!work->erodes)
        VH_TRY(vh_job_dilate(on_stack, work->ball, &changed));
    VH_TRY(vh_job_erode(on_stack, work->ball, &changed));
    VH_TRY(vh_job_copy_bits(on_stack, &changed, &work->stack.bits));
    vh_scratch_release(on_stack->context, mark);
    return VH_OK;
}

/* A stack with late claims stays in memory until they are settled. */
static vh_status claim_voxels(stacking *work, bool *stays) {
    const vh_job *job = work->job;
    vh_ranked_bits ranked;
    VH_TRY(VH_FOR_ITEMS(job, claim_voxels, &work->stack, vh_bits_word_count(&work->stack.bits)));
    VH_TRY(vh_job_rank_bits(job, &work->stack.bits, &ranked));
    *stays = ranked.count > 0;
    if (!*stays)
        return VH_OK;
    late_claims *own;
    VH_TRY(vh_scratch(job->context, VH_MEMORY_HOST, sizeof *own, &own));
    *own = (late_claims){work->stack, ranked.count, work->late};
    own->stack.claims_before = ranked.before;
    work->late = own;
    return VH_OK;
}

static vh_status run_stacks(stacking *work, const vh_label_map *map) {
    const vh_job *job = work->job;
    const int along = work->stack.axis = job->in.nz > 1 ? 2 : 1;
    const int64_t length = job->image->size[along];
    work->stacks = length > 1 && work->ball->reach[along] < length;
    work->stack.sets_outside = work->erodes;
    vh_label_boxes found;
    VH_TRY(vh_job_empty_bits(job, &job->in, &work->stack.taken));
    VH_TRY(vh_find_label_runs(job, map, &work->stack.runs));
    VH_TRY(vh_find_label_boxes(job, work->ball, work->erodes, &work->stack.runs, &found));
    VH_TRY(order_boxes(work, &found));
    for (int64_t first = 0, count, size[3]; first < work->count; first += count) {
        VH_TRY(vh_progress(job->context, (double)first / (double)work->count));
        const vh_block *mark = job->context->scratch;
        count = lay_out(work, work->boxes + first, work->count - first, size);
        vh_job on_stack = *job;
        on_stack.in = (vh_volume){.nx = size[0], .ny = size[1], .nz = size[2]};
        VH_TRY(describe_stack(work, work->boxes + first, count, size[along]));
        VH_TRY(vh_job_bits(&on_stack, &work->stack.bits));
        VH_TRY(apply_step(work, &on_stack));
        bool stays = false;
        VH_TRY(work->erodes ? VH_FOR_ITEMS(job, unstack_bits, &work->stack,
                                           vh_bits_word_count(&work->stack.bits))
                            : claim_voxels(work, &stays));
        if (!stays)
            vh_scratch_release(job->context, mark);
    }
    return VH_OK;
}

vh_status vh_erode_in_stacks(const vh_job *job, const vh_label_map *map, const vh_ball_shape *ball,
                             vh_bits *kept) {
    stacking work = {.job = job, .ball = ball, .erodes = true};
    VH_TRY(run_stacks(&work, map));
    *kept = work.stack.taken;
    return VH_OK;
}

/* The first claim to each contested voxel is read back from the output. */
static vh_status settle_claims(const stacking *work, const vh_label_map *map) {
    const vh_job *job = work->job;
    vh_listing first = {.groups = job->out};
    VH_TRY(vh_job_rank_bits(job, &work->stack.contested, &first.voxels));
    int64_t count = first.voxels.count;
    for (const late_claims *late = work->late; late; late = late->next)
        count += late->count;
    VH_TRY(vh_create_points(job, count, map->greatest, &first.points));
    VH_TRY(VH_FOR_ITEMS(job, list_points, &first, vh_bits_word_count(&first.voxels.bits)));
    for (late_claims *late = work->late; late; late = late->next) {
        count -= late->count;
        late->stack.claims = first.points;
        late->stack.claims.keys += count;
        VH_TRY(VH_FOR_ITEMS(job, list_claims, &late->stack, vh_bits_word_count(&late->stack.bits)));
    }
    const vh_metric metric = vh_metric_of(work->ball->step, work->ball->cosine);
    return vh_write_nearest_labels(job, map, &metric, &work->stack.contested, &first.points);
}

vh_status vh_close_in_stacks(const vh_job *job, const vh_label_map *map,
                             const vh_ball_shape *ball) {
    stacking work = {.job = job, .ball = ball, .stack.out = job->out};
    VH_TRY(vh_job_non_zero(job, &map->labels, &work.stack.background));
    VH_TRY(vh_job_combine(job, &work.stack.background, VH_LOGIC_INVERT, NULL));
    VH_TRY(vh_job_empty_bits(job, &job->in, &work.stack.contested));
    VH_TRY(run_stacks(&work, map));
    return work.late ? settle_claims(&work, map) : VH_OK;
}
