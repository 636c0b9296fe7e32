/* CRC-32s of what calls give, bit for bit. Each continues `sum`, and any thread may take them. */
#ifndef VH_TESTS_CRCS_H
#define VH_TESTS_CRCS_H

#include "measure_cases.h"

uint32_t crc_of_bytes(uint32_t sum, const void *bytes, size_t count);
/* An image's type, size, spacing and affine. */
uint32_t crc_of_grid(uint32_t sum, const vh_image *image);
/* Those, and the voxels of a host image. */
uint32_t crc_of_image(uint32_t sum, const vh_image *image);
/* The values that the last step reported. */
uint32_t crc_of_results(uint32_t sum, const vh_context *where);

/* What plain C made of a case. A refusal counts by its status, as its words may change. */
uint32_t crc_of_step_case(uint32_t sum, const step_case *each);
uint32_t crc_of_measure_case(uint32_t sum, const measure_case *each);

/* These make the case's call again in `where`, and take the same CRC of that. */
uint32_t crc_of_step(uint32_t sum, vh_context *where, const step_case *each);
uint32_t crc_of_measure(uint32_t sum, vh_context *where, const measure_case *each);

#endif
