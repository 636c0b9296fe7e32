/* The CPU and CUDA share this arithmetic for the primitives of bias_field.h. Nothing is fused, so
 * plain C needs no call to libm. */
#ifndef VH_KERNELS_BIAS_ARITHMETIC_H
#define VH_KERNELS_BIAS_ARITHMETIC_H

#include "kernels/bias_field.h"

#include <math.h>

enum {
    VH_BIAS_LEVEL_SHIFT = 15,
    VH_BIAS_WHOLE = 1 << VH_BIAS_FRACTION_BITS,
    VH_BIAS_LAST_POSITION = (VH_BIAS_BINS - 1) * VH_BIAS_WHOLE - 1,
    VH_BIAS_LONGEST_MOVE = 1 << 15 /* so that its square fits 32 bits */
};

/* NaN becomes `least`. */
VH_INLINE float vh_bias_clamp(float value, float least, float greatest) {
    const float raised = value > least ? value : least;
    return raised < greatest ? raised : greatest;
}

/* A level is a float's exponent and first 8 bits, so a histogram of levels is equally fine at any
 * scale. Whatever is not positive and finite has the level 0. */
VH_INLINE uint16_t vh_bias_level(float value, float scale) {
    const float scaled = value * scale;
    uint32_t bits;
    memcpy(&bits, &scaled, sizeof bits);
    return (uint16_t)(bits < VH_INFINITY_BITS ? bits >> VH_BIAS_LEVEL_SHIFT : 0);
}

/* Returns the logarithm of a scaled value as a place among the bins. That of m near 1 is
 * 2 atanh((m - 1) / (m + 1)). */
VH_INLINE float vh_bias_sample(float scaled) {
    int32_t bits;
    memcpy(&bits, &scaled, sizeof bits);
    const int32_t root_half = 0x3f3504f3, twos = (bits - root_half) >> 23;
    const float near_1 = vh_key_float(bits - twos * (1 << 23));
    const float ratio = (near_1 - 1) / (near_1 + 1), square = ratio * ratio;
    const float series = 2 + square * (2.0F / 3 + square * (2.0F / 5 + square * (2.0F / 7)));
    const float logarithm = (float)twos * 0.69314718F + ratio * series;
    return logarithm * VH_BIAS_BINS_PER_UNIT + (VH_BIAS_BINS - VH_BIAS_MARGIN);
}

/* Returns the factor for a logarithm in bins. It is held between 2^-30 and 2^30. */
VH_INLINE float vh_bias_factor(float bins) {
    const float twos = vh_bias_clamp(bins * (1.44269504F / VH_BIAS_BINS_PER_UNIT), -30, 30);
    const int32_t exponent = (int32_t)(twos + 127.5F);
    const float x = (twos - (float)(exponent - 127)) * 0.69314718F;
    const float tail = 1.0F / 24 + x * (1.0F / 120 + x * (1.0F / 720));
    const float series = 1 + x * (1 + x * (0.5F + x * (1.0F / 6 + x * tail)));
    return series * vh_key_float(exponent << 23);
}

VH_INLINE bool vh_bias_is_masked(const vh_bits *mask, int64_t x, int64_t row) {
    return mask->words[row * mask->row_words + (x >> 6)] >> (x & 63) & 1;
}

/* Returns the row of the input that a row of the shrunk copy comes from. */
VH_INLINE int64_t vh_bias_source_row(const vh_bias_shrinking *work, int64_t row) {
    const int64_t z = vh_quotient(row, work->out.ny), y = row - z * work->out.ny;
    return (work->first[2] + z * work->factors[2]) * work->in.ny + work->first[1] +
           y * work->factors[1];
}

VH_INLINE float vh_bias_sample_at(const vh_bias_shrinking *work, int64_t x, int64_t row) {
    if (!vh_bias_is_masked(&work->mask, x, row))
        return vh_key_float(VH_NAN_BITS);
    return vh_bias_sample((float)(vh_value_at(&work->in, row * work->in.nx + x) * work->scale));
}

