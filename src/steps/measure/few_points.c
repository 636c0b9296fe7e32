#include "steps/measure/few_points.h"

#include "core/memory.h"
#include "steps/measure/point_list.h"

/* Testing a pair of points costs about as much as the distance transform of one voxel. */
static const double most_pairs_per_voxel = 1;

enum { STARTS_BETWEEN_REPORTS = 64 };

static double square_between(vh_position a, vh_position b, const double step[3]) {
    double square = 0;
    for (int axis = 0; axis < 3; axis++) {
        const double along = (a.at[axis] - b.at[axis]) * step[axis];
        square += along * along;
    }
    return square;
}

/* Because of rounding, the transform may choose any point whose squared distance is within
 * `max_error` of the least. Returns NaN unless all of those give the same float. */
static float length_to(vh_position from, vh_point_list to, const double step[3], double max_error) {
    double least = INFINITY;
    for (int64_t index = 0; index < to.count; index++) {
        const double square = square_between(from, to.points[index], step);
        VH_LOWER_TO(least, square);
    }
    const float length = (float)sqrt(least);
    if ((float)sqrt(least + max_error) == length)
        return length;
    for (int64_t index = 0; index < to.count; index++) {
        const double square = square_between(from, to.points[index], step);
        if (square <= least + max_error && (float)sqrt(square) != length)
            return NAN;
    }
    return length;
}

vh_status vh_measure_few_points(const vh_job *job, const vh_bits *from, const vh_bits *to,
                                vh_volume *lengths) {
    lengths->data = NULL;
    if (job->backend != vh_backend_for(job->context, VH_MEMORY_HOST))
        return VH_OK;
    vh_point_list starts, ends;
    VH_TRY(job->backend->count(job->context, from, &starts.count));
    VH_TRY(job->backend->count(job->context, to, &ends.count));
    /* The transform is multi-threaded, and this search is not. */
    if ((double)starts.count * (double)ends.count * job->context->threads >
        most_pairs_per_voxel * (double)vh_voxel_count(&job->in))
        return VH_OK;
    if ((starts.count + ends.count) * sizeof(vh_position) >
        vh_voxel_count(&job->in) * sizeof(float))
        return VH_OK; /* The lists would take more memory than the transform. */
    VH_TRY(vh_list_voxels(job, from, &starts));
    VH_TRY(vh_list_voxels(job, to, &ends));

    const double *step = job->image->geometry.spacing;
    const vh_position corner = {{(double)to->nx, (double)to->ny, (double)to->nz}};
    /* A few ulps of the largest squared distance, for each voxel along y and z. */
    const double max_error =
        square_between((vh_position){{0}}, corner, step) * 0x1p-47 * (corner.at[1] + corner.at[2]);
    float *found;
    VH_TRY(vh_scratch(job->context, VH_MEMORY_HOST, starts.count * sizeof *found, &found));
    for (int64_t index = 0; index < starts.count; index++) {
        if (index % STARTS_BETWEEN_REPORTS == 0)
            VH_TRY(vh_progress(job->context, (double)index / (double)starts.count));
        found[index] = length_to(starts.points[index], ends, step, max_error);
        if (!isfinite(found[index]))
            return VH_OK;
    }
    *lengths = (vh_volume){found, VH_FLOAT32, starts.count, 1, 1};
    return VH_OK;
}
