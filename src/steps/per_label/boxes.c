/* A compact label needs only its bounding box. That of a scattered or a long, slanting label would
 * be most of the image, so such a label is cut into parts, which each get their own box. A part is
 * a component within one tile of rows. */
#include "steps/per_label/boxes.h"

#include "core/memory.h"
#include "steps/common/label_table.h"

/* Finding the parts costs about as much, for each word and each run of the image, as working on
 * this many words of boxes. */
enum { PART_FINDING_WORDS = 8 };
/* A tile is at least this many rows across, and this many times the ball's reach. */
enum { LEAST_TILE_ROWS = 16, TILE_REACHES = 6 };

typedef struct box_search {
    const vh_job *job;
    const vh_ball_shape *ball;
    bool erodes;
    vh_label_table table;
} box_search;

vh_box vh_widen_box(const vh_job *job, const vh_ball_shape *ball, int times, vh_box box) {
    for (int axis = 0; axis < 3; axis++) {
        const int64_t margin = job->image->size[axis] > 1 ? times * ball->reach[axis] : 0;
        box.first[axis] -= margin;
        box.last[axis] += margin;
    }
    return box;
}

static vh_stacked_box whole_label(const box_search *search, int64_t entry) {
    const vh_label_sums *sums = &search->table.label_sums[entry];
    vh_stacked_box whole = {.label = search->table.query.ids[entry], .padding = 1};
    memcpy(whole.box.first, sums->first, sizeof sums->first);
    memcpy(whole.box.last, sums->last, sizeof sums->last);
    return whole;
}

/* A closing adds voxels up to one reach from a part, and these depend on those two reaches away. */
static vh_stacked_box part_of_label(const box_search *search, int64_t entry, const vh_box *part) {
    vh_stacked_box own = whole_label(search, entry);
    const vh_box changed = vh_widen_box(search->job, search->ball, !search->erodes, *part);
    for (int axis = 0; axis < 3; axis++) {
        VH_RAISE_TO(own.box.first[axis], changed.first[axis]);
        VH_LOWER_TO(own.box.last[axis], changed.last[axis]);
    }
    own.padding = search->erodes ? 1 : 2;
    return own;
}

static double words_of(const box_search *search, vh_stacked_box own) {
    const vh_box room = vh_widen_box(search->job, search->ball, own.padding, own.box);
    return (double)vh_divide_up(vh_box_length(&room, 0), 64) * (double)vh_box_length(&room, 1) *
           (double)vh_box_length(&room, 2);
}

/* A closing stays within a label's box. A voxel outlasts an erosion only if its label extends as
 * far as the ball, or to the image's edge, both ways along each axis. */
static bool needs_work(const box_search *search, int64_t entry) {
    const vh_box box = whole_label(search, entry).box;
    if (!search->erodes)
        return (int64_t)search->table.label_sums[entry].count <
               vh_box_length(&box, 0) * vh_box_length(&box, 1) * vh_box_length(&box, 2);
    for (int axis = 0; axis < 3; axis++) {
        const int64_t radius = (int64_t)fmin(1 / search->ball->step[axis], INT32_MAX);
        const int64_t end = search->job->image->size[axis] - 1;
        const int64_t first = box.first[axis] > 0 ? box.first[axis] + radius : 0;
        if (first > (box.last[axis] < end ? box.last[axis] - radius : end))
            return false;
    }
    return true;
}

/* Lists the parts of all labels on the host. */
static vh_status find_parts(const box_search *search, vh_label_runs *runs,
                            vh_label_component **parts) {
    const vh_job *job = search->job;
    for (int axis = 1; axis < 3; axis++)
        runs->tile_shifts[axis - 1] =
            vh_bits_to_hold(vh_max(LEAST_TILE_ROWS, TILE_REACHES * search->ball->reach[axis]) - 1);
    VH_TRY(vh_number_label_components(job, (vh_connectivity){3, 0}, true, runs));
    *parts = runs->components;
    if (job->backend->memory == VH_MEMORY_HOST)
        return VH_OK;
    const size_t bytes = runs->roots.count * sizeof **parts;
    VH_TRY(vh_scratch(job->context, VH_MEMORY_HOST, bytes, parts));
    return vh_memory_copy(job->context, *parts, VH_MEMORY_HOST, runs->components,
                          job->backend->memory, bytes);
}

/* `savings` has the words of each label's whole box. Those of its parts are taken off, and the
 * parts are listed if anything is left. */
static void list_parts(const box_search *search, const vh_label_component *parts, int64_t count,
                       double *savings, vh_label_boxes *boxes) {
    for (int pass = 0; pass < 2; pass++) {
        for (const vh_label_component *part = parts; part < parts + count; part++) {
            const int64_t entry = vh_label_index(&search->table.query, part->label);
            if (!(savings[entry] > 0))
                continue;
            const vh_stacked_box own = part_of_label(search, entry, &part->box);
            if (pass == 0)
                savings[entry] -= words_of(search, own);
            else
                boxes->entries[boxes->count++] = own;
        }
    }
}

vh_status vh_find_label_boxes(const vh_job *job, const vh_ball_shape *ball, bool erodes,
                              vh_label_runs *runs, vh_label_boxes *boxes) {
    box_search search = {.job = job, .ball = ball, .erodes = erodes};
    VH_TRY(vh_list_labels(job, &runs->volume, &search.table));
    VH_TRY(vh_sum_labels(job, NULL, &search.table));
    const int64_t labels = search.table.query.count;
    double *savings, words = 0;
    VH_TRY(vh_scratch(job->context, VH_MEMORY_HOST, labels * sizeof *savings, &savings));
    for (int64_t entry = 0; entry < labels; entry++)
        words += savings[entry] =
            needs_work(&search, entry) ? words_of(&search, whole_label(&search, entry)) : 0;

    const int64_t items = vh_bits_word_count(&runs->starts.bits) + runs->starts.count;
    vh_label_component *parts = NULL;
    if (words > PART_FINDING_WORDS * (double)items)
        VH_TRY(find_parts(&search, runs, &parts));
    *boxes = (vh_label_boxes){NULL, 0};
    VH_TRY(vh_scratch(job->context, VH_MEMORY_HOST,
                      (labels + runs->roots.count) * sizeof *boxes->entries, &boxes->entries));
    if (parts)
        list_parts(&search, parts, runs->roots.count, savings, boxes);
    for (int64_t entry = 0; entry < labels; entry++)
        if (needs_work(&search, entry) && !(parts && savings[entry] > 0))
            boxes->entries[boxes->count++] = whole_label(&search, entry);
    return VH_OK;
}
