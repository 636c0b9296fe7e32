/* voxhalo filters and segments CT and MRI images, with the same bits on the CPU and on a GPU.
 *
 * These rules hold for the whole API:
 * - A call that can fail returns a vh_status, and leaves its error message in the context. No call
 *   prints, exits or aborts. A call returns only when its work is complete.
 * - For a parameter `vh_image **out`, set `*out` to NULL to receive a new image, or to an image of
 *   the right type and size to have it overwritten. After a failure, a NULL stays NULL.
 * - Initialise each options struct with its VH_..._OPTIONS macro. The struct begins with its own
 *   size and only gains fields at the end, so a new option does not require you to recompile.
 * - Structs that the library returns by pointer may also gain fields, so do not copy them.
 * - Enumerations may gain values. Every ..._free function accepts NULL.
 * - A program that follows these headers keeps working in later releases, unless a change benefits
 *   users, as a corrected result does. CHANGELOG.md then says how to upgrade. */
#ifndef VOXHALO_VOXHALO_H
#define VOXHALO_VOXHALO_H

#include "voxhalo/approval.h"
#include "voxhalo/bias.h"
#include "voxhalo/chain.h"
#include "voxhalo/context.h"
#include "voxhalo/files.h"
#include "voxhalo/filters.h"
#include "voxhalo/forecast.h"
#include "voxhalo/formats.h"
#include "voxhalo/grids.h"
#include "voxhalo/image.h"
#include "voxhalo/label_names.h"
#include "voxhalo/labels.h"
#include "voxhalo/masks.h"
#include "voxhalo/measure.h"
#include "voxhalo/mesh.h"
#include "voxhalo/resample.h"
#include "voxhalo/skeleton.h"
#include "voxhalo/step_info.h"
#include "voxhalo/steps.h"
#include "voxhalo/table.h"
#include "voxhalo/values.h"
#include "voxhalo/view.h"
#include "voxhalo/watershed.h"

#endif
