#include "steps/common/padding.h"

#include "engine/job.h"

enum { BRIGHTEST_PADDING = -1500, LEAST_GAP = 400 };

/* A blur may raise the padding slightly, and creates values between it and air. */
enum { BLUR_MARGIN = 100, AIR = -1000, BRIGHTEST_AIR = -650 };

/* Finds the least finite value in the volume's corners. Each read may be a transfer from the GPU,
 * so the search stops early at a corner that equals `wanted`, which is then the result. */
static vh_status search_corners(const vh_job *job, double wanted, double *found) {
    const vh_volume *in = &job->in;
    *found = INFINITY;
    for (int corner = 0; corner < 8 && *found != wanted; corner++) {
        const int64_t voxel[3] = {corner & 1 ? in->nx - 1 : 0, corner & 2 ? in->ny - 1 : 0,
                                  corner & 4 ? in->nz - 1 : 0};
        double value;
        VH_TRY(vh_job_value(job, job->image, voxel, &value));
        if (value == wanted || (isfinite(value) && value < *found))
            *found = value;
    }
    return VH_OK;
}

static bool is_declared(const vh_job *job, double value) {
    return value != 0 && value == job->image->geometry.declared_padding;
}

static vh_status drop_from_integers(const vh_job *job, vh_unpadded *voxels) {
    vh_histogram *histogram = &voxels->histogram;
    const double least = histogram->levels[0];
    if (histogram->bin_count < 3)
        return VH_OK;
    double corner = NAN;
    if (least <= BRIGHTEST_PADDING && histogram->levels[1] - least >= LEAST_GAP)
        VH_TRY(search_corners(job, least, &corner));
    if (corner == least || is_declared(job, least)) {
        voxels->padding = least;
        histogram->bin_count--;
        histogram->levels++;
        histogram->counts++;
    }
    return VH_OK;
}

static vh_status drop_from_floats(const vh_job *job, vh_unpadded *voxels) {
    const double least = vh_key_float(voxels->range.least);
    double corner = NAN;
    if (least <= BRIGHTEST_PADDING)
        VH_TRY(search_corners(job, least, &corner));
    if (corner != least && !is_declared(job, least))
        return VH_OK;
    vh_value_range rest;
    VH_TRY(vh_job_bits(job, &voxels->storage));
    const vh_selection brighter = {voxels->range.least + 1, VH_INFINITY_BITS, false};
    VH_TRY(
        job->backend->select(job->context, &job->in, brighter, voxels->within, &voxels->storage));
    VH_TRY(job->backend->value_range(job->context, &job->in, &voxels->storage, &rest));
    const double next = vh_key_float(rest.least);
    if (rest.finite_count && (next - least >= LEAST_GAP || is_declared(job, least)) &&
        vh_key_float(rest.greatest) > next) {
        voxels->padding = least;
        voxels->within = &voxels->storage;
        voxels->range = rest;
    }
    return VH_OK;
}

static vh_status measure_values(const vh_job *job, const vh_bits *within, vh_unpadded *voxels) {
    voxels->within = within;
    return job->in.type == VH_FLOAT32
               ? vh_job_finite_range(job, within, "threshold", &voxels->range)
               : vh_job_histogram(job, within, &voxels->histogram);
}

vh_status vh_job_unpadded(const vh_job *job, const vh_bits *within, vh_unpadded *voxels) {
    *voxels = (vh_unpadded){.padding = NAN};
    VH_TRY(measure_values(job, within, voxels));
    return job->in.type == VH_FLOAT32 ? drop_from_floats(job, voxels)
                                      : drop_from_integers(job, voxels);
}

/* Counts the voxels with above < v <= upper. */
static vh_status count_band(const vh_job *job, const vh_bits *within, double above, double upper,
                            int64_t *count) {
    return vh_job_count(job, (vh_interval){vh_interval_above(above).lower, upper}, within, count);
}

vh_status vh_job_drop_blurred_padding(const vh_job *job, const vh_bits *within, double threshold,
                                      vh_unpadded *voxels, bool *dropped) {
    *dropped = false;
    const bool had_padding = !isnan(voxels->padding);
    if (threshold >= (had_padding ? VH_DARKEST_AIR : AIR))
        return VH_OK;
    double corner;
    VH_TRY(search_corners(job, NAN, &corner));
    if (corner > BRIGHTEST_PADDING + BLUR_MARGIN)
        return VH_OK;
    int64_t foot, slope, air;
    VH_TRY(count_band(job, within, corner, fmax(corner, BRIGHTEST_PADDING) + BLUR_MARGIN, &foot));
    VH_TRY(count_band(job, within, BRIGHTEST_PADDING + BLUR_MARGIN, VH_DARKEST_AIR, &slope));
    VH_TRY(count_band(job, within, VH_DARKEST_AIR, BRIGHTEST_AIR, &air));
    /* Without a peak of air or lung, the image may not be a CT. */
    *dropped = air > 2 * slope && (had_padding || foot > 0);
    if (!*dropped)
        return VH_OK;
    voxels->padding = corner;
    VH_TRY(vh_job_select(job, vh_interval_above(VH_DARKEST_AIR), within, &voxels->storage));
    return measure_values(job, &voxels->storage, voxels);
}

void vh_job_report_padding(const vh_job *job, double padding) {
    const vh_report *report = &job->context->report;
    bool reported = false;
    for (size_t index = 0; index < report->result_count; index++)
        reported |= strcmp(report->results[index].name, "padding") == 0;
    if (!reported && isnan(padding))
        return;
    for (int64_t earlier = 0; !reported && earlier < job->volume; earlier++)
        vh_report_add(job->context, "padding", NAN);
    vh_report_add(job->context, "padding", padding);
}
