/* Spacings such as 1, 1, 2.5, with which kernels/envelope.h never rounds. Its answer is then the
 * true least square, which integers can find too. */
#ifndef VH_KERNELS_LATTICE_H
#define VH_KERNELS_LATTICE_H

#include "core/context.h"

/* Squares on a lattice are smaller, so this plus one of them fits int32. */
enum { VH_LATTICE_FAR = 1 << 30 };

/* The spacings are whole multiples of the unit, and the weights are those multiples, squared. */
typedef struct vh_lattice {
    double unit;
    int32_t weights[3];
} vh_lattice;

/* Whether a grid has a lattice that is worth using. */
bool vh_find_lattice(const int64_t size[3], const double step[3], vh_lattice *lattice);

#endif
