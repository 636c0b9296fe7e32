/* Arithmetic on sizes and counts. */
#ifndef VH_UTIL_INTEGERS_H
#define VH_UTIL_INTEGERS_H

#include <stddef.h>
#include <stdint.h>

static inline int64_t vh_min(int64_t a, int64_t b) {
    return a < b ? a : b;
}

static inline size_t vh_min_size(size_t a, size_t b) {
    return a < b ? a : b;
}

static inline int64_t vh_max(int64_t a, int64_t b) {
    return a > b ? a : b;
}

static inline int64_t vh_divide_up(int64_t count, int64_t group) {
    return (count + group - 1) / group;
}

static inline int64_t vh_round_up(int64_t count, int64_t multiple) {
    return vh_divide_up(count, multiple) * multiple;
}

/* Returns how many bits a number from 0 needs. */
static inline int vh_bits_to_hold(int64_t number) {
    return number ? 64 - __builtin_clzll(number) : 0;
}

#endif
