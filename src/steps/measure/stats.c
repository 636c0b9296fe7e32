#include "core/geometry.h"
#include "engine/job.h"
#include "engine/labels.h"
#include "engine/options.h"
#include "engine/space.h"
#include "steps/common/label_table.h"
#include "steps/common/moments.h"
#include "voxhalo/measure.h"

enum { ROWS_BETWEEN_REPORTS = 1 << 16 };

struct vh_stats_table {
    vh_table table;
};

enum { HAS_VALUES = 1, HAS_VOLUMES = 2 };

#define COLUMN(...) VH_COLUMN(vh_label_stats, __VA_ARGS__)
static const vh_column columns[] = {
    COLUMN(label, 0, .name = "label", .exact = true),
    COLUMN(voxels, 0, .name = "voxels", .exact = true),
    COLUMN(volume_ml, 0, .name = "volume_ml"),
    COLUMN(centroid[0], 0, .name = "centroid_i"),
    COLUMN(centroid[1], 0, .name = "centroid_j"),
    COLUMN(centroid[2], 0, .name = "centroid_k"),
    COLUMN(centroid_ras[0], 0, .name = "centroid_r_mm"),
    COLUMN(centroid_ras[1], 0, .name = "centroid_a_mm"),
    COLUMN(centroid_ras[2], 0, .name = "centroid_s_mm"),
    COLUMN(first[0], 0, .name = "first_i", .exact = true),
    COLUMN(first[1], 0, .name = "first_j", .exact = true),
    COLUMN(first[2], 0, .name = "first_k", .exact = true),
    COLUMN(last[0], 0, .name = "last_i", .exact = true),
    COLUMN(last[1], 0, .name = "last_j", .exact = true),
    COLUMN(last[2], 0, .name = "last_k", .exact = true),
    COLUMN(mean, HAS_VALUES, .name = "mean"),
    COLUMN(sd, HAS_VALUES, .name = "sd"),
    COLUMN(min, HAS_VALUES, .name = "min", .exact = true),
    COLUMN(max, HAS_VALUES, .name = "max", .exact = true),
    COLUMN(volume_index, HAS_VOLUMES, .name = "volume_index", .exact = true),
    COLUMN(finite_voxels, HAS_VALUES, .name = "finite_voxels", .exact = true, .secondary = true),
};

static const vh_table_layout layout = {sizeof(vh_label_stats), columns, VH_COUNT(columns)};

static vh_status plan(vh_context *context, const void *given, const vh_image *grid, vh_plan *plan) {
    const vh_stats_options *options = given;
    plan->type = options->image ? options->image->type : VH_UINT8;
    plan->cpu_ns = 1.5;
    return vh_require_spacing(context, grid, VH_ALL_AXES);
}

static vh_status prepare(const vh_job *job, vh_plan *plan) {
    const vh_stats_options *options = job->options;
    job->context->table->features =
        (options->image ? HAS_VALUES : 0) | (job->volumes > 1 ? HAS_VOLUMES : 0);
    return vh_require_stored_labels(job->context, "the label image", job->image);
}

static vh_label_stats describe(const vh_job *job, const vh_label_table *label_table,
                               int64_t entry) {
    const vh_label_sums *sums = &label_table->label_sums[entry];
    vh_label_stats row = {.volume_index = job->volume,
                          .label = label_table->query.ids[entry],
                          .voxels = (int64_t)sums->count,
                          .volume_ml = vh_millilitres(job->image, (double)sums->count),
                          .centroid_ras = {NAN, NAN, NAN},
                          .finite_voxels = (int64_t)sums->values.count,
                          .mean = NAN,
                          .sd = NAN,
                          .min = NAN,
                          .max = NAN};
    for (int axis = 0; axis < 3; axis++) {
        row.centroid[axis] = (double)sums->position_sums[axis] / (double)sums->count;
        row.first[axis] = sums->first[axis];
        row.last[axis] = sums->last[axis];
    }
    if (job->image->geometry.placed)
        vh_voxel_to_world(&job->image->geometry, row.centroid, row.centroid_ras);
    if (row.finite_voxels > 0) {
        const vh_moments moments = {label_table->query.values.type,
                                    label_table->query.scales[entry], sums->values};
        row.mean = vh_mean(&moments);
        row.sd = sqrt(vh_variance(&moments));
        row.min = vh_key_value(moments.type, sums->values.least);
        row.max = vh_key_value(moments.type, sums->values.greatest);
    }
    return row;
}

static vh_status run(const vh_job *job) {
    const vh_image *image = ((const vh_stats_options *)job->options)->image;
    vh_volume labels = job->in;
    const vh_volume values = image ? vh_job_volume(job, image) : labels;
    int32_t greatest;
    vh_label_table found;
    VH_TRY(vh_job_require_labels(job, "the label image", &labels, &greatest));
    VH_TRY(vh_list_labels(job, &labels, &found));
    VH_TRY(vh_sum_labels(job, image ? &values : NULL, &found));
    VH_TRY(vh_report_reserve_rows(job->context, found.query.count));
    vh_table *table = job->context->table;
    for (int64_t entry = 0; entry < found.query.count; entry++) {
        if (entry % ROWS_BETWEEN_REPORTS == 0)
            VH_TRY(vh_progress(job->context, (double)entry / (double)found.query.count));
        ((vh_label_stats *)table->rows)[table->row_count++] = describe(job, &found, entry);
    }
    return VH_OK;
}

static const vh_option option_list[] = {
    {{.name = "image",
      .kind = VH_OPTION_IMAGE,
      .role = VH_ROLE_VALUES,
      .placeholder = "IMAGE",
      .summary = "An image whose values are measured under each label"},
     .offset = offsetof(vh_stats_options, image)},
};

static const vh_stats_options defaults = VH_STATS_OPTIONS;

const vh_step vh_step_stats = {
    .info = {.name = "stats",
             .kind = VH_STEP_TABLE,
             .summary = "Measure each label of the current mask or label image",
             .details = "It gives the table of `voxhalo stats`: each label's voxels, millilitres, "
                        "centroid and bounding box, and with --image the mean, standard deviation, "
                        "minimum and maximum under it. The current image stays as it is.",
             .example = "threshold --lower 300 label stats --image @input"},
    VH_STEP_OPTIONS(option_list),
    .defaults = &defaults,
    .table = &layout,
    .takes_mask = true,
    .plan = plan,
    .prepare = prepare,
    .run = run,
};

vh_status vh_stats(vh_context *context, const vh_image *labels, const vh_stats_options *options,
                   vh_stats_table **out) {
    if (!labels || !out)
        return vh_fail(context, VH_ERROR_ARGUMENT, "stats: the labels and `out` must not be NULL");
    VH_TRY(vh_step_call(context, &vh_step_stats, labels, options, NULL));
    *out = (vh_stats_table *)vh_report_take_table(context);
    return VH_OK;
}

const vh_label_stats *vh_stats_row(const vh_stats_table *table, size_t index) {
    const vh_label_stats *rows = table->table.rows;
    return index < table->table.row_count ? &rows[index] : NULL;
}

const vh_table *vh_stats_as_table(const vh_stats_table *table) {
    return &table->table;
}

void vh_stats_free(vh_stats_table *table) {
    vh_table_free((vh_table *)table);
}
