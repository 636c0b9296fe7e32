/* This is the median for one width of key. */
#include "cpu/median_brick.h"
#include "cpu/median_narrow.h"
#include "cpu/median_wide.h"

vh_status MEDIAN(vh_context *context, const vh_volume *in, const int64_t radius[3],
                 vh_border border, const vh_volume *out) {
    const median_job job = {in, out, radius, border};
    const vh_network network = vh_choose_network(radius);
    return network.n > 0 ? narrow_median(context, &job, network) : wide_median(context, &job);
}
