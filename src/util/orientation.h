/* Where an image's axes point in the patient. */
#ifndef VH_UTIL_ORIENTATION_H
#define VH_UTIL_ORIENTATION_H

#include <stdbool.h>

typedef struct vh_orientation {
    char letters[4]; /* the nearest direction of i, j and k, like "LAS"; "" for a flat affine */
    bool oblique;
    /* For R, A and S in turn: the nearest of i, j and k, and whether its indices run the other way.
     * A flat affine gives i, j, k, none reversed. */
    int axis[3];
    bool reversed[3];
} vh_orientation;

/* `affine` is as vh_image_affine gives it. */
vh_orientation vh_find_orientation(const double affine[12]);

#endif
