/* Interpolation at one position, in double precision and in the slow, obvious way. */
#ifndef VH_TESTS_INTERPOLATION_H
#define VH_TESTS_INTERPOLATION_H

#include "definitions.h"

/* These change a volume of that size in place, along one axis. */
void blur_along(double *values, const int64_t size[3], int axis, double sigma);
void solve_spline_along(double *values, const int64_t size[3], int axis);

/* Positions count voxels, and must lie within the outer faces. */
double nearest_at(const double *values, const int64_t size[3], const double position[3]);
double linear_at(const double *values, const int64_t size[3], const double position[3]);
double spline_at(const double *coefficients, const int64_t size[3], const double position[3]);
/* Returns false if the weights are so close, but unequal, that rounding may decide. */
bool label_at(const double *values, const int64_t size[3], const double position[3], double *label);

#endif
