#include "draws.h"
#include "neighbours.h"
#include "per_label.h"

typedef struct component {
    double voxels;
    bool fails, is_kept;
} component;

/* This counts the components that the definition keeps, over all labels. */
static double kept;

static void keep_mask(const volume *v) {
    const vh_keep_options *options = v->options;
    const int64_t last = number_components(v, v->values, neighbours_of(options->connectivity, -1));
    const faces meant = faces_of(v, options->not_touching);
    component *all = calloc(last + 1, sizeof *all);
    for (int64_t index = 0; index < v->count; index++) {
        all[(int64_t)v->values[index]].voxels++;
        all[(int64_t)v->values[index]].fails |= touches(v, &meant, index);
    }
    for (int64_t label = 1; label <= last; label++) {
        all[label].fails |= all[label].voxels < voxels_in(v, options->min_volume);
        kept += all[label].is_kept = !all[label].fails && !options->largest;
    }
    for (int rank = 0; rank < options->largest; rank++) {
        int64_t best = 0;
        for (int64_t label = 1; label <= last; label++)
            if (!all[label].fails && !all[label].is_kept &&
                (!best || all[label].voxels > all[best].voxels))
                best = label;
        kept += all[best].is_kept = best > 0;
    }
    for (int64_t index = 0; index < v->count; index++)
        v->values[index] = all[(int64_t)v->values[index]].is_kept;
    free(all);
}

static void check_keep(const volume *v) {
    kept = 0;
    if (((const vh_keep_options *)v->options)->per_label) {
        expect_per_label(v, keep_mask, NULL);
    } else {
        keep_mask(v);
        expect_mask(v, v->values);
    }
    EXPECT(*reported(v, "components", 1) == kept, v->each, 0);
}

/* Mostly small, as components are. */
static void draw_min_volume(step_case *each, const vh_option *option, void *field) {
    const double part = draw_below(each, 1001) / 1000.0;
    *(vh_amount *)field = draw_amount(each, part * part * part * part);
}

static const workload load = {
    .passes = 10,
    .large_cases = 1,
    PATTERNS(CRUMBS, PERCOLATION, CRUMBS, BLOBS, PERCOLATION, CHECKERBOARD)};

STEP_TEST(keep) = {
    .definition = check_keep,
    .load = &load,
    .modes = {{.options = "largest", .seed = 40},
              {.options = "min-volume", .seed = 41},
              {.options = "not-touching", .seed = 42},
              {.options = "largest not-touching", .seed = 43},
              {.options = "largest min-volume not-touching", .seed = 44},
              {.options = "largest per-label", .load = &label_maps},
              {.options = "min-volume not-touching per-label", .load = &label_maps},
              {.options = "largest not-touching per-label", .load = &label_maps}},
    .draws = {{"min-volume", draw_min_volume}},
};
