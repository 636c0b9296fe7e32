/* Chains as they would be typed. */
#ifndef VH_TESTS_TYPED_CHAIN_H
#define VH_TESTS_TYPED_CHAIN_H

#include "harness.h"

/* Adds the words between the spaces, which must be whole steps. */
void append_typed(vh_chain *chain, const char *steps);

#endif
