#include "concurrency.h"

int main(void) {
    return run_contexts_at_once(VH_DEVICE_CPU);
}
