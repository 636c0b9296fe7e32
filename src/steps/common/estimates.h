/* A step that estimates a left-out option reports the figure that it used. */
#ifndef VH_STEPS_COMMON_ESTIMATES_H
#define VH_STEPS_COMMON_ESTIMATES_H

#include <stdio.h>
#include <stdlib.h>

/* Rounds an estimate, so that typing the reported figure as the option gives the same bits. */
static inline double vh_three_digits(double value) {
    char text[32];
    snprintf(text, sizeof text, "%.2e", value);
    return strtod(text, NULL);
}

#endif
