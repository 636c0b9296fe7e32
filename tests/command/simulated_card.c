/* Makes voxhalo_simulated say, as it exits, how it used the stand-in for a GPU. With WRONG_VOXEL
 * set to a voxel's number, the masks that are copied from that GPU are wrong there. */
#include "../unit/simulation/simulation.h"
#include "core/context.h"

#include <stdio.h>
#include <stdlib.h>

/* The stand-in holds a test's one context to its limit. The command has many, so it gets none. */
vh_context *context = &(vh_context){0};

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker's names */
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
/* NOLINTEND(bugprone-reserved-identifier) */

__attribute__((destructor)) static void tell_use(void) {
    fprintf(stderr, "simulated card: peak %zu, left %zu\n", card.peak, card.held + card.pinned);
}
