/* Results against the hashes in hashes.txt, which every compiler, processor and GPU must give. */
#ifndef VH_TESTS_HASHES_H
#define VH_TESTS_HASHES_H

#include "parity.h"

/* `found` is the CRC of the mode's cases for which is_hashed holds. */
void assert_mode_hash(const step_mode *mode, uint32_t found);
void assert_measure_hash(int mode, uint32_t found);

/* Adds the tests of all other lines. `on_back_ends` has a bit for each back_end that is to run. */
void add_other_hash_tests(TCase *tests, unsigned on_back_ends);

#endif
