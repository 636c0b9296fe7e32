#include "cpu/kernels.h"

static vh_status median(vh_context *context, const vh_volume *in, const int64_t radius[3],
                        vh_border border, const vh_volume *out) {
    return (vh_type_size(in->type) == 4 ? VH_CPU(median32) : VH_CPU(median16))(context, in, radius,
                                                                               border, out);
}

const vh_backend *VH_JOIN(vh_backend_, VH_ISA)(void) {
    static const vh_backend table = {
        .memory = VH_MEMORY_HOST,
        .convolve = VH_CPU(convolve),
        .median = median,
        .extent = VH_CPU(extent),
        .histogram = VH_CPU(histogram),
        .sort = VH_CPU(sort),
        .select = VH_CPU(select),
        .set_bits = VH_CPU(set_bits),
        .expand = VH_CPU(expand),
        .connect = VH_CPU(connect),
        .spread = VH_CPU(spread),
        .number = VH_CPU(number),
    };
    return &table;
}
