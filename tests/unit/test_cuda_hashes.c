#include "hashes.h"
#include "parity.h"

int main(void) {
    const int skipped = require_gpu();
    return skipped ? skipped : check_hashes(VH_DEVICE_CUDA);
}
