/* Turns voxels into the marks that a picture shows in colour. Masks and labels are read by the same
 * rules as in steps, but on the host. */
#include "core/unrounded.h"
#include "view/scene.h"

enum { RUN_VOXELS = 512, RUNS_BETWEEN_REPORTS = 4096 };

/* NaN is unset, and a value that is nearly whole is that whole number. */
static double mask_value(double value) {
    if (isnan(value))
        return 0;
    return fabs(value - rint(value)) <= VH_WHOLE_TOLERANCE ? rint(value) : value;
}

/* A value that is set but is not a valid label is shown as label 1. */
static double shown_label(double value) {
    const double label = mask_value(value);
    return label >= 0 && label <= INT32_MAX && label == (int32_t)label ? label : 1;
}

static double agreement_of(double a, double b) {
    if (a == 0)
        return b == 0 ? 0 : VH_ONLY_B;
    if (b == 0)
        return VH_ONLY_A;
    return a == b ? VH_IN_BOTH : VH_RELABELLED;
}

static double difference_of(double a, double b) {
    if (a == b || (isnan(a) && isnan(b)))
        return 0;
    return isfinite(a - b) ? fabs(a - b) : INFINITY;
}

void vh_read_marks(const vh_scene *scene, int64_t offset, int count, double *marks) {
    const vh_volume subject = vh_image_volume(scene->subject, 0);
    vh_read_values(&subject, offset, count, marks);
    if (scene->marks == VH_MARKS_LABELS || scene->second_row) {
        for (int at = 0; at < count; at++)
            marks[at] = scene->second_row ? fabs(marks[at]) > 0 : shown_label(marks[at]);
        return;
    }
    double others[RUN_VOXELS];
    const vh_volume versus = vh_image_volume(scene->versus, 0);
    vh_read_values(&versus, offset, count, others);
    for (int at = 0; at < count; at++)
        marks[at] = scene->marks == VH_MARKS_DIFFERENCES
                        ? difference_of(marks[at], others[at])
                        : agreement_of(mask_value(marks[at]), mask_value(others[at]));
}

vh_status vh_visit_marks(vh_context *context, const vh_scene *scene, vh_marks_fn visit,
                         void *user) {
    const int64_t *size = scene->subject->size;
    const int64_t rows = size[1] * size[2];
    for (int64_t row = 0, runs = 0; row < rows; row++) {
        for (int64_t i = 0; i < size[0]; i += RUN_VOXELS) {
            if (runs++ % RUNS_BETWEEN_REPORTS == 0)
                VH_TRY(vh_progress(context, (double)row / (double)rows));
            const int count = (int)vh_min(RUN_VOXELS, size[0] - i);
            double marks[RUN_VOXELS];
            vh_read_marks(scene, row * size[0] + i, count, marks);
            visit(user, (int64_t[]){i, row % size[1], row / size[1]}, count, marks);
        }
    }
    return VH_OK;
}

static bool has_fractions(const vh_image *mask) {
    const vh_volume voxels = vh_image_volume(mask, 0);
    for (int64_t index = 0; mask->type == VH_FLOAT32 && index < vh_voxel_count(&voxels); index++) {
        const double value = mask_value(vh_value_at(&voxels, index));
        if (value != rint(value))
            return true;
    }
    return false;
}

vh_status vh_check_shown_mask(vh_context *context, const char *name, const vh_image *mask) {
    if (mask->type == VH_UINT8 || mask->type == VH_UINT16)
        return VH_OK;
    double least, greatest;
    VH_TRY(vh_image_range(context, mask, &least, &greatest, NULL));
    if (mask_value(least) < 0)
        return vh_fail(
            context, VH_ERROR_DATA,
            "%s: it has negative values, as a scan does; make a mask of it first, with `threshold`",
            name);
    const double top = mask_value(greatest);
    if (greatest > 0 && (top < 1 || (top == 1 && has_fractions(mask))))
        return vh_fail(context, VH_ERROR_DATA,
                       "%s: it has fractions up to %.7g, as probabilities do; make a mask of it "
                       "first, with `threshold --lower 0.5` or another bound",
                       name, greatest);
    return VH_OK;
}
