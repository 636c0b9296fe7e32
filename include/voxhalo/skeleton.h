/* This step finds the centre lines of a mask. docs/steps.md defines the result. It follows the
 * rules of the steps in steps.h. */
#ifndef VOXHALO_SKELETON_H
#define VOXHALO_SKELETON_H

#include "voxhalo/image.h"

VH_BEGIN_C

/* vh_skeleton thins a mask to lines that are one voxel thick, and keeps its components, tunnels and
 * cavities. A grid without a reliable spacing is VH_ERROR_DATA. Results: "voxels", "length_mm",
 * "ends" and "branches". */
VH_API vh_status vh_skeleton(vh_context *context, const vh_image *image, vh_image **out);

VH_END_C
#endif
