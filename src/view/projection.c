#include "view/projection.h"

#include "core/memory.h"

enum { RUN_VOXELS = 512, ROWS_BETWEEN_REPORTS = 4096 };

/* The voxel with a stored index falls on the element origin + index . steps of the arrays. */
typedef struct ray_map {
    int64_t origin, steps[3];
} ray_map;

typedef struct projector {
    const vh_scene *scene;
    const vh_counts *counts;
    ray_map maps[3];
    double *marks;
} projector;

static ray_map map_rays(const vh_frame *frame, int through, int64_t start) {
    const int axes[2] = {vh_axis_across(through), vh_axis_down(through)};
    ray_map map = {.origin = start};
    for (int side = 0; side < 2; side++) {
        const int axis = axes[side];
        const int64_t step = side == 0 ? 1 : frame->size[axes[0]];
        map.steps[frame->axis[axis]] = frame->backwards[axis] ? -step : step;
        map.origin += vh_frame_turn(frame, axis, 0) * step;
    }
    return map;
}

static int64_t ray_of(const ray_map *map, const int64_t index[3]) {
    return map->origin + index[0] * map->steps[0] + index[1] * map->steps[1] +
           index[2] * map->steps[2];
}

static void raise_rays(float *rays, int64_t step, int count, const double *values) {
    for (int at = 0; at < count; at++)
        if (values[at] > rays[at * step] || isnan(rays[at * step]))
            rays[at * step] = (float)values[at];
}

static vh_status project_values(vh_context *context, const projector *job, const vh_image *image,
                                int64_t rays, float **greatest) {
    VH_TRY(vh_scratch(context, VH_MEMORY_HOST, rays * sizeof **greatest, greatest));
    for (int64_t ray = 0; ray < rays; ray++)
        (*greatest)[ray] = NAN;
    const vh_volume voxels = vh_image_volume(image, 0);
    const int64_t rows = voxels.ny * voxels.nz;
    for (int64_t row = 0; row < rows; row++) {
        if (row % ROWS_BETWEEN_REPORTS == 0)
            VH_TRY(vh_progress(context, (double)row / (double)rows));
        for (int64_t i = 0; i < voxels.nx; i += RUN_VOXELS) {
            const int count = (int)vh_min(RUN_VOXELS, voxels.nx - i);
            const int64_t start[3] = {i, row % voxels.ny, row / voxels.ny};
            double values[RUN_VOXELS];
            vh_read_values(&voxels, row * voxels.nx + i, count, values);
            for (const ray_map *map = job->maps; map < job->maps + 3; map++)
                raise_rays(*greatest + ray_of(map, start), map->steps[0], count, values);
        }
    }
    return VH_OK;
}

/* A large label would hide those inside it or behind it, so the smaller one is in front. */
static bool is_in_front(const projector *job, double mark, double other) {
    if (job->scene->marks != VH_MARKS_LABELS || other == 0)
        return mark > other;
    const int64_t voxels = vh_label_voxels(job->counts, (int32_t)mark),
                  others = vh_label_voxels(job->counts, (int32_t)other);
    return voxels != others ? voxels < others : mark < other;
}

static void project_marks(void *user, const int64_t start[3], int count, const double *marks) {
    const projector *job = user;
    for (const ray_map *map = job->maps; map < job->maps + 3; map++) {
        for (int64_t at = 0, ray = ray_of(map, start); at < count; at++, ray += map->steps[0])
            if (marks[at] != 0 && marks[at] != job->marks[ray] &&
                is_in_front(job, marks[at], job->marks[ray]))
                job->marks[ray] = marks[at];
    }
}

vh_status vh_project(vh_context *context, const vh_scene *scene, const vh_counts *counts,
                     vh_projections *out) {
    const vh_frame *frame = &scene->frame;
    projector job = {.scene = scene, .counts = counts};
    *out = (vh_projections){0};
    for (int through = 0; through < 3; through++) {
        out->start[through] = out->count;
        job.maps[through] = map_rays(frame, through, out->count);
        out->count += frame->size[vh_axis_across(through)] * frame->size[vh_axis_down(through)];
    }
    if (scene->image)
        VH_TRY(project_values(context, &job, scene->image, out->count, &out->greatest[0]));
    if (scene->second_row)
        VH_TRY(project_values(context, &job, scene->subject, out->count, &out->greatest[1]));
    if (scene->marks == VH_MARKS_NONE)
        return VH_OK;
    VH_TRY(vh_scratch_zeros(context, out->count * sizeof *out->marks, &out->marks));
    job.marks = out->marks;
    return vh_visit_marks(context, scene, (vh_visitor){.visit = project_marks, .user = &job});
}

vh_status vh_choose_projection_windows(vh_context *context, const vh_scene *scene,
                                       const vh_projections *projections,
                                       vh_grey_window windows[2]) {
    vh_image rows[2];
    for (int row = 0; row < 2; row++)
        rows[row] = (vh_image){.references = 1, /* so that it is never freed */
                               .type = VH_FLOAT32,
                               .memory = VH_MEMORY_HOST,
                               .size = {projections->count, 1, 1, 1},
                               .data = projections->greatest[row]};
    const vh_scene projected = {.image = scene->image ? &rows[0] : NULL,
                                .subject = &rows[1],
                                .frame = {.size = {projections->count, 1, 1}, .stride = {1}},
                                .second_row = scene->second_row};
    return vh_choose_windows(context, &projected, windows);
}
