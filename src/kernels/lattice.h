/* With spacings such as 1, 1, 2.5, the arithmetic in kernels/envelope.h is exact. Integer
 * arithmetic then finds the same squared distances. */
#ifndef VH_KERNELS_LATTICE_H
#define VH_KERNELS_LATTICE_H

#include "core/context.h"

VH_BEGIN_C

/* Squared distances on a lattice are below this, so adding it to one cannot overflow int32. */
enum { VH_LATTICE_FAR = 1 << 30 };

/* The spacings are whole multiples of the unit, and the weights are those multiples, squared. */
typedef struct vh_lattice {
    double unit;
    int32_t weights[3];
} vh_lattice;

/* Returns whether the grid has a lattice on which the integer method is exact and faster. */
bool vh_find_lattice(const int64_t size[3], const double step[3], vh_lattice *lattice);

VH_END_C
#endif
