/* Which values are outliers, for the definitions of `threshold` and `grow-labels`. */
#ifndef VH_TESTS_OUTLIERS_H
#define VH_TESTS_OUTLIERS_H

#include "definitions.h"

/* The finite values in the mask, which may be NULL, in ascending order. To be freed. */
double *sorted_values(const volume *v, const vh_image *within, int64_t *count);

/* The least and greatest of at least one sorted value that are no outliers. */
void find_inliers(const double *sorted, int64_t count, double ends[2]);

#endif
