/* Chooses the values that are shown as black and white, from a sample of the voxels. */
#include "core/memory.h"
#include "view/scene.h"

#include <stdlib.h>

enum { MAX_SAMPLES = 1 << 16, FEW_VALUES = 16 };

/* Fractions of the sample: how much is clipped at each end, how common the least value must be to
 * count as padding, and how common any other value must be to count as background. */
static const double clipped_fraction = 0.003, padding_fraction = 0.005, background_fraction = 0.2;

/* In Hounsfield units. A filter raises padding a little, and blurs it into the air's values. */
enum { BRIGHTEST_PADDING = -1400, DARKEST_AIR = -1100 };

/* The whole range is not used if it is this many times wider than the percentile range. */
enum { WIDEST_RANGE = 16 };

typedef struct estimate {
    vh_grey_window window;
    double background; /* or NaN */
} estimate;

static int sample_count(const vh_frame *frame) {
    return (int)vh_min(MAX_SAMPLES, frame->size[0] * frame->size[1] * frame->size[2]);
}

/* Stratified sampling with jitter, so that the samples do not all fall into a few columns. */
static int64_t sample_offset(const vh_frame *frame, int sample) {
    const int64_t *size = frame->size;
    const int64_t voxels = size[0] * size[1] * size[2];
    const int64_t stratum = voxels / sample_count(frame), rest = voxels % sample_count(frame);
    const uint64_t jitter = (uint64_t)sample * UINT64_C(0x9e3779b97f4a7c15) >> 24;
    const int64_t index =
        sample * stratum + sample * rest / sample_count(frame) + (int64_t)(jitter % stratum);
    return vh_frame_offset(
        frame, (int64_t[]){index % size[0], index / size[0] % size[1], index / size[0] / size[1]});
}

static int ascending(const void *a, const void *b) {
    const double first = *(const double *)a, second = *(const double *)b;
    return (first > second) - (first < second);
}

static vh_status find_whole_range(vh_context *context, const vh_image *image,
                                  vh_grey_window *range) {
    VH_TRY(vh_image_range(context, image, &range->lower, &range->upper, NULL));
    if (range->lower < range->upper)
        return VH_OK;
    const double constant = isfinite(range->lower) ? range->lower : 0;
    *range = constant == 0 ? (vh_grey_window){0, 1}
                           : (vh_grey_window){fmin(constant, 0), fmax(constant, 0)};
    return VH_OK;
}

/* Rounds outwards to about three digits, which are easy to read and to type. */
static vh_grey_window rounded(vh_grey_window window, vh_type type) {
    const double digits = 2 - floor(log10(window.upper - window.lower));
    const double up = type == VH_FLOAT32 && digits > 0 ? pow(10, digits) : 1;
    const double down = digits < 0 ? pow(10, -digits) : 1;
    return (vh_grey_window){floor(window.lower * up / down) * down / up + 0,
                            ceil(window.upper * up / down) * down / up + 0};
}

/* Removes padding and background from sorted samples. Returns the number of distinct values. */
static int drop_background(double *samples, int *count, double *background) {
    int kept = 0, distinct = 0, longest = 0;
    for (int start = 0, end = 0; start < *count; start = end, distinct++) {
        const double value = samples[start];
        while (end < *count && samples[end] == value)
            end++;
        if (end - start <= *count * (start == 0 ? padding_fraction : background_fraction)) {
            for (int at = start; at < end; at++)
                samples[kept++] = value;
        } else if (end - start > longest) {
            longest = end - start;
            *background = value;
        }
    }
    *count = kept;
    return distinct;
}

/* The range of sorted samples, without those that are clipped at each end. */
static vh_grey_window percentile_range(const double *samples, int count) {
    const int clipped = (int)(count * clipped_fraction);
    return count > 0 ? (vh_grey_window){samples[clipped], samples[count - 1 - clipped]}
                     : (vh_grey_window){0, 0};
}

static vh_status estimate_window(vh_context *context, const vh_frame *frame, const vh_image *image,
                                 double *samples, estimate *out) {
    const vh_volume voxels = vh_image_volume(image, 0);
    int count = 0;
    for (int sample = 0; sample < sample_count(frame); sample++) {
        samples[count] = vh_value_at(&voxels, sample_offset(frame, sample));
        count += isfinite(samples[count]) != 0;
    }
    qsort(samples, count, sizeof *samples, ascending);
    const vh_grey_window middle = percentile_range(samples, count);
    const bool is_padded = count > 0 && samples[0] <= BRIGHTEST_PADDING &&
                           samples[0] == samples[(int)(count * padding_fraction)];
    estimate found = {.background = NAN};
    if (drop_background(samples, &count, &found.background) > FEW_VALUES)
        found.window = percentile_range(samples, count);
    if (found.window.lower == found.window.upper) {
        VH_TRY(find_whole_range(context, image, &found.window));
        const double width = middle.upper - middle.lower;
        if (width > 0 && found.window.upper - found.window.lower > WIDEST_RANGE * width)
            found.window = middle;
    }
    if (is_padded && found.window.upper > DARKEST_AIR)
        found.window.lower = fmax(found.window.lower, DARKEST_AIR);
    /* The dimmest tissue or label should not vanish into a background of 0. */
    if (found.background == 0 && found.window.lower > 0 &&
        found.window.lower < found.window.upper / 2)
        found.window.lower = 0;
    found.window = rounded(found.window, image->type);
    *out = found;
    return VH_OK;
}

/* True for a filtered or masked image, and false for distances or rescaled values. */
static bool keeps_the_units(const vh_scene *scene, const estimate *result) {
    const double near = (result->window.upper - result->window.lower) / 8;
    const vh_volume image = vh_image_volume(scene->image, 0),
                    subject = vh_image_volume(scene->subject, 0);
    int balance = 0;
    for (int sample = 0; sample < sample_count(&scene->frame); sample++) {
        const int64_t offset = sample_offset(&scene->frame, sample);
        const double value = vh_value_at(&subject, offset);
        if (isfinite(value) && value != result->background)
            balance += fabs(value - vh_value_at(&image, offset)) <= near ? 1 : -1;
    }
    return balance > 0;
}

static bool overlap_well(vh_grey_window a, vh_grey_window b) {
    return fmin(a.upper, b.upper) - fmax(a.lower, b.lower) >
           (fmax(a.upper, b.upper) - fmin(a.lower, b.lower)) / 3;
}

vh_status vh_choose_windows(vh_context *context, const vh_scene *scene, vh_grey_window windows[2]) {
    double *samples;
    VH_TRY(vh_scratch(context, VH_MEMORY_HOST, MAX_SAMPLES * sizeof *samples, &samples));
    const bool given = !isnan(windows[0].lower);
    estimate result;
    if (!given && scene->image) {
        VH_TRY(estimate_window(context, &scene->frame, scene->image, samples, &result));
        windows[0] = result.window;
    }
    if (!scene->second_row)
        return VH_OK;
    VH_TRY(estimate_window(context, &scene->frame, scene->subject, samples, &result));
    const bool shares =
        keeps_the_units(scene, &result) && (given || overlap_well(windows[0], result.window));
    windows[1] = shares ? windows[0] : result.window;
    return VH_OK;
}
