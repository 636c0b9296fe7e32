#include "concurrency.h"
#include "parity.h"

int main(void) {
    const int skipped = require_gpu();
    return skipped ? skipped : run_contexts_at_once(VH_DEVICE_CUDA);
}
