/* How a file in steps/ declares the test of a step. The tests of definitions, instruction sets,
 * threads, the GPU, slabs, hashes and faults all draw their cases from these declarations. */
#ifndef VH_TESTS_MODES_H
#define VH_TESTS_MODES_H

#include "patterns.h"
#include "steps/list.h"

enum { MAX_MODES = 24 };

typedef struct step_case step_case;
struct volume;

/* How many cases a mode has, and what their inputs look like. */
typedef struct workload {
    int passes;        /* over the shapes: 5 give each shape every type, 30 every variant of each */
    int large_cases;   /* on a shape of many tiles, blocks and tasks */
    bool skips_blocks; /* leaves out the shapes that are thick along every axis */
    int pattern_count;
    const pattern *patterns; /* of the input */
} workload;

#define PATTERNS(...)                                                                      \
    .pattern_count = VH_COUNT(((pattern[]){__VA_ARGS__})), .patterns = (const pattern[]) { \
        __VA_ARGS__                                                                        \
    }

/* One way to use a step. It has a line in hashes.txt. */
typedef struct step_mode {
    /* The options that are given, like "seed lower tighten=upper". An option that no mode of the
     * step names is free: it is given in some cases of every mode, or in all if it is required.
     * Three other words change the images: "sheared" their grid, "disturbed" the values of masks,
     * and "shifted" the extent and orientation of the masks among the options. */
    const char *options;
    const workload *load; /* NULL takes the step's */
    /* Leave it 0 in a new mode, whose seed then comes from its name. Another seed gives other
     * cases, and so another hash. */
    int seed;

    /* STEP_TEST sets these two. */
    const vh_step *step;
    const struct step_test *test;
} step_mode;

/* Writes a random value into the option's field. An image is drawn once, and the case frees it. */
typedef void (*draw_fn)(step_case *each, const vh_option *option, void *field);

typedef struct step_test {
    /* Checks one volume of a result in the slow, obvious way; see definitions.h. */
    void (*definition)(const struct volume *v);
    step_mode modes[MAX_MODES];

    /* The rest is optional. */
    const workload *load; /* NULL gives 66 cases, which suit a pointwise step */
    struct {
        const char *option;
        draw_fn draw;
    } draws[VH_MAX_OPTIONS];          /* for options that the draw for their kind does not suit */
    void (*prepare)(step_case *each); /* changes the input before any option is drawn */
    bool may_refuse;          /* some voxels are an error, and the definition calls is_refused */
    bool is_slow;             /* the definition would take too long on the large shape */
    bool uses_variants;       /* the draws follow each->variant, so each must give useful cases */
    bool takes_any_values;    /* its input is not made a mask, though the step takes a mask */
    bool changes_only_floats; /* so cases of the other types may be trivial */
    const char *only_refuses; /* an option that changes no result, as it is only a limit */
} step_test;

/* STEP_TEST(window) = {...}; declares the test of vh_step_window, and adds it to every program. */
#define STEP_TEST(name)                                                \
    static const step_test name##_test;                                \
    __attribute__((constructor)) static void add_##name##_test(void) { \
        add_step_test(&vh_step_##name, &name##_test);                  \
    }                                                                  \
    static const step_test name##_test

void add_step_test(const vh_step *step, const step_test *test);
/* NULL if the step has no mode. */
const step_test *test_of(const vh_step *step);

/* The modes of all steps. */
int mode_count(void);
const step_mode *mode_at(int index);

uint32_t hash_text(const char *text, uint32_t state);
uint32_t hash_of_name(const step_mode *mode);

bool mode_says(const step_mode *mode, const char *word);
bool mode_names(const step_mode *mode, const vh_option *option);
/* The index of the choice that the mode spells out for the option, or -1. */
int mode_choice(const step_mode *mode, const vh_option *option);
bool is_free(const step_test *test, const vh_option *option);

#endif
