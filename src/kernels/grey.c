#include "kernels/grey.h"

#include "core/memory.h"
#include "util/integers.h"

/* Returns the number of passes, and writes them unless `passes` is NULL. */
static int write_passes(const vh_grey_ball *ball, vh_grey_pass *passes) {
    int64_t length = vh_chord_length(ball->chords[0]); /* of the window that is still to be taken */
    int64_t width = 1; /* of the window that every row joined so far has had */
    int count = 0;
    for (int next = 0; next < ball->count || length > 1; count++) {
        const int64_t wanted = next < ball->count ? vh_chord_length(ball->chords[next]) : 1;
        const int64_t growth = vh_min(length - wanted, (VH_MAX_GREY_TAPS - 1) * width);
        const int64_t start = (length - growth - 1) / 2 - (length - 1) / 2;
        length -= growth;
        vh_grey_pass pass = {.tap_count = growth ? 1 + (int)vh_divide_up(growth, width) : 0,
                             .first = next,
                             .margin = length / 2};
        for (int tap = 0; tap < pass.tap_count; tap++)
            pass.taps[tap] = (int32_t)(start + vh_min(tap * width, growth));
        while (next < ball->count && vh_chord_length(ball->chords[next]) == length)
            next++;
        pass.end = next;
        width = pass.end > pass.first ? 1 : width + growth;
        if (passes)
            passes[count] = pass;
    }
    return count;
}

vh_status vh_list_grey_passes(vh_context *context, const vh_grey_ball *ball, vh_grey_pass **passes,
                              int *count) {
    *count = write_passes(ball, NULL);
    VH_TRY(vh_scratch(context, VH_MEMORY_HOST, *count * sizeof **passes, passes));
    write_passes(ball, *passes);
    return VH_OK;
}
