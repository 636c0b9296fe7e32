#include "voxhalo/mesh.h"

#include "core/geometry.h"
#include "core/memory.h"
#include "steps/common/label_table.h"
#include "steps/mesh/cubes.h"
#include "steps/mesh/patient.h"
#include "steps/mesh/smoothing.h"
#include "steps/per_label/label_map.h"

#include <inttypes.h>

/* These are vh_mesh_options with the operand. */
typedef struct mesh_options {
    size_t struct_size;
    int32_t smooth;
    int32_t reserved;
    const char *path;
} mesh_options;

/* Surfaces are made along the caller's axes, so a file does not depend on the order in memory. */
typedef struct meshing {
    const vh_job *job;
    const mesh_options *options;
    vh_image grid;           /* with those axes */
    const vh_series *labels; /* NULL for a mask */
    int64_t triangles;       /* of all files, as is `size` */
    vh_surface_size size;
} meshing;

static vh_status check(vh_context *context, const void *given) {
    const mesh_options *options = given;
    VH_TRY(vh_check_reserved(context, options->reserved));
    if (!options->path)
        return vh_fail(context, VH_ERROR_ARGUMENT, "the path must not be NULL");
    return vh_check_mesh_output(context, options->path);
}

static vh_status plan(vh_context *context, const void *given, const vh_image *grid, vh_plan *plan) {
    if (grid->size[3] > 1)
        return vh_fail(context, VH_ERROR_DATA,
                       "a mesh is the surface in one volume, and the image has %" PRId64
                       "; choose one with --volume",
                       grid->size[3]);
    plan->reads_bits = !vh_is_series(((const mesh_options *)given)->path);
    const vh_image indexed = vh_grid_as_indexed(grid);
    return vh_check_mesh_grid(context, &indexed);
}

/* Gives the map to a box with an empty voxel on each side, which closes the surface. */
static vh_index_map map_around(const meshing *work, const vh_box *box, vh_volume *shape) {
    vh_index_map map = VH_IDENTITY_MAP;
    int64_t size[3];
    for (int axis = 0; axis < 3; axis++) {
        const int from = map.from[axis] = vh_memory_axis(&work->job->image->geometry, axis);
        map.start[axis] = box->first[from] - 1;
        size[axis] = vh_box_length(box, from) + 2;
    }
    *shape = (vh_volume){.nx = size[0], .ny = size[1], .nz = size[2]};
    return map;
}

static vh_status add_surface(meshing *work, const vh_bits *bits, const int64_t origin[3],
                             int32_t label) {
    vh_context *context = work->job->context;
    const mesh_options *options = work->options;
    vh_surface surface;
    VH_TRY(vh_march_cubes(context, bits, vh_mesh_format_of(options->path),
                          options->smooth > 0 ? VH_SMOOTHING_BYTES : 0, &surface));
    const vh_block *mark = context->scratch;
    if (options->smooth > 0)
        VH_TRY(vh_smooth_surface(context, bits, options->smooth, &surface));
    vh_scratch_release(context, mark);
    VH_TRY(vh_place_surface(context, &work->grid.geometry, origin, &surface));
    vh_surface_size size;
    VH_TRY(vh_measure_surface(context, &surface, &size));
    work->triangles += surface.triangle_count;
    work->size.area_mm2 += size.area_mm2;
    work->size.volume_mm3 += size.volume_mm3;
    if (!work->job->outputs)
        return VH_OK;
    return vh_outputs_add_mesh(context, work->job->outputs, &surface, options->path, work->labels,
                               label);
}

static vh_status mesh_label(meshing *work, const vh_volume *labels, int32_t label,
                            const vh_box *box) {
    vh_context *context = work->job->context;
    const vh_backend *backend = work->job->backend;
    vh_volume shape, part;
    vh_bits bits;
    const vh_index_map map = map_around(work, box, &shape);
    const vh_block *before = context->scratch;
    VH_TRY(vh_scratch_bits(context, VH_MEMORY_HOST, &shape, &bits));
    const vh_block *mark = context->scratch;
    VH_TRY(vh_scratch_volume(context, VH_MEMORY_HOST, &shape, labels->type, &part));
    VH_TRY(backend->reindex(context, labels, &map, 0, &part));
    VH_TRY(backend->select(context, &part, vh_selection_of(part.type, (vh_interval){label, label}),
                           NULL, &bits));
    vh_scratch_release(context, mark);
    VH_TRY(add_surface(work, &bits, map.start, label));
    vh_scratch_release(context, before);
    return VH_OK;
}

static vh_status refuse_empty(vh_context *context) {
    return vh_fail(context, VH_ERROR_DATA,
                   "the mask is empty, so it has no surface; check the steps that make it");
}

