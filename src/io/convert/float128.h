/* NIfTI's float128 is whatever its writer's long double was: IEEE binary128, or the 80 bits of x87
 * and 48 of padding, which may hold anything. The layout can only be told from all the values
 * together. */
#ifndef VH_IO_CONVERT_FLOAT128_H
#define VH_IO_CONVERT_FLOAT128_H

#include <stdbool.h>
#include <stdint.h>

/* Packs the values as doubles at the start of their memory, with the same result on any machine.
 * Returns false if neither layout makes them all numbers within a double's range. */
bool vh_float128_to_doubles(void *values, int64_t count);

#endif
