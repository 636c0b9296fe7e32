/* Helpers for the definitions in steps/, which say what a step means in the slow, obvious way. */
#ifndef VH_TESTS_DEFINITIONS_H
#define VH_TESTS_DEFINITIONS_H

#include "measure_cases.h"
#include "positions.h"

#include <stdlib.h>

/* Check records every assertion that passes, which is too slow for one on each voxel. */
#define EXPECT(condition, each, index)                                               \
    do {                                                                             \
        if (!(condition))                                                            \
            ck_abort_msg("%s: at %ld: %s", (each)->name, (long)(index), #condition); \
    } while (0)

/* One volume of a case. */
typedef struct volume {
    const step_case *each;
    const void *options; /* the masks and labels among them are on the input's grid */
    vh_type type;
    const int64_t *size;
    const double *spacing;
    int64_t count, number;
    double *values; /* the definition may overwrite them */
    double *result; /* NULL if the step refused the case */
    bool *unfit;    /* set once any volume gives cause for that */
} volume;

/* These compare what plain C made of a case with its definition. */
void assert_meets_definition(const step_case *each);
void assert_measure_meets_definition(const measure_case *each);

/* Volume `number` of a host image, or its only one. To be freed. */
double *read_volume(const vh_image *image, int64_t number);
/* Whether a mask option has that voxel set; true if there is no mask. */
bool is_set(const volume *v, const vh_image *mask, int64_t index);
/* Lists the volume's finite values under a mask option, which may be NULL. To be freed. */
double *finite_values(const volume *v, const vh_image *mask, int64_t *count);

/* Says whether this volume is cause for a refusal, and returns true if the case was refused. */
bool is_refused(const volume *v, bool unfit);
/* Exact values, with NaN equal to NaN. */
void expect_voxels(const volume *v, vh_type type, const double *wanted);
/* For steps that change the grid: the result has that box of the input, or has that size and the
 * input's value at each position in the patient. It is `outside` where the input has no voxel. */
void expect_extent(const volume *v, vh_type type, const extent *box, double outside);
void expect_by_position(const volume *v, vh_type type, const int64_t size[3], double outside);
/* A mask of the non-zero ones, and their number as "voxels". */
void expect_mask(const volume *v, const double *wanted);
/* int32 labels, and the number of the non-zero ones as "voxels". */
void expect_int32_labels(const volume *v, const double *wanted);
/* This volume's values of a result that must have `count` of them. */
const double *reported(const volume *v, const char *name, size_t count);

bool is_same(double a, double b);
/* A bound as float32 voxels meet it: rounded, unless that leaves their range. */
double as_bound(const volume *v, double bound);
/* NaN is no bound. */
bool is_between(double value, double lower, double upper);
bool is_label(double value);
bool is_whole(double value);
/* The least value above `label`, or infinity. */
double next_label(const double *values, int64_t count, double label);
int compare_doubles(const void *a, const void *b);

/* Rounds to float32, whose infinities begin half a step above its greatest value. */
double as_float(double value);
/* The first type from `first` on that holds both numbers. */
vh_type smallest_type(vh_type first, double least, double greatest);
/* The first type that holds all values of `type`, and that value too. */
vh_type type_that_also_holds(vh_type type, double value);
/* Whether a result of that type would round this volume's values. */
bool would_lose_digits(const volume *v, vh_type type);
/* The value that `pad` and `resample` put beyond the image, or NaN if it has no finite one. */
double default_outside(const vh_image *image);
/* Turns values into 0 and 1, and returns false if they are no mask. */
bool make_mask(double *values, int64_t count, bool may_hold_labels);

/* The axis that has no faces because the image is one slice thick, or -1. */
int flat_axis(const int64_t size[3]);

/* An amount in voxels, which need not be whole. */
double voxels_in(const volume *v, vh_amount amount);
/* The fewest voxels that span a margin. It is 0 if none is given, and on an axis of one voxel. */
int64_t margin_in_voxels(const volume *v, const vh_length margin[3], int axis);

#endif
