/* The synthetic chest: air, a body and two lungs, with noise that is the same on every machine. */
#ifndef VH_TOOLS_CHEST_H
#define VH_TOOLS_CHEST_H

#include "voxhalo/voxhalo.h"

/* The noise is always smaller than CHEST_NOISE_BOUND, so a threshold finds the lungs exactly. */
enum { CHEST_LUNG_HU = -800, CHEST_NOISE_BOUND = 100 };

/* Centres the chest on the origin, with i, j and k along R, A and S. */
void chest_affine(const int64_t size[3], double affine[12]);

/* Fills slice `k` with HU + `offset`. Values below `least` become `least`. */
void paint_chest_slice(const int64_t size[3], int64_t k, int offset, int least, int16_t *slice);

#endif
