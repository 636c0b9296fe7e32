#include "hashes.h"

int main(int count, char **words) {
    const bool records = count == 2 && strcmp(words[1], "--record") == 0;
    return records ? record_hashes() : check_hashes(VH_DEVICE_CPU);
}
