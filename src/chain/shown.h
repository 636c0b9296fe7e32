/* Decides what a chain's preview shows: which scan, and whether the result is labels or values. */
#ifndef VH_CHAIN_SHOWN_H
#define VH_CHAIN_SHOWN_H

#include "chain/chain.h"
#include "view/view.h"

/* These are the scans that may lie under a result, in order of preference. */
enum { VH_SCAN_INPUT, VH_SCAN_LOADED, VH_SCAN_MEASURED, VH_SCANS };

/* A run keeps these references for its previews. A slot would follow the images to the GPU. */
typedef struct vh_shown {
    vh_image *scans[VH_SCANS];
    size_t loaded_at;    /* the slot of the latest loaded image */
    vh_image *reference; /* of the latest `compare` */
    size_t compared_at;  /* where the image that it measured was made */
    bool compared_as_labels;
} vh_shown;

/* Keeps what a preview may need of the stage at hand, which has just succeeded. */
void vh_run_keep_shown(vh_run *run);
void vh_shown_clear(vh_shown *shown);

/* Fills in all but the options that hold no image. `grid` is room for the picture's grid. The
 * caller frees `*background`, even after a failure. */
vh_status vh_run_picture(const vh_run *run, vh_picture *picture, vh_image *grid,
                         vh_image **background);

/* Gives a reference to the scan as it can lie under the current image, or NULL if it cannot. */
vh_status vh_fit_background(const vh_run *run, const vh_image *scan, bool under_labels,
                            vh_image **out);

#endif
