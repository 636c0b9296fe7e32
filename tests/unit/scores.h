/* Cases and definitions for the steps that take a volume for each class. */
#ifndef VH_TESTS_SCORES_H
#define VH_TESTS_SCORES_H

#include "definitions.h"

/* Gives the case an input with several volumes. Some of the uint16 ones hold 16-bit floats. */
void make_scores(step_case *each);
/* A new image with the same values and geometry, which is float32 if `image` has an encoding. */
vh_image *decoded_copy(const vh_image *image);
/* The case's result must be the argmax of those plain scores. */
void expect_argmax(const volume *v, const vh_image *scores);

#endif
