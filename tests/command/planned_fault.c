/* Arms voxhalo_faulty with VOXHALO_FAULT="KIND AT LASTS SIGNAL", and has it say what came of that.
 */
#include "../unit/faults/injector.h"

#include <stdio.h>
#include <stdlib.h>

static void arm(void) {
    static char buffer[BUFSIZ]; /* stdio would never free its own */
    setvbuf(stdout, buffer, _IOFBF, sizeof buffer);
    char *rest = getenv("VOXHALO_FAULT");
    if (!rest)
        return;
    long fields[4];
    for (int index = 0; index < 4; index++)
        fields[index] = strtol(rest, &rest, 10);
    arm_fault((fault){(fault_kind)fields[0], fields[1], fields[2], (int)fields[3]});
}

/* Not sooner, as CUDA's runtime registers its kernels before main, and checks no allocation. */
/* NOLINTBEGIN(*-reserved-identifier) */
int __real_main(int count, char **words);

int __wrap_main(int count, char **words) {
    arm();
    return __real_main(count, words);
}
/* NOLINTEND(*-reserved-identifier) */

__attribute__((destructor)) static void tell(void) {
    const char *call = disarm_fault();
    fprintf(stderr, "fault: %s, blocks held: %ld\n", call ? call : "none", blocks_held());
}
