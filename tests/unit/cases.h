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

typedef struct step_case {
    const step_mode *mode;
    const vh_step *step;
    int turn;    /* counts passes and shapes, for values that are taken in rotation */
    int variant; /* which family of windows, kernels or balls */
    vh_image *input;
    vh_any_options options;
    vh_point points[MAX_POINTS];
    vh_image *arguments[VH_MAX_OPTIONS];
    uint64_t random;
    char name[160];

    /* From plain C on one thread: an image and results, or else the text of a VH_ERROR_DATA. */
    vh_image *expected;
    kept_result results[VH_MAX_RESULTS];
    size_t result_count;
    char refusal[VH_MESSAGE_SIZE];
} step_case;

/* Shows `visit` the cases of one of mode_count() modes, refused ones among them, and then requires
 * that they did exercise the mode. */
void for_cases(int mode_index, void (*visit)(step_case *each));
/* Just one input, of that size. */
void for_case_of_size(int mode_index, const int64_t size[4], void (*visit)(step_case *each));

/* Axes of 1, 2 and 3, primes, sizes on and past the edges of words and tiles, 2D and 4D. The last
 * BLOCK_SHAPES are thick along every axis. */
enum { SHAPE_COUNT = 14, BLOCK_SHAPES = 1 };
extern const int64_t shapes[SHAPE_COUNT][4];
/* Many tiles, blocks and tasks; too slow to combine with everything else. */
extern const int64_t large_shape[4];

/* Plain C on one thread. */
vh_context *create_plain_context(void);

/* VOXHALO_TEST_EVERY=n keeps one case in n, for slow tools. */
int case_stride(void);
void set_case_stride(int stride);

#endif
