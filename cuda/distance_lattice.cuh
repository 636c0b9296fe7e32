/* The distance transform in integers, for the spacings of kernels/lattice.h. */
#pragma once

#include "kernels/lattice.h"
#include "launch.cuh"

namespace vh {

/* Returns whether the grid has a lattice, and columns that fit in shared memory. */
bool fits_lattice_tiles(const vh_distance_params &params, vh_lattice *lattice);
vh_status distance_on_lattice(vh_context *context, const vh_distance_params &params,
                              const vh_lattice &lattice, void *out);

} // namespace vh