VH_INLINE float vh_spline_blend(const vh_spline_taps *taps, const float *from, int64_t stride) {
    return taps->weights[0] * from[0] + taps->weights[1] * from[stride] +
           taps->weights[2] * from[2 * stride] + taps->weights[3] * from[3 * stride];
}

VH_INLINE int64_t vh_spline_line_count(const vh_spline *spline) {
    return (int64_t)spline->axes[1].controls * spline->axes[2].controls;
}

/* Evaluates a row of control points along x. */
VH_INLINE float vh_spline_on_line(const vh_spline *spline, int64_t x, int64_t line) {
    const vh_spline_taps *taps = &spline->axes[0].taps[x];
    return vh_spline_blend(taps, spline->controls + line * spline->axes[0].controls + taps->first,
                           1);
}

/* Evaluates the lines along z, for one control point along y. */
VH_INLINE float vh_spline_on_plane(const vh_spline *spline, const vh_spline_taps *along_z,
                                   int64_t x, int control_y) {
    const int64_t nx = spline->axes[0].points, stride = nx * spline->axes[1].controls;
    return vh_spline_blend(along_z, spline->lines + along_z->first * stride + control_y * nx + x,
                           stride);
}

/* A control point reaches the points from the first of these to before the second. */
VH_INLINE int64_t vh_spline_reach_begin(const vh_spline_axis *axis, int control) {
    return axis->span_starts[control > 3 ? control - 3 : 0];
}

VH_INLINE int64_t vh_spline_reach_end(const vh_spline_axis *axis, int control) {
    return axis->span_starts[control + 4 < axis->controls ? control + 1 : axis->controls - 3];
}

VH_INLINE float vh_spline_weight(const vh_spline_axis *axis, int64_t point, int control) {
    return axis->taps[point].weights[control - axis->taps[point].first];
}

/* Sums the values of the points that a control point reaches. */
VH_INLINE float vh_spline_sum(const vh_spline_axis *axis, int control, const float *values,
                              int64_t stride) {
    const int64_t end = vh_spline_reach_end(axis, control);
    float sum = 0;
    for (int64_t point = vh_spline_reach_begin(axis, control); point < end; point++)
        sum += vh_spline_weight(axis, point, control) * values[point * stride];
    return sum;
}

/* Takes the last sum, along x, and stores the control point's coverage or moves it. One that the
 * mask hardly reaches stays, since its sums may have underflowed. */
VH_INLINE void vh_bias_update_control(const vh_bias_fit *fit, int control_x, int64_t line) {
    const vh_spline_axis *axis = &fit->sum_axes[0];
    const float sum = vh_spline_sum(axis, control_x, fit->spline.lines + line * axis->points, 1);
    const int64_t control = line * axis->controls + control_x;
    if (fit->starts_level)
        fit->coverage[control] = sum;
    else if (fit->coverage[control] > 1e-20F)
        fit->spline.controls[control] += sum / fit->coverage[control];
}

VH_INLINE int32_t vh_bias_position(float sample, float field) {
    const float place = (sample - field) * VH_BIAS_WHOLE + 0.5F;
    const int32_t position = (int32_t)vh_bias_clamp(place, 0, VH_BIAS_LAST_POSITION);
    return sample > 0 ? position : -1;
}

VH_INLINE int32_t vh_bias_move(int32_t from, int32_t to) {
    const int32_t move = to - from > VH_BIAS_LONGEST_MOVE ? VH_BIAS_LONGEST_MOVE : to - from;
    return move < -VH_BIAS_LONGEST_MOVE ? -VH_BIAS_LONGEST_MOVE : move;
}

/* Returns the lower of the two bins that share a position. */
VH_INLINE int32_t vh_bias_bin(int32_t position) {
    return position >> VH_BIAS_FRACTION_BITS;
}

