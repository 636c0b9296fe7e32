#include "steps/geometry/interpolate.h"

#include "core/memory.h"
#include "steps/common/kernel.h"

#include <stdlib.h>

/* Cutting the prefilter off here changes a result by under 1e-4 of the range, even for noise. It is
 * also the longest radius that `convolve` does in one pass. */
enum { SPLINE_RADIUS = 8 };

/* Blurring only the voxels that are read pays off if that is at most a third of each slice. The
 * other two limits keep its tiles small. */
enum { SPARSE_GAIN = 3, MOST_SPARSE_STEP = 32, MOST_SPARSE_RADIUS = 64 };

/* The cubic B-spline's coefficients are the voxels convolved with the powers of this pole. */
static const double spline_pole = -0.2679491924311227; /* the square root of 3, less 2 */

/* The last tap also takes the sum of those beyond it, which halves the error. */
static double spline_weight(int64_t offset, double pole) {
    double weight = llabs(offset) == SPLINE_RADIUS ? 1 / (1 - pole) : 1;
    for (int64_t power = llabs(offset); power > 0; power--)
        weight *= pole;
    return weight;
}

/* These two are scikit-image's choices for `resize`. */
static double antialias_sigma(const vh_resampling *how, int axis) {
    const double factor = fmin(how->sampling.shrinking[axis], (double)how->sampling.in[axis]);
    return how->antialias ? fmax(0, (factor - 1) / 2) : 0;
}

static int64_t antialias_radius(const vh_resampling *how, int axis) {
    return (int64_t)(4 * antialias_sigma(how, axis) + 0.5);
}

static bool blurs(const vh_resampling *how) {
    return antialias_radius(how, 0) || antialias_radius(how, 1) || antialias_radius(how, 2);
}

static vh_status filter(const vh_job *job, const vh_kernel kernels[3], vh_border border,
                        vh_volume *volume) {
    const vh_volume before = *volume;
    VH_TRY(vh_scratch_volume(job->context, job->backend->memory, &before, VH_FLOAT32, volume));
    return job->backend->convolve(job->context, &before, kernels, border, volume);
}

typedef struct blur {
    vh_kernel kernels[3];
    vh_border border;
} blur;

static vh_status make_blur(const vh_job *job, const vh_resampling *how, blur *made) {
    made->border = job->gaussian ? job->gaussian->border : VH_BORDER_MIRROR;
    if (job->gaussian)
        return vh_gaussian_kernels(job->context, job->gaussian, job->image, made->kernels);
    for (int axis = 0; axis < 3; axis++)
        VH_TRY(vh_make_kernel(job->context, vh_gaussian_weight, antialias_sigma(how, axis),
                              antialias_radius(how, axis), how->sampling.in[axis], made->border,
                              &made->kernels[axis]));
    return VH_OK;
}

bool vh_reads_few_voxels(const vh_resampling *how) {
    const vh_sampling *sampling = &how->sampling;
    if (how->interpolation != VH_INTERPOLATION_LINEAR || !sampling->is_separable)
        return false;
    double share = fmax(1, (double)sampling->out[sampling->follows[2]] / (double)sampling->in[2]);
    for (int axis = 0; axis < 2; axis++) {
        const double step = fabs(sampling->rows[axis][sampling->follows[axis]]);
        if (step < 2 || step > MOST_SPARSE_STEP)
            return false;
        share *= 2 / step;
    }
    return SPARSE_GAIN * share <= 1 && !vh_sampling_reaches_outside(sampling);
}

static bool blurs_sparsely(const vh_job *job, const vh_resampling *how, const blur *first) {
    const vh_kernel *kernels = first->kernels;
    return job->backend->resample_blurred && vh_reads_few_voxels(how) &&
           vh_max(kernels[0].radius, vh_max(kernels[1].radius, kernels[2].radius)) <=
               MOST_SPARSE_RADIUS;
}

static vh_status find_coefficients(const vh_job *job, const vh_sampling *sampling,
                                   vh_volume *volume) {
    vh_kernel kernels[3];
    for (int axis = 0; axis < 3; axis++) {
        const bool copies = sampling->is_separable && vh_sampling_axis(sampling, axis).copies;
        VH_TRY(vh_make_kernel(job->context, spline_weight, spline_pole, copies ? 0 : SPLINE_RADIUS,
                              sampling->in[axis], VH_BORDER_REFLECT, &kernels[axis]));
    }
    return filter(job, kernels, VH_BORDER_REFLECT, volume);
}

/* The primitives keep the order of the input's axes, so another order takes a pass of its own.
 * `sparse` is NULL, or a blur that is still to be done. */
static vh_status separable(const vh_job *job, const vh_resampling *how, const vh_stack *in,
                           const blur *sparse, bool takes_argmax, const vh_volume *out) {
    const vh_backend *backend = job->backend;
    const int *follows = how->sampling.follows;
    const int64_t *size = how->sampling.out;
    vh_separable maps = {.interpolation = how->interpolation, .outside = how->outside};
    vh_index_map order = VH_IDENTITY_MAP;
    for (int axis = 0; axis < 3; axis++) {
        maps.axes[axis] = vh_sampling_axis(&how->sampling, axis);
        order.from[follows[axis]] = axis;
    }
    const bool permutes = follows[0] != 0 || follows[1] != 1;
    vh_volume made = {out->data, out->type, size[follows[0]], size[follows[1]], size[follows[2]]};
    if (permutes)
        VH_TRY(vh_scratch(job->context, backend->memory, vh_volume_bytes(&made), &made.data));
    if (sparse)
        VH_TRY(backend->resample_blurred(job->context, &in->first, sparse->kernels, sparse->border,
                                         maps.axes, &made));
    else
        VH_TRY((takes_argmax ? backend->resample_argmax : backend->resample)(job->context, in,
                                                                             &maps, &made));
    return permutes ? backend->reindex(job->context, &made, &order, 0, out) : VH_OK;
}

