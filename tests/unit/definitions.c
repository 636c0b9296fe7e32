#include "definitions.h"

#include <float.h>

double *read_volume(const vh_image *image, int64_t number) {
    const int64_t count = vh_voxels_per_volume(image), first = number % image->size[3] * count;
    double *values = calloc(count, sizeof *values);
    for (int64_t index = 0; index < count; index++)
        values[index] = voxel_at(image, first + index);
    return values;
}

bool is_set(const volume *v, const vh_image *mask, int64_t index) {
    return !mask || voxel_at(mask, (mask->size[3] > 1 ? v->number * v->count : 0) + index) != 0;
}

double *finite_values(const volume *v, const vh_image *mask, int64_t *count) {
    double *values = malloc(v->count * sizeof *values);
    ck_assert(values != NULL);
    *count = 0;
    for (int64_t index = 0; index < v->count; index++)
        if (isfinite(v->values[index]) && is_set(v, mask, index))
            values[(*count)++] = v->values[index];
    return values;
}

bool is_refused(const volume *v, bool unfit) {
    ck_assert_msg(!unfit || !v->result, "%s should have been refused", v->each->name);
    *v->unfit |= unfit;
    return !v->result;
}

static void expect_resized_voxels(const volume *v, vh_type type, const int64_t size[3],
                                  const double *wanted) {
    for (int axis = 0; axis < 3; axis++)
        EXPECT(v->each->expected->size[axis] == size[axis], v->each, axis);
    ck_assert_msg(v->each->expected->type == type, "%s gives %s, not %s", v->each->name,
                  vh_type_name(v->each->expected->type), vh_type_name(type));
    const int64_t count = vh_voxels_per_volume(v->each->expected);
    for (int64_t index = 0; index < count; index++)
        if (!is_same(v->result[index], wanted[index]))
            ck_abort_msg("%s: voxel %ld is %.17g, not %.17g", v->each->name, (long)index,
                         v->result[index], wanted[index]);
}

void expect_voxels(const volume *v, vh_type type, const double *wanted) {
    expect_resized_voxels(v, type, v->size, wanted);
}

static double value_at(const volume *v, const int64_t at[3], double outside) {
    const int64_t index = index_of(v->size, at);
    return index < 0 ? outside : v->values[index];
}

static void expect_moved_grid(const volume *v, const extent *box) {
    const vh_image *input = v->each->input, *result = v->each->expected;
    EXPECT(result->geometry.placed == input->geometry.placed, v->each, 0);
    for (int axis = 0; axis < 3; axis++) {
        EXPECT(result->geometry.spacing[axis] == v->spacing[axis], v->each, axis);
        for (int row = 0; row < 3; row++)
            EXPECT(result->geometry.affine[row][axis] == input->geometry.affine[row][axis], v->each,
                   axis);
    }
    int64_t first[3];
    map_position(result, (int64_t[]){0, 0, 0}, input, first);
    for (int axis = 0; axis < 3; axis++)
        EXPECT(first[axis] == (input->geometry.placed ? box->first[axis] : 0), v->each, axis);
}

void expect_extent(const volume *v, vh_type type, const extent *box, double outside) {
    expect_moved_grid(v, box);
    const int64_t count = box->size[0] * box->size[1] * box->size[2];
    double *wanted = calloc(count, sizeof *wanted);
    for (int64_t index = 0; index < count; index++) {
        int64_t at[3];
        position_of(box->size, index, at);
        for (int axis = 0; axis < 3; axis++)
            at[axis] += box->first[axis];
        wanted[index] = value_at(v, at, outside);
    }
    expect_resized_voxels(v, type, box->size, wanted);
    free(wanted);
}

void expect_by_position(const volume *v, vh_type type, const int64_t size[3], double outside) {
    const int64_t count = size[0] * size[1] * size[2];
    double *wanted = calloc(count, sizeof *wanted);
    for (int64_t index = 0; index < count; index++) {
        int64_t at[3], in_input[3];
        position_of(size, index, at);
        map_position(v->each->expected, at, v->each->input, in_input);
        wanted[index] = value_at(v, in_input, outside);
    }
    expect_resized_voxels(v, type, size, wanted);
    free(wanted);
}

void expect_int32_labels(const volume *v, const double *wanted) {
    expect_voxels(v, VH_INT32, wanted);
    double voxels = 0;
    for (int64_t index = 0; index < v->count; index++)
        voxels += wanted[index] != 0;
    EXPECT(*reported(v, "voxels", 1) == voxels, v->each, 0);
    EXPECT(v->each->expected->content == VH_CONTENT_LABELS, v->each, 0);
}

void expect_mask(const volume *v, const double *wanted) {
    double *mask = calloc(v->count, sizeof *mask), voxels = 0;
    for (int64_t index = 0; index < v->count; index++)
        voxels += mask[index] = wanted[index] != 0;
    expect_voxels(v, VH_UINT8, mask);
    free(mask);
    EXPECT(v->each->expected->content == VH_CONTENT_MASK, v->each, 0);
    EXPECT(*reported(v, "voxels", 1) == voxels, v->each, 0);
}

const double *reported(const volume *v, const char *name, size_t count) {
    const kept_result *result = v->each->results, *end = result + v->each->result_count;
    while (result < end && strcmp(result->name, name) != 0)
        result++;
    ck_assert_msg(result < end && result->per_volume == count &&
                      result->count == count * v->size[3],
                  "%s does not report %zu of %s for each volume", v->each->name, count, name);
    return result->values + v->number * count;
}

bool is_same(double a, double b) {
    return a == b || (isnan(a) && isnan(b));
}

