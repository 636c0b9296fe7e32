/* The ways in which each step is tested, and on how much. */
#ifndef VH_TESTS_MODES_H
#define VH_TESTS_MODES_H

#include "engine/step.h"
#include "patterns.h"

typedef struct workload {
    int passes;        /* over the shapes: 5 give each shape every type, 30 every variant of each */
    int large_cases;   /* on a shape of many tiles, blocks and tasks */
    bool skips_blocks; /* leaves out the shapes that are thick along every axis */
    int pattern_count;
    const pattern *patterns; /* of the input */
} workload;

/* `options` names those that are given, like "seed lower tighten=upper". One that no mode of the
 * step names is free: it is given in some cases of every mode, or in all if it is required. Two
 * other words change the images: "sheared" their grid, and "disturbed" the values of masks. */
typedef struct step_mode {
    const vh_step *step;
    const char *options;
    const workload *load;
} step_mode;

int mode_count(void);
const step_mode *mode_at(int index);

bool mode_says(const step_mode *mode, const char *word);
bool mode_names(const step_mode *mode, const vh_option *option);
/* The index of the choice that the mode spells out for the option, or -1. */
int mode_choice(const step_mode *mode, const vh_option *option);
bool is_free(const vh_step *step, const vh_option *option);

#endif
