/* The steps, in the groups and the order of the help. Each is the descriptor vh_step_NAME. */
#ifndef VH_STEPS_LIST_H
#define VH_STEPS_LIST_H

#include "engine/step.h"

/* clang-format off */
#define VH_STEP_GROUPS(GROUP, X) \
    GROUP("Filters", \
          X(gaussian) X(median) X(nlm) X(bilateral) X(diffuse) X(gradient) X(vesselness)) \
    GROUP("Intensities and arithmetic", \
          X(bias) X(rescale) X(window) X(nan) X(clip) X(normalize) X(cast) \
          X(plus) X(minus) X(times) X(divide)) \
    GROUP("Segmentation", \
          X(threshold) X(binarize) X(hysteresis) X(grow) X(grow_labels) X(watershed) X(split)) \
    GROUP("Cleaning masks", X(keep) X(choose) X(fill) X(dilate) X(erode) X(open) X(close)) \
    GROUP("Combining and applying masks", X(and) X(or) X(subtract) X(invert) X(mask)) \
    GROUP("Label maps", X(label) X(select) X(relabel) X(argmax)) \
    GROUP("Distances, centre lines and surfaces", X(distance) X(skeleton) X(mesh)) \
    GROUP("Grids and positions", X(crop) X(pad) X(reorient) X(resample) X(coordinate)) \
    GROUP("Measurements and checks", X(stats) X(compare) X(require)) \
    GROUP("Files, names and recipes", X(as) X(use) X(load) X(save) X(recipe))
/* clang-format on */

#define VH_STEPS_OF_GROUP(heading, steps) steps
#define VH_STEPS(X) VH_STEP_GROUPS(VH_STEPS_OF_GROUP, X)

#define VH_DECLARE_STEP(name) extern const vh_step vh_step_##name;
VH_STEPS(VH_DECLARE_STEP)

#endif
