/* Grey dilation: each voxel becomes the greatest under a ball, in the order of keys. Voxels beyond
 * the volume do not count. An erosion is the dilation of the keys' complements. */
#ifndef VH_KERNELS_GREY_H
#define VH_KERNELS_GREY_H

#include "core/volume.h"

VH_BEGIN_C

/* A chord is the offsets that a ball has in one row: x from `first` to `last`, inclusive. */
typedef struct vh_chord {
    int32_t first, last, y, z;
} vh_chord;

VH_INLINE int64_t vh_chord_length(vh_chord chord) {
    return (int64_t)chord.last - chord.first + 1;
}

/* Of an even length's two middle voxels, this is the first. */
VH_INLINE int32_t vh_chord_centre(vh_chord chord) {
    return (int32_t)(chord.first + (vh_chord_length(chord) - 1) / 2);
}

typedef struct vh_grey_ball {
    const vh_chord *chords; /* on the host; the longest first, and then by z */
    int count;
    int64_t reach[3]; /* the longest offset along each axis */
    /* The chords are centred on x = 0, opposite slices are equal, and each slice holds those beyond
     * it. That is so unless the grid is sheared. */
    bool is_nested;
    bool erodes; /* take the least value instead */
} vh_grey_ball;

enum { VH_MAX_GREY_TAPS = 4 };

/* Any ball takes about one load for each chord, in the manner of Horner's rule: join the rows of
 * the longest chords, widen the result along x to make up for the next length, join those rows too,
 * and so on. A pass makes a row from `taps` of the last pass's row and the centres of its chords.
 */
typedef struct vh_grey_pass {
    int tap_count;
    int32_t taps[VH_MAX_GREY_TAPS];
    int first, end; /* its chords */
    int64_t margin; /* later passes read its row this far beyond the outputs */
} vh_grey_pass;

/* Lists the passes in scratch memory on the host. The last one's row is the result. */
vh_status vh_list_grey_passes(vh_context *context, const vh_grey_ball *ball, vh_grey_pass **passes,
                              int *count);

VH_END_C
#endif
