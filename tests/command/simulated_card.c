/* Makes voxhalo_simulated say, as it exits, how it used the stand-in for a GPU. With WRONG_VOXEL
 * set to a voxel's number, the masks that are copied from that GPU are wrong there. With
 * WRONG_TABLE set, so is the first label in its `stats` tables. */
#include "../unit/simulation/simulation.h"
#include "core/context.h"
#include "core/table.h"
#include "voxhalo/measure.h"

#include <stdio.h>
#include <stdlib.h>

/* The stand-in holds a test's one context to its limit. The command has many, so it gets none. */
vh_context *context = &(vh_context){0};

/* NOLINTBEGIN(*-reserved-identifier): the linker's names */
__typeof__(vh_image_copy) __real_vh_image_copy;

vh_status __wrap_vh_image_copy(vh_context *in, const vh_image *image, vh_memory memory,
                               vh_image **out) {
    VH_TRY(__real_vh_image_copy(in, image, memory, out));
    const char *wrong = getenv("WRONG_VOXEL");
    if (wrong && vh_image_memory(image) == VH_MEMORY_CUDA &&
        vh_image_content(image) == VH_CONTENT_MASK)
        ((uint8_t *)vh_image_data(*out))[strtol(wrong, NULL, 10)] ^= 1;
    return VH_OK;
}

__typeof__(vh_context_report) __real_vh_context_report;

const vh_report *__wrap_vh_context_report(const vh_context *of) {
    const vh_report *report = __real_vh_context_report(of);
    if (getenv("WRONG_TABLE") && report->device == VH_DEVICE_CUDA && report->table)
        ((vh_label_stats *)report->table->rows)->label = 99;
    return report;
}
/* NOLINTEND(*-reserved-identifier) */

__attribute__((destructor)) static void tell_use(void) {
    fprintf(stderr, "simulated card: peak %zu, left %zu\n", card.peak, card.held + card.pinned);
}
