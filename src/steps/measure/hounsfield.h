/* Whether an image is a CT in Hounsfield units. On other values a recipe for CT would give a wrong
 * mask in silence. */
#ifndef VH_STEPS_MEASURE_HOUNSFIELD_H
#define VH_STEPS_MEASURE_HOUNSFIELD_H

#include "engine/step.h"

/* Judges the job's volume by a sample of its voxels, which is the same on every back end. `*fault`
 * says why the values are not Hounsfield units, or is NULL, and `*remedy` what to do. */
vh_status vh_find_hounsfield_fault(const vh_job *job, const char **fault, const char **remedy);

#endif
