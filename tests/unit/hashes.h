/* Results against the hashes in hashes.txt, which every compiler, processor and GPU must give. */
#ifndef VH_TESTS_HASHES_H
#define VH_TESTS_HASHES_H

#include "harness.h"

/* These are whole test programs, to be run from the repository's root. On the CPU, every
 * instruction set is checked. */
int check_hashes(vh_device where);
/* Writes the list anew, from plain C. */
int record_hashes(void);

#endif
