#include "gpu_slabs/primitives.h"

#define ENTRY(name) .name = vh_slabs_##name,

const vh_backend *vh_backend_slabs(void) {
    static const vh_backend table = {.memory = VH_MEMORY_HOST, VH_PRIMITIVES(ENTRY)};
    return &table;
}
