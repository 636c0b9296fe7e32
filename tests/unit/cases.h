/* Seeded cases for each mode of each step, with what plain C makes of them. */
#ifndef VH_TESTS_CASES_H
#define VH_TESTS_CASES_H

#include "modes.h"

enum { MAX_POINTS = 3, MAX_RESULT_VALUES = 64, VARIANTS = 6 };

/* A vh_result that outlasts its report. */
typedef struct kept_result {
    const char *name;
    double values[MAX_RESULT_VALUES];
    size_t count, per_volume;
} kept_result;

/* What is known of a case before it is made. */
typedef struct case_key {
    int rank; /* it rises by 1 from case to case, and starts at the mode's seed */
    int64_t voxels;
} case_key;

/* Chooses the cases to make. NULL takes all. */
typedef bool (*case_filter)(case_key key);

/* The cases whose results make up a mode's line in hashes.txt. */
bool is_hashed(case_key key);

struct step_case {
    const step_mode *mode;
    const step_test *test;
    const vh_step *step;
    case_key key;
    int turn;    /* counts passes and shapes, for values that are taken in rotation */
    int variant; /* which family of windows, kernels or balls */
    vh_image *input;
    vh_any_options options;
    vh_point points[MAX_POINTS];
    char text[256]; /* for an option whose field points to text */
    vh_image *arguments[VH_MAX_OPTIONS];
    uint64_t random;
    char name[160];

    /* From plain C on one thread: an image and results, or else the text of a VH_ERROR_DATA. */
    vh_context *plain;
    vh_image *expected;
    kept_result results[VH_MAX_RESULTS];
    size_t result_count;
    char refusal[VH_MESSAGE_SIZE];
};

/* Shows `visit` the mode's cases, refused ones among them. Gives the number of their inputs. */
int for_cases(const step_mode *mode, case_filter wanted, void (*visit)(step_case *each));
/* Just one input, of that size. */
void for_case_of_size(const step_mode *mode, const int64_t size[4], void (*visit)(step_case *each));

/* Calls the step in the case's `plain` context, and keeps the image and results. */
vh_status run_plain_c(step_case *each);

bool input_is_mask(const step_case *each);
/* Whether the case gives that image option another extent than the input. */
bool is_shifted(const step_case *each, const vh_option *option);

/* Axes of 1, 2 and 3, primes, sizes on and past the edges of words and tiles, 2D and 4D. The last
 * BLOCK_SHAPES are thick along every axis. */
enum { SHAPE_COUNT = 14, BLOCK_SHAPES = 1 };
extern const int64_t shapes[SHAPE_COUNT][4];
/* Many tiles, blocks and tasks; too slow to combine with everything else. */
extern const int64_t large_shape[4];

/* Plain C on one thread. */
vh_context *create_plain_context(void);

#endif