/* Returns the upper bin's share of VH_BIAS_WHOLE. */
VH_INLINE int32_t vh_bias_share(int32_t position) {
    return position & (VH_BIAS_WHOLE - 1);
}

/* `below` and `above` are the residuals of the position's two bins. */
VH_INLINE float vh_bias_residual(int32_t position, float below, float above) {
    const float part = (float)vh_bias_share(position) * (1.0F / VH_BIAS_WHOLE);
    const float residual = below + (above - below) * part;
    return position >= 0 ? residual : 0;
}

/* The next two compute `count` neighbouring bins, so that the CPU can make vectors of them. Their
 * input has the filter's radius of zeros at each end. This one undoes the field's blur. */
VH_INLINE void vh_bias_sharpen(const vh_bias_filters *filters, const float *counts, int count,
                               float *sharp) {
    for (int bin = 0; bin < count; bin++)
        sharp[bin] = filters->wiener[0] * counts[bin];
    for (int tap = 1; tap <= VH_BIAS_WIENER_RADIUS; tap++)
        for (int bin = 0; bin < count; bin++)
            sharp[bin] += filters->wiener[tap] * (counts[bin - tap] + counts[bin + tap]);
    for (int bin = 0; bin < count; bin++)
        sharp[bin] = sharp[bin] > 0 ? sharp[bin] : 0;
}

/* This finds how far a bin lies above the mean of the sharp values that could blur into it. */
VH_INLINE void vh_bias_expect(const vh_bias_filters *filters, const float *sharp, int count,
                              float *totals, float *residuals) {
    for (int bin = 0; bin < count; bin++) {
        totals[bin] = filters->blur[0] * sharp[bin];
        residuals[bin] = 0;
    }
    for (int tap = 1; tap <= VH_BIAS_BLUR_RADIUS; tap++) {
        const float weight = filters->blur[tap], moment = weight * (float)tap;
        for (int bin = 0; bin < count; bin++) {
            totals[bin] += weight * (sharp[bin - tap] + sharp[bin + tap]);
            residuals[bin] += moment * (sharp[bin - tap] - sharp[bin + tap]);
        }
    }
    for (int bin = 0; bin < count; bin++)
        residuals[bin] = totals[bin] > 0 ? residuals[bin] / totals[bin] : 0;
}

VH_INLINE float vh_bias_quotient(float value, float field) {
    const float quotient = value / field;
    return isnan(quotient) ? vh_key_float(VH_NAN_BITS) : quotient;
}

/* Returns a float's bits, or 0 if `keep` is. GCC makes no vectors of a choice here. */
VH_INLINE int32_t vh_bias_bits(float value, int32_t keep) {
    int32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits & keep;
}

/* `in_mask` is 0 or 1. The mask's greatest value counts as 2^24, so the field may be as low as
 * 1/64. */
VH_INLINE void vh_bias_totals_add(vh_bias_totals *totals, int32_t in_mask, float value,
                                  double scale, float field) {
    const float scaled = (float)(vh_key_float(vh_bias_bits(value, -in_mask)) * (scale * 0x1p24));
    const float before = scaled + 0.5F, after = scaled / field + 0.5F;
    totals->before += (uint32_t)(int32_t)before;
    totals->after += (uint32_t)(int32_t)(after < 0x1p30F ? after : 0x1p30F);
    const int32_t high = vh_bias_bits(field, -in_mask), low = high | (INT32_MAX & (in_mask - 1));
    totals->least = low < totals->least ? low : totals->least;
    totals->greatest = high > totals->greatest ? high : totals->greatest;
}

VH_INLINE vh_bias_totals vh_bias_totals_join(vh_bias_totals a, vh_bias_totals b) {
    const vh_bias_totals both = {a.before + b.before, a.after + b.after,
                                 a.least < b.least ? a.least : b.least,
                                 a.greatest > b.greatest ? a.greatest : b.greatest};
    return both;
}

#endif
