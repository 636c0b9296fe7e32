/* The median is compiled once for each width of voxel, from median_template.h. */
#include "cpu/kernels.h"

vh_status VH_CPU(median)(vh_context *context, const vh_volume *in, const int64_t radius[3],
                         vh_border border, const vh_volume *out) {
    if (vh_type_size(in->type) == 1)
        return VH_CPU(median8)(context, in, radius, border, out);
    if (vh_type_size(in->type) == 2)
        return VH_CPU(median16)(context, in, radius, border, out);
    return VH_CPU(median32)(context, in, radius, border, out);
}
