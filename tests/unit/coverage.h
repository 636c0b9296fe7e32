/* Whether a mode's random cases did test it. */
#ifndef VH_TESTS_COVERAGE_H
#define VH_TESTS_COVERAGE_H

#include "cases.h"

/* Counts of cases. */
typedef struct coverage {
    int tried, accepted;
    int nontrivial[VARIANTS];       /* the output is neither constant nor the input again */
    int mattered[VH_MAX_OPTIONS];   /* leaving that option out changes the outcome */
    uint32_t types, connectivities; /* a bit for each that was accepted */
} coverage;

/* Adds an accepted case. */
void cover(coverage *covered, const step_case *each);
void assert_covered(const coverage *covered, const step_mode *mode);

#endif
