/* Some results of steps go into the report as columns like skeleton_ends. A report has them only if
 * its batch has that step, or once had. */
#ifndef VH_TOOLS_BATCH_STEP_FIGURES_H
#define VH_TOOLS_BATCH_STEP_FIGURES_H

#include "../json.h"

typedef struct step_figure {
    const char *column, *step, *result;
    bool is_count;
} step_figure;

enum { STEP_FIGURE_COUNT = 7 };
extern const step_figure step_figures[STEP_FIGURE_COUNT];

/* Returns the figure with that column in any letter case, or NULL. */
const step_figure *step_figure_named(const char *column);
/* Returns a bit for each figure that the step gives. It may be NULL. */
unsigned step_figures_of(const vh_step_info *step);
/* Appends a step's figures, for each volume, to the arrays that are named as their columns. */
void add_step_figures(json_t *arrays, const vh_report *step);

#endif
