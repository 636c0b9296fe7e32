/* Chooses three slices that meet in a marked voxel and show as many marked voxels as possible. */
#include "view/place.h"

#include <string.h>

typedef struct search {
    const vh_scene *scene;
    const vh_counts *counts;
    double centroid[3];  /* on the frame's axes, like `best` */
    double largest_area; /* of the slices across i */
    int64_t best[3];
    double best_score, best_distance;
} search;

static bool comes_first(const int64_t a[3], const int64_t b[3]) {
    int axis = 2;
    while (axis > 0 && a[axis] == b[axis])
        axis--;
    return a[axis] < b[axis];
}

/* The score is the product of the areas, so that every slice shows a good part of the marks. A tie
 * goes to the voxel nearest the centroid. */
static void consider(search *job, const int64_t index[3]) {
    const vh_frame *frame = &job->scene->frame;
    double score = 1;
    for (int axis = 0; axis < 3; axis++)
        score *= (double)job->counts->slices[frame->axis[axis]][index[frame->axis[axis]]];
    if (score < job->best_score)
        return;
    int64_t place[3];
    double distance = 0;
    for (int axis = 0; axis < 3; axis++) {
        place[axis] = vh_frame_turn(frame, axis, index[frame->axis[axis]]);
        const double apart = (double)place[axis] - job->centroid[axis];
        distance += apart * apart;
    }
    if (score > job->best_score || distance < job->best_distance ||
        (distance == job->best_distance && comes_first(place, job->best))) {
        memcpy(job->best, place, sizeof place);
        job->best_score = score;
        job->best_distance = distance;
    }
}

static void consider_run(void *user, const int64_t start[3], int count, const double *marks) {
    search *job = user;
    for (int at = 0; at < count; at++)
        if (marks[at] >= job->counts->least_mark)
            consider(job, (int64_t[]){start[0] + at, start[1], start[2]});
}

/* The margin allows for the rounding of a product in another order. */
static bool cannot_win(void *user, const int64_t start[3]) {
    const search *job = user;
    int64_t *const *slices = job->counts->slices;
    const double best =
        job->largest_area * (double)slices[1][start[1]] * (double)slices[2][start[2]];
    return best * (1 + 1e-9) < job->best_score;
}

static void find_centroid(search *job) {
    const vh_frame *frame = &job->scene->frame;
    for (int axis = 0; axis < 3; axis++) {
        double moment = 0;
        for (int64_t index = 0; index < frame->size[axis]; index++) {
            const int64_t count =
                job->counts->slices[frame->axis[axis]][vh_frame_turn(frame, axis, index)];
            moment += (double)count * (double)index;
        }
        job->centroid[axis] = moment / (double)job->counts->marked;
    }
}

vh_status vh_choose_place(vh_context *context, const vh_scene *scene, const vh_counts *counts,
                          int64_t place[3]) {
    for (int axis = 0; axis < 3; axis++)
        place[axis] = scene->frame.size[axis] / 2;
    /* A result of values decides the slices only if most of it is 0, as in a distance map. */
    if (counts->marked == 0 ||
        (scene->second_row && counts->marked > vh_voxels_per_volume(scene->subject) / 2))
        return VH_OK;
    search job = {.scene = scene, .counts = counts};
    for (int64_t i = 0; i < scene->subject->size[0]; i++)
        job.largest_area = fmax(job.largest_area, (double)counts->slices[0][i]);
    find_centroid(&job);
    VH_TRY(vh_visit_marks(context, scene, (vh_visitor){consider_run, cannot_win, &job}));
    memcpy(place, job.best, sizeof job.best);
    return VH_OK;
}
