#include "median.cuh"

vh_status vh::median(vh_context *context, const vh_volume *in, const int64_t radius[3],
                     vh_border border, const vh_volume *out) {
    const int3 width = make_int3(2 * radius[0] + 1, 2 * radius[1] + 1, 2 * radius[2] + 1);
    MedianMethod method = median_by_network(*in, width);
    if (!method)
        method = median_by_planes(width);
    return (method ? method : median_by_bisection)(context, *in, width, border, out->data);
}