double as_bound(const volume *v, double bound) {
    const bool in_range = fabs(bound) > FLT_TRUE_MIN / 2.0 && fabs(bound) <= FLT_MAX;
    return v->type == VH_FLOAT32 && in_range ? (float)bound : bound;
}

bool is_between(double value, double lower, double upper) {
    return !isnan(value) && !(value < lower) && !(value > upper);
}

bool is_label(double value) {
    return value >= 0 && value <= INT32_MAX && value == floor(value);
}

double next_label(const double *values, int64_t count, double label) {
    double next = INFINITY;
    for (int64_t index = 0; index < count; index++)
        next = values[index] > label && values[index] < next ? values[index] : next;
    return next;
}

int compare_doubles(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

int flat_axis(const int64_t size[3]) {
    int axis = 2;
    while (axis >= 0 && size[axis] > 1)
        axis--;
    return axis;
}

double voxels_in(const volume *v, vh_amount amount) {
    const double voxel_ml = v->spacing[0] * v->spacing[1] * v->spacing[2] / 1000;
    const double voxels = amount.value / (amount.unit == VH_AMOUNT_ML ? voxel_ml : 1);
    return fabs(voxels - rint(voxels)) <= 2e-7 * voxels ? rint(voxels) : voxels;
}

int64_t margin_in_voxels(const volume *v, const vh_length margin[3], int axis) {
    const double voxel = margin[axis].unit == VH_LENGTH_MM ? v->spacing[axis] : 1;
    int64_t voxels = 0;
    while (v->size[axis] > 1 && (double)voxels * voxel * (1 + 1e-6) < margin[axis].value)
        voxels++;
    return voxels;
}

bool is_whole(double value) {
    return value == floor(value);
}

vh_type smallest_type(vh_type first, double least, double greatest) {
    vh_type type = first;
    while (type < VH_FLOAT32 && !(least >= type_least(type) && greatest <= type_greatest(type)))
        type++;
    return type;
}

double as_float(double value) {
    if (fabs(value) >= 0x1.ffffffp127)
        return copysign(INFINITY, value);
    return fabs(value) > type_greatest(VH_FLOAT32) ? copysign(type_greatest(VH_FLOAT32), value)
                                                   : (float)value;
}

bool make_mask(double *values, int64_t count, bool may_hold_labels) {
    bool near_labels = true;
    double least = INFINITY, greatest = 0;
    for (int64_t index = 0; index < count; index++) {
        values[index] = isnan(values[index]) ? 0 : values[index];
        near_labels &=
            fabs(values[index] - rint(values[index])) <= 0.01 && is_label(rint(values[index]) + 0);
        greatest = fmax(greatest, values[index]);
    }
    near_labels &= greatest > 0.5;
    greatest = near_labels ? rint(greatest) : greatest;
    for (int64_t index = 0; index < count; index++) {
        const double value = near_labels ? rint(values[index]) : values[index];
        least = value != 0 ? fmin(least, value) : least;
        values[index] = value != 0;
    }
    const bool are_fractions = least < 1 && greatest <= 1.01;
    return least > 0 && !are_fractions && (may_hold_labels || least >= greatest);
}

vh_type type_that_also_holds(vh_type type, double value) {
    return is_whole(value) ? smallest_type(type, fmin(type_least(type), value),
                                           fmax(type_greatest(type), value))
                           : VH_FLOAT32;
}

/* One value from 1 up is taken for a mask that fills its grid. */
double default_outside(const vh_image *image) {
    if (image->content != VH_CONTENT_VALUES)
        return 0;
    double least = NAN, greatest = NAN;
    for (int64_t index = 0; index < vh_image_voxel_count(image); index++) {
        const double value = voxel_at(image, index);
        least = isfinite(value) ? fmin(least, value) : least;
        greatest = isfinite(value) ? fmax(greatest, value) : greatest;
    }
    return least == greatest && least >= 1 ? 0 : least;
}

bool would_lose_digits(const volume *v, vh_type type) {
    for (int64_t index = 0; type != v->type && type == VH_FLOAT32 && index < v->count; index++)
        if (fabs(v->values[index]) > 0x1p24)
            return true;
    return false;
}

/* Puts copies on the input's grid in place of the masks and labels that have another extent. */
static void place_arguments(const step_case *each, vh_any_options *options, vh_image **copies) {
    for (size_t index = 0; index < each->step->option_count; index++) {
        const vh_option *option = &each->step->options[index];
        const vh_image **image = vh_option_image(option, options);
        if (image && *image && is_shifted(each, option))
            *image = copies[index] = copy_by_position(*image, each->input);
    }
}

void assert_meets_definition(const step_case *each) {
    vh_any_options options = each->options;
    vh_image *copies[VH_MAX_OPTIONS] = {0};
    place_arguments(each, &options, copies);
    bool unfit = false;
    volume v = {.each = each,
                .options = &options,
                .type = each->input->type,
                .size = each->input->size,
                .spacing = each->input->geometry.spacing,
                .count = vh_voxels_per_volume(each->input),
                .unfit = &unfit};
    for (; v.number < v.size[3] && (each->expected || each->test->may_refuse); v.number++) {
        v.values = read_volume(each->input, v.number);
        v.result = each->expected ? read_volume(each->expected, v.number) : NULL;
        each->test->definition(&v);
        free(v.values);
        free(v.result);
    }
    for (size_t index = 0; index < VH_MAX_OPTIONS; index++)
        vh_image_free(copies[index]);
    ck_assert_msg(each->expected || unfit, "%s is refused without cause: %s", each->name,
                  each->refusal);
}
