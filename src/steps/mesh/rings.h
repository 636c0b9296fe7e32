/* These functions find how the vertices of a closed surface are joined. */
#ifndef VH_STEPS_MESH_RINGS_H
#define VH_STEPS_MESH_RINGS_H

#include "io/mesh/format.h"

/* A vertex's ring is its neighbours, anticlockwise as seen from outside. A shell is a connected
 * part of the surface: the outside of a component, or the wall of a cavity. The arrays are in host
 * scratch memory. */
typedef struct vh_rings {
    int64_t *starts; /* of each vertex's ring in `neighbours`, and then the end of the last */
    uint32_t *neighbours;
    uint32_t *shells; /* for each vertex; they count from 0 in the order of their first vertices */
    int64_t shell_count;
} vh_rings;

vh_status vh_find_rings(vh_context *context, const vh_surface *surface, vh_rings *rings);

#endif
