/* Seeded cases for vh_stats and vh_compare, with what plain C makes of them. */
#ifndef VH_TESTS_MEASURE_CASES_H
#define VH_TESTS_MEASURE_CASES_H

#include "cases.h"

typedef struct measure_case {
    bool compares;
    vh_numbers percentiles;
    double bound; /* `below` or the tolerance, or NaN */
    vh_compare_kind kind;
    bool is_shifted; /* the second image has another extent, and any orientation */
    vh_image *first;
    vh_image *second; /* for vh_stats the values, or NULL */
    case_key key;
    uint64_t random;
    char name[160];

    /* One of these three, from plain C on one thread; the last is a VH_ERROR_DATA's text. */
    vh_stats_table *table;
    vh_comparison *comparison;
    char refusal[VH_MESSAGE_SIZE];
} measure_case;

enum { MEASURE_MODES = 10 };

/* Whether that mode is one of vh_compare, and not of vh_stats. */
bool mode_compares(int mode);

/* Gives the share of the cases whose result has several labels, or a difference. */
double for_measure_cases(int mode, case_filter wanted, void (*visit)(measure_case *each));
void for_measure_case_of_size(int mode, const int64_t size[4], void (*visit)(measure_case *each));

/* Makes the case's call on these images, and sets one of `table` and `comparison`. */
vh_status measure(vh_context *where, const measure_case *each, const vh_image *first,
                  const vh_image *second, vh_stats_table **table, vh_comparison **comparison);

#endif
