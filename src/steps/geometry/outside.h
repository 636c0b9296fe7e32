/* `pad` and `resample` share the option --outside, the value of voxels beyond the input. */
#ifndef VH_STEPS_GEOMETRY_OUTSIDE_H
#define VH_STEPS_GEOMETRY_OUTSIDE_H

#include "engine/options.h"

/* clang-format off */
#define VH_OUTSIDE_OPTION(options, text) \
    {{.name = "outside", .kind = VH_OPTION_NUMBER, .placeholder = "V", .summary = (text), \
      VH_ANY_NUMBER}, .offset = offsetof(options, outside), .takes_nan = true}
/* clang-format on */

vh_status vh_check_outside(vh_context *context, double outside);

/* Gives the value that is meant by `given`, which may be VH_LEAST_VALUE. It looks at all volumes.
 */
vh_status vh_find_outside(const vh_job *job, double given, double *outside);

/* Converts a volume to a type that also holds `outside`, in scratch memory, unless it has it. */
vh_status vh_widen_for_outside(const vh_job *job, double outside, vh_type type, vh_volume *volume);

#endif
