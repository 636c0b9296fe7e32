/* Makes voxhalo_simulated say, as it exits, how it used the stand-in for a GPU. */
#include "../unit/simulation/simulation.h"
#include "core/context.h"

#include <stdio.h>

/* The stand-in holds a test's one context to its limit. The command has many, so it gets none. */
vh_context *context = &(vh_context){0};

__attribute__((destructor)) static void tell_use(void) {
    fprintf(stderr, "simulated card: peak %zu, left %zu\n", card.peak, card.held + card.pinned);
}
