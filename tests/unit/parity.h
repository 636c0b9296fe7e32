/* Back ends against plain C, byte for byte. */
#ifndef VH_TESTS_PARITY_H
#define VH_TESTS_PARITY_H

#include "measure_cases.h"

/* The whole of a test program for the GPU, or for one instruction set with several thread counts.
 * Every case runs between buffers at odd addresses, and must give the expected bytes and results or
 * the same refusal, with unchanged inputs and untouched bytes around them all. */
int run_cuda_parity(void);
int run_cpu_parity(vh_simd simd);

/* What a back end found must be, bit for bit, what the case holds. */
void assert_same_results(const step_case *each, const vh_report *report);
void assert_same_table(const measure_case *each, const vh_stats_table *table);
void assert_same_comparison(const measure_case *each, const vh_comparison *found);

/* 0 if there is a GPU, else the exit status of a skipped program. CUDA does not survive a fork, so
 * this also makes Check run in one process. */
int require_gpu(void);

#endif
