#include "parity.h"

int main(void) {
    return run_cpu_parity(VH_SIMD_SCALAR);
}
