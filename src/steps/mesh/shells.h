/* These functions keep the volume within each shell of a surface whose vertices slide. */
#ifndef VH_STEPS_MESH_SHELLS_H
#define VH_STEPS_MESH_SHELLS_H

#include "steps/mesh/sliders.h"

/* The arrays are in host scratch memory. */
typedef struct vh_shell_volumes {
    const vh_sliding_surface *surface;
    struct vh_shell *shells;
    struct vh_volume_share *shares; /* for each vertex */
} vh_shell_volumes;

vh_status vh_note_volumes(vh_context *context, const vh_sliding_surface *surface,
                          vh_shell_volumes *volumes);
/* Slides all vertices of each shell by one distance, until it has the volume that was noted. */
vh_status vh_restore_volumes(vh_context *context, vh_shell_volumes *volumes);

#endif