static vh_status interpolate(const vh_job *job, const vh_resampling *how, vh_volume in,
                             const vh_volume *out) {
    if (job->gaussian || blurs(how)) {
        blur first;
        VH_TRY(make_blur(job, how, &first));
        if (blurs_sparsely(job, how, &first))
            return separable(job, how, (vh_stack[]){vh_stack_of(&in)}, &first, false, out);
        VH_TRY(filter(job, first.kernels, first.border, &in));
    }
    if (how->interpolation == VH_INTERPOLATION_CUBIC)
        VH_TRY(find_coefficients(job, &how->sampling, &in));
    if (how->sampling.is_separable)
        return separable(job, how, (vh_stack[]){vh_stack_of(&in)}, NULL, false, out);
    vh_affine affine = {.interpolation = how->interpolation, .outside = how->outside};
    vh_sampling_matrix(&how->sampling, affine.matrix);
    return job->backend->resample_affine(job->context, &in, &affine, out);
}

vh_status vh_interpolate(const vh_job *job, const vh_resampling *how) {
    return interpolate(job, how, job->in, &job->out);
}

/* Linear interpolation onto the same grid turns 16-bit floats into float32, and changes nothing. */
static vh_status decode(const vh_job *job, vh_volume *volume) {
    const vh_stack encoded = {*volume, 1, job->image->encoding};
    vh_lattice_change same = {.matrix = {{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}}};
    memcpy(same.size, job->image->size, sizeof same.size);
    const vh_resampling how = {.sampling = vh_sampling_of(job->image, &same),
                               .interpolation = VH_INTERPOLATION_LINEAR};
    VH_TRY(
        vh_scratch_volume(job->context, job->backend->memory, &encoded.first, VH_FLOAT32, volume));
    return separable(job, &how, &encoded, NULL, false, volume);
}

static bool has_fused_kernel(const vh_resampling *how) {
    return how->interpolation == VH_INTERPOLATION_LINEAR && how->sampling.is_separable &&
           !blurs(how);
}

/* It holds one resampled volume at a time, and the best score so far. */
static vh_status argmax_by_volume(const vh_job *job, const vh_resampling *how) {
    vh_context *context = job->context;
    const bool is_encoded = job->image->encoding != VH_ENCODING_PLAIN;
    const vh_type type = VH_BLENDS(how->interpolation) || is_encoded ? VH_FLOAT32 : job->in.type;
    vh_volume scores, keys;
    VH_TRY(vh_scratch_volume(context, job->backend->memory, &job->out, type, &scores));
    VH_TRY(vh_scratch_volume(context, job->backend->memory, &job->out, VH_INT32, &keys));
    const vh_stack stack = vh_stack_of(&scores);
    const vh_block *mark = context->scratch;
    for (int32_t volume = 0; volume < job->image->size[3]; volume++) {
        VH_TRY(vh_progress(context, volume / (double)job->image->size[3]));
        vh_volume in = vh_image_volume(job->image, volume);
        if (is_encoded)
            VH_TRY(decode(job, &in));
        VH_TRY(interpolate(job, how, in, &scores));
        VH_TRY(job->backend->argmax(context, &stack, (vh_running_argmax){volume, keys.data},
                                    &job->out));
        vh_scratch_release(context, mark);
    }
    return VH_OK;
}

vh_status vh_interpolate_argmax(const vh_job *job, const vh_resampling *how) {
    if (!has_fused_kernel(how))
        return argmax_by_volume(job, how);
    return separable(job, how, (vh_stack[]){vh_image_stack(job->image)}, NULL, true, &job->out);
}

double vh_interpolation_ns(const vh_resampling *how, bool takes_argmax) {
    static const double separable_ns[] = {0, 0.3, 0.6, 0.9, 0.9}, affine_ns[] = {0, 2, 6, 30, 7};
    const vh_sampling *sampling = &how->sampling;
    double in = 1, out = 1, filter_ns = how->interpolation == VH_INTERPOLATION_CUBIC ? 2 : 0;
    for (int axis = 0; axis < 3; axis++) {
        in *= (double)sampling->in[axis];
        out *= (double)sampling->out[axis];
        filter_ns += 0.2 * (double)antialias_radius(how, axis);
    }
    if (vh_reads_few_voxels(how))
        filter_ns = fmin(filter_ns, VH_SPARSE_BLUR_NS);
    if (takes_argmax && has_fused_kernel(how))
        return 0.3 * in + 0.2 * out;
    const double each = (sampling->is_separable ? separable_ns : affine_ns)[how->interpolation];
    return (0.1 + filter_ns) * in + (each + (takes_argmax ? 1 : 0)) * out;
}
