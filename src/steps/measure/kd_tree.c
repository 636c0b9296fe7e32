#include "steps/measure/kd_tree.h"

#include "core/memory.h"
#include "core/parallel.h"
#include "steps/measure/point_list.h"

enum { LEAF_POINTS = 24, MOST_DEPTH = 62, TASK_POINTS = 1024, NODES_BETWEEN_REPORTS = 256 };

typedef struct node {
    double low[3], high[3]; /* the bounding box of its points */
    vh_point_list own;
    struct node *children; /* two, or NULL */
    int depth;
} node;

typedef struct search {
    const node *root;
    vh_point_list starts;
    float *lengths;
} search;

/* The affine's shift is left out, since it changes no distance. */
static vh_status list_in_millimetres(const vh_job *job, const vh_bits *bits, vh_point_list *list) {
    VH_TRY(job->backend->count(job->context, bits, &list->count));
    VH_TRY(vh_list_voxels(job, bits, list));
    for (vh_position *point = list->points; point < list->points + list->count; point++) {
        const vh_position voxel = *point;
        for (int row = 0; row < 3; row++) {
            const double *a = job->image->geometry.affine[row];
            point->at[row] = a[0] * voxel.at[0] + a[1] * voxel.at[1] + a[2] * voxel.at[2];
        }
    }
    return VH_OK;
}

/* Returns the axis along which the box is longest. */
static int find_box(node *box) {
    int longest = 0;
    for (int axis = 0; axis < 3; axis++) {
        box->low[axis] = box->high[axis] = box->own.points->at[axis];
        for (int64_t index = 1; index < box->own.count; index++) {
            VH_LOWER_TO(box->low[axis], box->own.points[index].at[axis]);
            VH_RAISE_TO(box->high[axis], box->own.points[index].at[axis]);
        }
        if (box->high[axis] - box->low[axis] > box->high[longest] - box->low[longest])
            longest = axis;
    }
    return longest;
}

/* Moves the points that lie below `middle` to the front, and counts them. */
static int64_t partition(vh_point_list list, int axis, double middle) {
    int64_t below = 0;
    for (int64_t index = 0; index < list.count; index++) {
        const vh_position point = list.points[index];
        if (point.at[axis] < middle) {
            list.points[index] = list.points[below];
            list.points[below++] = point;
        }
    }
    return below;
}

/* Halves each box across its longest side. The array of nodes is also the queue of work. */
static vh_status build_tree(vh_context *context, vh_point_list all, node **root) {
    VH_TRY(vh_scratch(context, VH_MEMORY_HOST, 2 * all.count * sizeof(node), root));
    **root = (node){.own = all};
    for (node *next = *root, *end = next + 1; next < end; next++) {
        if (next->depth < 8 || (next - *root) % NODES_BETWEEN_REPORTS == 0)
            VH_TRY(vh_progress(context, 0));
        const int axis = find_box(next);
        const vh_point_list own = next->own;
        if (own.count <= LEAF_POINTS || next->depth == MOST_DEPTH)
            continue;
        const int64_t below = partition(own, axis, (next->low[axis] + next->high[axis]) / 2);
        if (below == 0 || below == own.count)
            continue;
        next->children = end;
        *end++ = (node){.own = {own.points, below}, .depth = next->depth + 1};
        *end++ = (node){.own = {own.points + below, own.count - below}, .depth = next->depth + 1};
    }
    return VH_OK;
}

static double square_to_box(const vh_position *from, const double low[3], const double high[3]) {
    double square = 0;
    for (int axis = 0; axis < 3; axis++) {
        double nearest = from->at[axis];
        VH_RAISE_TO(nearest, low[axis]);
        VH_LOWER_TO(nearest, high[axis]);
        square += (nearest - from->at[axis]) * (nearest - from->at[axis]);
    }
    return square;
}

/* `*nearest` starts as any point of the tree; a near one saves most of the search. */
static double find_nearest(const node *root, const vh_position *from, const vh_position **nearest) {
    double least = square_to_box(from, (*nearest)->at, (*nearest)->at);
    const node *stack[MOST_DEPTH + 2] = {root};
    for (int waiting = 1; waiting > 0;) {
        const node *box = stack[--waiting], *children = box->children;
        if (!(square_to_box(from, box->low, box->high) < least))
            continue;
        if (children) {
            const bool nearer = square_to_box(from, children[1].low, children[1].high) <
                                square_to_box(from, children[0].low, children[0].high);
            stack[waiting++] = &children[!nearer];
            stack[waiting++] = &children[nearer];
            continue;
        }
        for (int64_t index = 0; index < box->own.count; index++) {
            const vh_position *point = &box->own.points[index];
            const double square = square_to_box(from, point->at, point->at);
            *nearest = square < least ? point : *nearest;
            VH_LOWER_TO(least, square);
        }
    }
    return least;
}

static void search_task(void *shared, int64_t task, int worker) {
    const search *work = shared;
    const vh_position *nearest = work->root->own.points;
    const int64_t end = vh_min((task + 1) * TASK_POINTS, work->starts.count);
    for (int64_t index = task * TASK_POINTS; index < end; index++)
        work->lengths[index] =
            (float)sqrt(find_nearest(work->root, &work->starts.points[index], &nearest));
}

vh_status vh_measure_by_kd_tree(const vh_job *job, const vh_bits *from, const vh_bits *to,
                                vh_volume *lengths) {
    vh_context *context = job->context;
    search work;
    vh_point_list ends;
    node *root;
    VH_TRY(list_in_millimetres(job, from, &work.starts));
    VH_TRY(list_in_millimetres(job, to, &ends));
    VH_TRY(build_tree(context, ends, &root));
    work.root = root;
    const vh_volume row = {.type = VH_FLOAT32, .nx = work.starts.count, .ny = 1, .nz = 1};
    VH_TRY(vh_scratch(context, VH_MEMORY_HOST, vh_volume_bytes(&row), &work.lengths));
    VH_TRY(vh_parallel(context, vh_divide_up(row.nx, TASK_POINTS), search_task, &work));
    VH_TRY(vh_scratch_volume(context, job->backend->memory, &row, VH_FLOAT32, lengths));
    return vh_memory_copy(context, lengths->data, job->backend->memory, work.lengths,
                          VH_MEMORY_HOST, vh_volume_bytes(&row));
}
