#include "core/geometry.h"
#include "engine/job.h"
#include "engine/labels.h"
#include "engine/options.h"
#include "engine/space.h"
#include "steps/common/label_ranks.h"
#include "steps/common/moments.h"
#include "steps/common/percentiles.h"
#include "voxhalo/measure.h"

#include <stdio.h>

enum { ROWS_BETWEEN_REPORTS = 1 << 16 };

struct vh_stats_table {
    vh_table table;
};

typedef struct stats_options {
    size_t struct_size;
    const vh_image *image;
    vh_numbers percentiles;
    double below;
    enum { AS_THE_IMAGES_SAY, BY_LABEL, AS_A_WHOLE } scope; /* vh_stats chooses it */
} stats_options;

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
    COLUMN(name, 0, .name = "name"),
    COLUMN(median, HAS_VALUES, .name = "median"),
};

static const vh_table_layout layout = {sizeof(vh_label_stats), columns, VH_COUNT(columns)};

static void name_percentile(double percent, char name[VH_COLUMN_NAME_BYTES]) {
    snprintf(name, VH_COLUMN_NAME_BYTES, "p%.10g", percent + 0.0);
    /* The caller's locale may have a decimal comma. */
    for (char *comma; (comma = strchr(name, ','));)
        *comma = '.';
}

static vh_status check(vh_context *context, const void *given) {
    const stats_options *options = given;
    if (!options->image && (options->percentiles.count || !isnan(options->below)))
        return vh_fail(context, VH_ERROR_ARGUMENT,
                       "--%s describes the values of an image; give that with --image",
                       options->percentiles.count ? "percentiles" : "below");
    char names[VH_MAX_NUMBERS][VH_COLUMN_NAME_BYTES];
    for (size_t index = 0; index < options->percentiles.count; index++) {
        name_percentile(options->percentiles.values[index], names[index]);
        for (size_t earlier = 0; earlier < index; earlier++)
            if (strcmp(names[earlier], names[index]) == 0)
                return vh_fail(context, VH_ERROR_ARGUMENT, "--percentiles has %s twice",
                               names[index] + 1);
    }
    return VH_OK;
}

static vh_status plan(vh_context *context, const void *given, const vh_image *grid, vh_plan *plan) {
    const stats_options *options = given;
    plan->type = options->image ? options->image->type : VH_UINT8;
    plan->cpu_ns = options->image ? 3 : 1.5;
    return vh_require_spacing(context, grid, VH_ALL_AXES);
}

/* An image of values has no labels to be measured by, so it is measured as a whole. */
static bool measures_whole(const vh_job *job) {
    const stats_options *given = job->given_options;
    if (given->scope != AS_THE_IMAGES_SAY)
        return given->scope == AS_A_WHOLE;
    return given->image == job->given_image && job->image->content == VH_CONTENT_VALUES;
}

static vh_status prepare(const vh_job *job, vh_plan *plan) {
    const stats_options *options = job->options;
    vh_table *table = job->context->table;
    vh_table_choose_columns(table, (options->image ? HAS_VALUES : 0) |
                                       (job->volumes > 1 ? HAS_VOLUMES : 0));
    for (size_t index = 0; index < options->percentiles.count; index++) {
        char name[VH_COLUMN_NAME_BYTES];
        name_percentile(options->percentiles.values[index], name);
        vh_table_add_column(table, (vh_column){.info.name = name,
                                               .offset = offsetof(vh_label_stats, percentiles) +
                                                         index * sizeof(double)});
    }
    if (!isnan(options->below))
        vh_table_add_column(table, (vh_column)COLUMN(fraction_below, 0, .name = "fraction_below"));
    if (measures_whole(job))
        return VH_OK;
    vh_label_names_assign(&table->label_names[0], job->given_image->label_names);
    return vh_require_stored_labels(job->context, "the label image", job->image);
}

/* The first percent is that of the median. */
static void describe_ranks(const vh_label_ranks *ranks, int64_t entry, vh_label_stats *row) {
    for (int index = 0; index <= VH_MAX_NUMBERS; index++) {
        double *figure = index == 0 ? &row->median : &row->percentiles[index - 1], ends[2];
        *figure = NAN;
        if (index < ranks->count && row->finite_voxels > 0)
            *figure =
                vh_interpolate_percentile(ends, vh_percentile_ends(ranks, entry, index, ends));
    }
}

static vh_label_stats describe(const vh_job *job, const vh_label_ranks *ranks, int64_t entry) {
    const vh_label_table *label_table = ranks->table;
    const vh_label_sums *sums = &label_table->label_sums[entry];
    const int32_t label = measures_whole(job) ? 0 : label_table->query.ids[entry];
    const vh_label_name *named = vh_label_names_find(job->context->table->label_names[0], label);
    vh_label_stats row = {.volume_index = job->volume,
                          .label = label,
                          .voxels = (int64_t)sums->count,
                          .volume_ml = vh_millilitres(job->image, (double)sums->count),
                          .centroid_ras = {NAN, NAN, NAN},
                          .finite_voxels = (int64_t)sums->values.count,
                          .mean = NAN,
                          .sd = NAN,
                          .min = NAN,
                          .max = NAN,
                          .fraction_below = NAN,
                          .name = named ? named->name : ""};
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
        if (ranks->below && !isnan(((const stats_options *)job->options)->below))
            row.fraction_below = (double)ranks->below[entry] / (double)row.finite_voxels;
    }
    describe_ranks(ranks, entry, &row);
    return row;
}

