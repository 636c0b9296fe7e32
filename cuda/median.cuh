// The two ways to find medians.
#pragma once

#include "launch.cuh"

namespace vh {

// For windows that have a network, on a volume that can_walk admits.
vh_status median_by_network(vh_context *context, const vh_volume &in, const int64_t radius[3],
                            vh_border border, void *out);

} // namespace vh
