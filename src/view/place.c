/* Chooses three slices that meet in a marked voxel and show as many marked voxels as possible. */
#include "core/memory.h"
#include "view/scene.h"

#include <float.h>
#include <string.h>

typedef struct search {
    const vh_scene *scene;
    double least_mark;
    int64_t marked;
    int64_t *counts[3]; /* the marked voxels in each slice, by stored axis and index */
    double centroid[3]; /* on the frame's axes, like `best` */
    int64_t best[3];
    double best_score, best_distance;
} search;

static double least_mark(const vh_scene *scene) {
    if (scene->marks == VH_MARKS_DIFFERENCES) /* Often every voxel differs a little. */
        return fmax(scene->largest_difference / 2, DBL_MIN);
    return scene->marks == VH_MARKS_AGREEMENT ? VH_RELABELLED : 1;
}

static void count_run(void *user, const int64_t start[3], int count, const double *marks) {
    search *job = user;
    int64_t marked = 0;
    for (int at = 0; at < count; at++) {
        job->counts[0][start[0] + at] += marks[at] >= job->least_mark;
        marked += marks[at] >= job->least_mark;
    }
    job->counts[1][start[1]] += marked;
    job->counts[2][start[2]] += marked;
    job->marked += marked;
}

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
        score *= (double)job->counts[frame->axis[axis]][index[frame->axis[axis]]];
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
        if (marks[at] >= job->least_mark)
            consider(job, (int64_t[]){start[0] + at, start[1], start[2]});
}

static void find_centroid(search *job) {
    const vh_frame *frame = &job->scene->frame;
    for (int axis = 0; axis < 3; axis++) {
        double moment = 0;
        for (int64_t index = 0; index < frame->size[axis]; index++) {
            const int64_t count = job->counts[frame->axis[axis]][vh_frame_turn(frame, axis, index)];
            moment += (double)count * (double)index;
        }
        job->centroid[axis] = moment / (double)job->marked;
    }
}

vh_status vh_choose_place(vh_context *context, const vh_scene *scene, int64_t place[3]) {
    for (int axis = 0; axis < 3; axis++)
        place[axis] = scene->frame.size[axis] / 2;
    if (scene->marks == VH_MARKS_NONE && !scene->second_row)
        return VH_OK;
    search job = {.scene = scene, .least_mark = least_mark(scene)};
    for (int axis = 0; axis < 3; axis++) {
        const size_t bytes = scene->subject->size[axis] * sizeof(int64_t);
        VH_TRY(vh_scratch(context, VH_MEMORY_HOST, bytes, &job.counts[axis]));
        memset(job.counts[axis], 0, bytes);
    }
    VH_TRY(vh_visit_marks(context, scene, count_run, &job));
    /* A result of values decides the slices only if most of it is 0, as in a distance map. */
    if (job.marked == 0 ||
        (scene->second_row && job.marked > vh_voxels_per_volume(scene->subject) / 2))
        return VH_OK;
    find_centroid(&job);
    VH_TRY(vh_visit_marks(context, scene, consider_run, &job));
    memcpy(place, job.best, sizeof job.best);
    return VH_OK;
}