/* Returns the least key that is not below the bound, which is rounded as that of `threshold`. */
static int64_t limit_of(vh_type type, double below) {
    if (isnan(below))
        return INT32_MIN;
    const vh_selection rest =
        vh_selection_of(type, vh_round_interval(type, vh_interval_of(below, NAN)));
    return rest.least <= rest.greatest ? rest.least : INT32_MAX + INT64_C(1);
}

static vh_status find_labels(const vh_job *job, vh_volume *labels) {
    int32_t greatest;
    *labels = job->in;
    if (!measures_whole(job))
        return vh_job_require_labels(job, "the label image", labels, &greatest);
    const vh_mapping ones = {.kind = VH_MAP_CLIP, .lower = 1, .upper = 1, .for_nan = 1};
    VH_TRY(vh_scratch_volume(job->context, job->backend->memory, &job->in, VH_UINT8, labels));
    return job->backend->map(job->context, &job->in, &ones, NULL, labels);
}

static vh_status run(const vh_job *job) {
    const stats_options *options = job->options;
    vh_volume labels;
    vh_label_table found;
    double percents[1 + VH_MAX_NUMBERS] = {50};
    vh_label_ranks ranks = {.table = &found, .percents = percents};
    VH_TRY(find_labels(job, &labels));
    VH_TRY(vh_list_labels(job, &labels, &found));
    const vh_volume values = options->image ? vh_job_volume(job, options->image) : labels;
    VH_TRY(vh_sum_labels(job, options->image ? &values : NULL, &found));
    if (options->image) {
        memcpy(percents + 1, options->percentiles.values, sizeof options->percentiles.values);
        ranks.count = 1 + (int)options->percentiles.count;
        ranks.limit = limit_of(values.type, options->below);
        VH_TRY(vh_rank_labels(job, &ranks));
    }
    VH_TRY(vh_report_reserve_rows(job->context, found.query.count));
    vh_table *table = job->context->table;
    for (int64_t entry = 0; entry < found.query.count; entry++) {
        if (entry % ROWS_BETWEEN_REPORTS == 0)
            VH_TRY(vh_progress(job->context, (double)entry / (double)found.query.count));
        ((vh_label_stats *)table->rows)[table->row_count++] = describe(job, &ranks, entry);
    }
    return VH_OK;
}

static const vh_option option_list[] = {
    {{.name = "image",
      .kind = VH_OPTION_IMAGE,
      .role = VH_ROLE_VALUES,
      .placeholder = "IMAGE",
      .summary = "An image whose values are measured under each label"},
     .offset = offsetof(stats_options, image)},
    VH_NUMBERS_OPTION(stats_options, percentiles, "P,...",
                      "Also give these percentiles of the values, like 5,95", .max = 100),
    VH_NUMBER_OPTION(stats_options, below, "V",
                     "Also give the share of the values that are less than V", VH_ANY_NUMBER),
};

static const stats_options defaults = {.struct_size = sizeof defaults, .below = NAN};

const vh_step vh_step_stats = {
    .info = {.name = "stats",
             .kind = VH_STEP_TABLE,
             .summary = "Measure each label of the current mask or label image",
             .details = "It gives the table of `voxhalo stats`: each label's voxels, millilitres, "
                        "centroid and bounding box, and with --image the mean, standard deviation, "
                        "minimum, maximum and median under it. If --image is the current image "
                        "itself, and that is not marked as a mask or labels, one row describes all "
                        "of it. The current image stays as it is.",
             .example = "threshold --lower 300 label stats --image @input"},
    VH_STEP_OPTIONS(option_list),
    .defaults = &defaults,
    .table = &layout,
    .takes_mask = true,
    .check = check,
    .plan = plan,
    .prepare = prepare,
    .run = run,
};

vh_status vh_stats(vh_context *context, const vh_image *labels, const vh_stats_options *given,
                   vh_stats_table **out) {
    vh_stats_options options = VH_STATS_OPTIONS;
    VH_TRY(vh_merge_options(context, given, &options, sizeof options));
    if (!(labels || options.image) || !out)
        return vh_fail(context, VH_ERROR_ARGUMENT, "stats: the labels and `out` must not be NULL");
    const stats_options own = {sizeof own, options.image, options.percentiles, options.below,
                               labels ? BY_LABEL : AS_A_WHOLE};
    VH_TRY(vh_step_call(context, &vh_step_stats, labels ? labels : options.image, &own, NULL));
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
