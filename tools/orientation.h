/* Where an image's axes point in the patient. */
#ifndef VH_TOOLS_ORIENTATION_H
#define VH_TOOLS_ORIENTATION_H

#include <stdbool.h>

typedef struct orientation {
    char letters[4]; /* the nearest direction of i, j and k, like "LAS"; "" for a flat affine */
    bool oblique;
} orientation;

/* `affine` is as vh_image_affine gives it. */
orientation find_orientation(const double affine[12]);

#endif
