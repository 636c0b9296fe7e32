/* The list of steps, in the order of the help. Each is the descriptor vh_step_NAME. */
#ifndef VH_STEPS_LIST_H
#define VH_STEPS_LIST_H

#include "engine/step.h"

/* clang-format off */
#define VH_STEPS(X) \
    X(gaussian) X(median) X(nlm) X(bilateral) X(diffuse) X(gradient) X(vesselness) \
    X(bias) X(rescale) X(window) X(nan) X(clip) X(normalize) X(cast) X(plus) X(minus) X(times) X(divide) \
    X(threshold) X(binarize) X(hysteresis) X(grow) X(grow_labels) X(watershed) X(split) \
    X(label) X(keep) X(choose) X(fill) X(dilate) X(erode) X(open) X(close) X(distance) X(skeleton) \
    X(select) X(relabel) \
    X(and) X(or) X(subtract) X(invert) X(mask) \
    X(crop) X(pad) X(reorient) X(resample) X(coordinate) X(argmax) \
    X(stats) X(compare) X(require) \
    X(as) X(use) X(load) X(save) X(mesh) X(recipe)
/* clang-format on */

#define VH_DECLARE_STEP(name) extern const vh_step vh_step_##name;
VH_STEPS(VH_DECLARE_STEP)

#endif
