/* Turns voxels into the marks that a picture shows in colour. Masks and labels are read by the same
 * rules as in steps, but on the host. */
#include "core/unrounded.h"
#include "view/scene.h"

enum { RUN_VOXELS = 512, RUNS_BETWEEN_REPORTS = 4096, WIDEST_VOXEL = 4 };

/* NaN is unset, and a value that is nearly whole is that whole number. */
static double mask_value(double value) {
    if (value == 0 || isnan(value))
        return 0;
    return fabs(value - rint(value)) <= VH_WHOLE_TOLERANCE ? rint(value) : value;
}

/* A value that is set but is not a valid label is shown as label 1. */
static double shown_label(double value) {
    const double label = mask_value(value);
    return label >= 0 && label <= INT32_MAX && label == (int32_t)label ? label : 1;
}

static double agreement_of(double a, double b, bool as_masks) {
    if (a == 0)
        return b == 0 ? 0 : VH_ONLY_B;
    if (b == 0)
        return VH_ONLY_A;
    return a == b || as_masks ? VH_IN_BOTH : VH_RELABELLED;
}

static double difference_of(double a, double b) {
    if (a == b || (isnan(a) && isnan(b)))
        return 0;
    return isfinite(a - b) ? fabs(a - b) : INFINITY;
}

static double mark_of(const vh_scene *scene, double value, double other) {
    if (scene->second_row)
        return fabs(value) > 0;
    if (scene->marks == VH_MARKS_LABELS)
        return shown_label(value);
    if (scene->marks == VH_MARKS_DIFFERENCES)
        return difference_of(value, other);
    return agreement_of(mask_value(value), mask_value(other), scene->as_masks);
}

static bool compares(const vh_scene *scene) {
    return scene->marks == VH_MARKS_AGREEMENT || scene->marks == VH_MARKS_DIFFERENCES;
}

double vh_mark_at(const vh_scene *scene, int64_t offset) {
    const double value = vh_voxel_at(scene->subject, offset);
    const double other = compares(scene) ? vh_voxel_at(scene->versus, offset) : 0;
    return value == 0 && other == 0 ? 0 : mark_of(scene, value, other);
}

/* Neighbours in a mask are mostly equal, so a mark is worked out only where the values change. */
static void read_marks(const vh_scene *scene, int64_t offset, int count, double *marks) {
    const vh_volume subject = vh_image_volume(scene->subject, 0);
    vh_read_values(&subject, offset, count, marks);
    double others[RUN_VOXELS];
    const bool has_others = compares(scene);
    if (has_others) {
        const vh_volume versus = vh_image_volume(scene->versus, 0);
        vh_read_values(&versus, offset, count, others);
    }
    double value = 0, other = 0, mark = 0;
    for (int at = 0; at < count; at++) {
        if (marks[at] != value || (has_others && others[at] != other)) {
            value = marks[at];
            other = has_others ? others[at] : 0;
            mark = mark_of(scene, value, other);
        }
        marks[at] = mark;
    }
}

static bool is_zero(const vh_image *image, int64_t offset, int count) {
    static const char zeros[RUN_VOXELS * WIDEST_VOXEL];
    const size_t size = vh_type_size(image->type);
    return memcmp((const char *)image->data + offset * size, zeros, count * size) == 0;
}

vh_status vh_visit_marks(vh_context *context, const vh_scene *scene, vh_visitor visitor) {
    const int64_t *size = scene->subject->size;
    const int64_t rows = size[1] * size[2];
    for (int64_t row = 0, runs = 0; row < rows; row++) {
        for (int64_t i = 0; i < size[0]; i += RUN_VOXELS) {
            if (runs++ % RUNS_BETWEEN_REPORTS == 0)
                VH_TRY(vh_progress(context, (double)row / (double)rows));
            const int count = (int)vh_min(RUN_VOXELS, size[0] - i);
            const int64_t start[3] = {i, row % size[1], row / size[1]}, offset = row * size[0] + i;
            if ((visitor.skips && visitor.skips(visitor.user, start)) ||
                (is_zero(scene->subject, offset, count) &&
                 (!compares(scene) || is_zero(scene->versus, offset, count))))
                continue;
            double marks[RUN_VOXELS];
            read_marks(scene, offset, count, marks);
            visitor.visit(visitor.user, start, count, marks);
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
