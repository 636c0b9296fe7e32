/* Random options, drawn from a step's descriptor. */
#ifndef VH_TESTS_DRAWS_H
#define VH_TESTS_DRAWS_H

#include "cases.h"

/* Sets the case's options as its mode says. They pass vh_step_check, but the voxels may yet be
 * unfit for them. Images are made once, and left in `arguments`. */
void draw_options(step_case *each);

/* The bytes that an option of that kind takes in its struct. */
size_t field_size(vh_option_kind kind);

#endif
