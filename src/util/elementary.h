/* Functions that libm rounds differently from one version or processor to the next, made of the
 * operations that IEEE 754 fixes. They are right to a few units in the last place. Whatever decides
 * a voxel or a reported figure uses these. */
#ifndef VH_UTIL_ELEMENTARY_H
#define VH_UTIL_ELEMENTARY_H

/* For x up to 0. */
double vh_exp(double x);
/* For finite x above 0. */
double vh_log(double x);
/* The length of a vector. */
double vh_norm(double x, double y, double z);

static inline double vh_dot(const double a[3], const double b[3]) {
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

static inline void vh_cross(const double a[3], const double b[3], double product[3]) {
    for (int row = 0; row < 3; row++) {
        const int next = (row + 1) % 3, last = (row + 2) % 3;
        product[row] = a[next] * b[last] - a[last] * b[next];
    }
}

static inline void vh_make_unit(double vector[3]) {
    const double length = vh_norm(vector[0], vector[1], vector[2]);
    for (int row = 0; row < 3; row++)
        vector[row] /= length;
}

#endif
