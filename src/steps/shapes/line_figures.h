/* Measures the lines of a skeleton. */
#ifndef VH_STEPS_LINE_FIGURES_H
#define VH_STEPS_LINE_FIGURES_H

#include "engine/job.h"

typedef struct vh_line_figures {
    double length_mm;
    int64_t ends, branches;
} vh_line_figures;

/* Along each axis, the skeleton has either one voxel and a spacing of 0, or the job's spacing and
 * an unset layer at both ends. */
vh_status vh_measure_lines(const vh_job *job, const vh_bits *skeleton, const double spacing[3],
                           vh_line_figures *figures);

#endif
