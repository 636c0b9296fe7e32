#include "parity.h"

int main(void) {
    return run_cuda_parity();
}
