#include "cpu/kernels.h"

#define ENTRY(name) .name = VH_CPU(name),

const vh_backend *VH_JOIN(vh_backend_, VH_ISA)(void) {
    static const vh_backend table = {.memory = VH_MEMORY_HOST,
                                     VH_PRIMITIVES(ENTRY) ENTRY(resample_blurred)};
    return &table;
}
