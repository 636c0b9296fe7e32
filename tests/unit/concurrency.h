/* Several contexts at work at once, each with threads of its own, on shared images and chains. */
#ifndef VH_TESTS_CONCURRENCY_H
#define VH_TESTS_CONCURRENCY_H

#include "harness.h"

/* A whole test program. Each context must give what one thread alone gives on the CPU; under
 * ThreadSanitizer it also shows that nothing races. */
int run_contexts_at_once(vh_device where);

#endif
