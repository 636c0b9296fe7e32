/* `choose` and `require` both put limits on the share of a mask's voxels that pass a test. */
#ifndef VH_STEPS_COMMON_SHARES_H
#define VH_STEPS_COMMON_SHARES_H

#include "engine/interval.h"
#include "engine/options.h"

/* clang-format off */
#define VH_SHARE_OPTIONS(options) \
    {{.name = "min-share", .kind = VH_OPTION_NUMBER, .placeholder = "S", \
      .summary = "The least share, from 0 to 1", .max = 1}, \
     .offset = offsetof(options, min_share)}, \
    {{.name = "max-share", .kind = VH_OPTION_NUMBER, .placeholder = "S", \
      .summary = "The greatest share, from 0 to 1", .max = 1}, \
     .offset = offsetof(options, max_share)}
/* clang-format on */

static inline vh_status vh_check_shares(vh_context *context, double least, double greatest) {
    if (least > greatest)
        return vh_fail(context, VH_ERROR_ARGUMENT, "--min-share %.10g is above --max-share %.10g",
                       least, greatest);
    return VH_OK;
}

/* With neither limit, any share above 0 passes. */
static inline vh_interval vh_passing_shares(double least, double greatest) {
    return isnan(least) && isnan(greatest) ? vh_interval_above(0) : vh_interval_of(least, greatest);
}

#endif
