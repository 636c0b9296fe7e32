/* Back ends against plain C, byte for byte. */
#ifndef VH_TESTS_PARITY_H
#define VH_TESTS_PARITY_H

#include "measure_cases.h"

/* The first three have the values of vh_simd. IN_SLABS is CUDA, in as little GPU memory as the call
 * will take. */
typedef enum back_end { ON_SCALAR, ON_AVX2, ON_AVX512, ON_CUDA, IN_SLABS, BACK_END_COUNT } back_end;

extern const char *const back_end_names[BACK_END_COUNT];

/* Says that it is skipped, and why, if this machine or build lacks it. CUDA does not survive a
 * fork, so finding a GPU also makes Check run in one process. */
bool has_back_end(back_end where);
/* 0 if there is a GPU, else the exit status of a skipped program. */
int require_gpu(void);
/* Sets the device and instruction set of `context`. */
void use_back_end(back_end where);

/* These run a case on some number of threads, in buffers at odd addresses. It must give the
 * expected bytes and results or the same refusal, with unchanged inputs and untouched bytes around
 * them. */
void assert_step_parity(const step_case *each, back_end where);
void assert_measure_parity(const measure_case *given, back_end where);
/* A test that uses IN_SLABS ends with this. */
void free_slab_context(void);

/* What a back end found must be, bit for bit, what the case holds. */
void assert_same_results(const step_case *each, const vh_report *report);
void assert_same_table(const measure_case *each, const vh_stats_table *table);
void assert_same_comparison(const measure_case *each, const vh_comparison *found);

#endif
