/* Random options, drawn from a step's descriptor. */
#ifndef VH_TESTS_DRAWS_H
#define VH_TESTS_DRAWS_H

#include "cases.h"

/* Sets the case's options as its mode says. They pass vh_step_check, but the voxels may yet be
 * unfit for them. Images are made once, and left in `arguments`. */
void draw_options(step_case *each);

/* A whole number from 0 to bound - 1. */
uint32_t draw_below(step_case *each, int64_t bound);

/* One of the listed numbers. */
#define ONE_OF(each, ...) \
    ((const double[]){__VA_ARGS__})[draw_below(each, VH_COUNT(((const double[]){__VA_ARGS__})))]

/* A voxel's value, or one close to it. */
double draw_level(step_case *each);
/* An amount from one voxel (`part` is 0) to twice the image (1), on a logarithmic scale. */
vh_amount draw_amount(step_case *each, double part);
/* A new image of any type on the input's grid, with one volume or as many as the input. */
vh_image *draw_image(step_case *each, pattern (*draw_pattern)(step_case *each));

/* Draws that several steps name. A fill value often lies outside the input's type. */
void draw_fill_value(step_case *each, const vh_option *option, void *field);
void draw_seed_labels(step_case *each, const vh_option *option, void *field);
void draw_margin(step_case *each, const vh_option *option, void *field);

/* Three letters like "RAS", in either case. */
void draw_orientation(uint64_t *random, char letters[4]);

/* The bytes that an option of that kind takes in its struct. */
size_t field_size(vh_option_kind kind);

#endif
