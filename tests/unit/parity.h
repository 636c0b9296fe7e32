/* Back ends against plain C, byte for byte. */
#ifndef VH_TESTS_PARITY_H
#define VH_TESTS_PARITY_H

#include "cases.h"

/* Runs the case on `context`, between buffers in that memory at odd addresses, and requires the
 * expected bytes and results, an unchanged input, and untouched bytes around both. */
void assert_parity(step_case *each, vh_memory memory);

/* The whole of a test program for one instruction set, with several thread counts. */
int run_cpu_parity(vh_simd simd);

/* 0 if there is a GPU, else the exit status of a skipped program. CUDA does not survive a fork, so
 * this also makes Check run in one process. */
int require_gpu(void);

#endif
