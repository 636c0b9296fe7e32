#pragma once

#include "launch.cuh"

namespace vh {

/* Computes an inclusive prefix sum in place. Sums saturate at UINT32_MAX. */
vh_status accumulate(vh_context *context, uint32_t *numbers, int64_t count, uint32_t *total);

} // namespace vh
