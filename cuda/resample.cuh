/* The resampling kernels share these ways to read and combine an output's taps. */
#pragma once

#include "launch.cuh"

namespace vh {

/* A column is the taps along x and y of the outputs that share x and y. */
template <int TAPS> struct Column {
    unsigned x[TAPS], row[TAPS]; /* in voxels from the start of a plane */
    float along_x[TAPS], along_y[TAPS];

    Column() = default;
    __device__ __forceinline__ Column(const vh_taps &x_taps, const vh_taps &y_taps, unsigned nx) {
#pragma unroll
        for (int tap = 0; tap < TAPS; tap++) {
            x[tap] = x_taps.index[tap];
            row[tap] = y_taps.index[tap] * nx;
            along_x[tap] = x_taps.weight[tap];
            along_y[tap] = y_taps.weight[tap];
        }
    }

    template <typename T> __device__ __forceinline__ T at(const T *plane, int i, int j) const {
        return __ldg(plane + (row[j] + x[i]));
    }
};

/* Each method reads a Plane from one slice of the input, and combines those of an output's taps
 * along z into an Out. */
template <typename T, int COUNT, vh_encoding ENCODING = VH_ENCODING_PLAIN> struct Blend {
    static constexpr int TAPS = COUNT;
    static constexpr vh_interpolation KIND =
        COUNT == 2 ? VH_INTERPOLATION_LINEAR : VH_INTERPOLATION_CUBIC;
    using In = T;
    using Plane = float;
    using Out = float;

    static __device__ __forceinline__ Plane read(const Column<TAPS> &column, const T *plane) {
        float sum = 0;
#pragma unroll
        for (int j = 0; j < TAPS; j++) {
            float row = 0;
#pragma unroll
            for (int i = 0; i < TAPS; i++)
                row = vh_add_tap(i, column.along_x[i],
                                 VH_AS_FLOAT(ENCODING, column.at(plane, i, j)), row);
            sum = vh_add_tap(j, column.along_y[j], row, sum);
        }
        return sum;
    }

    static __device__ __forceinline__ Out combine(const Column<TAPS> &, const Plane (&planes)[TAPS],
                                                  const float *along_z) {
        float sum = 0;
#pragma unroll
        for (int k = 0; k < TAPS; k++)
            sum = vh_add_tap(k, along_z[k], planes[k], sum);
        return VH_IS_FLOAT(T) || ENCODING != VH_ENCODING_PLAIN ? vh_canonical(sum) : sum;
    }
};

template <typename T> struct Nearest {
    static constexpr int TAPS = 1;
    static constexpr vh_interpolation KIND = VH_INTERPOLATION_NEAREST;
    using In = T;
    using Plane = int32_t;
    using Out = T;

    static __device__ __forceinline__ Plane read(const Column<1> &column, const T *plane) {
        return VH_KEY(T, column.at(plane, 0, 0));
    }

    static __device__ __forceinline__ Out combine(const Column<1> &, const Plane (&planes)[1],
                                                  const float *) {
        return VH_FROM_KEY(T, planes[0]);
    }
};

template <typename T> struct Labels {
    static constexpr int TAPS = 2;
    static constexpr vh_interpolation KIND = VH_INTERPOLATION_LABELS;
    using In = T;
    using Plane = int4;
    using Out = T;

    static __device__ __forceinline__ Plane read(const Column<2> &column, const T *plane) {
        const auto key = [&](int i, int j) {
            return VH_SCORE_KEY(T, VH_ENCODING_PLAIN, column.at(plane, i, j));
        };
        return {key(0, 0), key(1, 0), key(0, 1), key(1, 1)};
    }

    static __device__ __forceinline__ Out combine(const Column<2> &column, const Plane (&planes)[2],
                                                  const float *along_z) {
        const int4 a = planes[0], b = planes[1];
        const vh_cell cell = {{a.x, a.y, a.z, a.w, b.x, b.y, b.z, b.w},
                              {column.along_x[1], column.along_y[1], along_z[1]}};
        int32_t differences = 0;
#pragma unroll
        for (const int32_t corner : cell.corner)
            differences |= corner ^ a.x;
        const int32_t label = differences ? vh_heaviest_label(&cell) : a.x;
        return VH_FROM_KEY(T, label);
    }
};

/* Calls launch_with(Method{}) for the method of an interpolation on plain voxels. */
template <typename Launch>
vh_status for_method(vh_interpolation interpolation, vh_type type, Launch launch_with) {
    if (interpolation == VH_INTERPOLATION_CUBIC)
        return launch_with(Blend<float, 4>{});
    VH_FOR_TYPE(type, T, {
        return interpolation == VH_INTERPOLATION_LINEAR    ? launch_with(Blend<T, 2>{})
               : interpolation == VH_INTERPOLATION_NEAREST ? launch_with(Nearest<T>{})
                                                           : launch_with(Labels<T>{});
    });
}

/* Offsets within a slice have 32 bits. A larger slice counts as a lack of memory, and so is done in
 * slabs. */
inline vh_status check_slices(vh_context *context, const vh_volume &in, const vh_volume &out) {
    return check_grid(context, {vh_max(in.nx * in.ny, out.nx * out.ny), 1});
}

/* This is a column of a separable resampling. */
template <typename Method> struct SeparableColumn : Column<Method::TAPS> {
    bool is_inside;

    SeparableColumn() = default;
    __device__ __forceinline__ SeparableColumn(const vh_separable &how, unsigned x, unsigned y)
        : Column<Method::TAPS>(vh_axis_taps(Method::KIND, &how.axes[0], x),
                               vh_axis_taps(Method::KIND, &how.axes[1], y), how.axes[0].n),
          is_inside(vh_axis_is_inside(&how.axes[0], x) && vh_axis_is_inside(&how.axes[1], y)) {}
};

/* Otherwise the compiler adds the slice's offset again for each tap, in 64 bits. */
template <typename T> __device__ __forceinline__ const T *hide_sum(const T *pointer) {
    asm("" : "+l"(pointer));
    return pointer;
}

} // namespace vh