static vh_status mesh_mask(meshing *work) {
    const vh_job *job = work->job;
    vh_bits mask, bits;
    vh_box box;
    VH_TRY(vh_job_input_mask(job, &mask));
    VH_TRY(job->backend->bounding_box(job->context, &mask, &box));
    if (box.last[0] < box.first[0])
        return refuse_empty(job->context);
    vh_volume shape, voxels;
    const vh_index_map map = map_around(work, &box, &shape);
    if (map.from[0] == 0 && map.from[1] == 1) {
        VH_TRY(vh_scratch_bits(job->context, VH_MEMORY_HOST, &shape, &bits));
        VH_TRY(vh_job_crop_bits(job, &mask, map.start, &bits));
        return add_surface(work, &bits, map.start, 0);
    }
    /* Only voxels can be transposed. */
    int64_t count;
    VH_TRY(vh_scratch_volume(job->context, VH_MEMORY_HOST, &job->in, VH_UINT8, &voxels));
    VH_TRY(job->backend->expand(job->context, &mask, &voxels, &count));
    return mesh_label(work, &voxels, 1, &box);
}

static vh_status mesh_labels(meshing *work, vh_series *series) {
    const vh_job *job = work->job;
    vh_context *context = job->context;
    vh_label_map map;
    vh_label_table table;
    VH_TRY(vh_job_label_map(job, &map));
    VH_TRY(vh_list_labels(job, &map.labels, &table));
    if (table.query.count == 0)
        return refuse_empty(context);
    *series = (vh_series){table.query.count, table.query.ids};
    work->labels = series;
    if (job->outputs)
        VH_TRY(vh_outputs_expect_meshes(context, job->outputs, work->options->path, series));
    VH_TRY(vh_sum_labels(job, NULL, &table));
    for (int64_t entry = 0; entry < series->count; entry++) {
        vh_box box;
        memcpy(box.first, table.label_sums[entry].first, sizeof box.first);
        memcpy(box.last, table.label_sums[entry].last, sizeof box.last);
        vh_progress_part(context, entry, series->count);
        VH_TRY(mesh_label(work, &map.labels, series->labels[entry], &box));
    }
    return VH_OK;
}

static vh_status run(const vh_job *job) {
    vh_context *context = job->context;
    meshing work = {.job = job, .options = job->options, .grid = vh_grid_as_indexed(job->image)};
    vh_series series;
    VH_TRY(vh_is_series(work.options->path) ? mesh_labels(&work, &series) : mesh_mask(&work));
    if (!work.grid.geometry.placed)
        vh_note_step(context, "the image has no position, so the mesh is along its own axes and "
                              "not marked as LPS; it may be the patient's mirror image unless you "
                              "give --orientation");
    vh_report_add(context, "triangles", (double)work.triangles);
    vh_report_add(context, "area_mm2", work.size.area_mm2);
    vh_report_add(context, "volume_ml", work.size.volume_mm3 / 1000);
    return VH_OK;
}

static const vh_option option_list[] = {
    {{.name = "smooth",
      .kind = VH_OPTION_INTEGER,
      .placeholder = "N",
      .summary = "Passes of smoothing; 10 removes most of the voxels' steps",
      .default_text = "0",
      .max = 1000},
     .offset = offsetof(mesh_options, smooth)}};

static const mesh_options defaults = {sizeof(mesh_options), 0, 0, NULL};

const vh_step vh_step_mesh = {
    .info = {.name = "mesh",
             .operand = "FILE",
             .summary = "Write the surface of a mask as STL or PLY, and continue",
             .details =
                 "FILE ends with .stl or .ply, and is binary. With {label} in its name, each label "
                 "gets a file, named by its number. The surface lies midway between the voxels in "
                 "and outside the mask. It is closed, also at the image's edge, manifold and faces "
                 "outward, and its vertices are in LPS millimetres. Voxels that share no face stay "
                 "apart. Smoothing moves no vertex by more than 0.45 voxels, and keeps the volume "
                 "within each closed surface. An empty mask is an error. Reports `triangles`, "
                 "`area_mm2` and `volume_ml`, summed over the files.",
             .example = "threshold --upper -500 mesh air.stl --smooth 10",
             .kind = VH_STEP_WRITE},
    VH_STEP_OPTIONS(option_list),
    .defaults = &defaults,
    .path_offset = offsetof(mesh_options, path),
    .labels_advice = "put {label} in the file's name for a mesh of each label, or ",
    .takes_mask = true,
    .host_only = true,
    .check = check,
    .plan = plan,
    .run = run,
};

vh_status vh_mesh(vh_context *context, const vh_image *mask, const char *path,
                  const vh_mesh_options *options) {
    vh_mesh_options given = VH_MESH_OPTIONS;
    if (vh_merge_options(context, options, &given, sizeof given) != VH_OK) {
        vh_prefix_error(context, "%s", vh_step_mesh.info.name);
        return VH_ERROR_ARGUMENT;
    }
    const mesh_options all = {sizeof all, given.smooth, given.reserved, path};
    return vh_step_call(context, &vh_step_mesh, mask, &all, NULL);
}
