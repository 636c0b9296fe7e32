/* These steps choose and renumber labels. The rules in steps.h apply to them too.
 *
 * Labels are whole numbers from 0, in any type; other values are a VH_ERROR_DATA. Labels are given
 * as text, in the form that docs/labels.md describes, and may be named (label_names.h). Their names
 * follow them into the result. Both steps report its non-zero voxels as the result "voxels".
 *
 * A list or map is a VH_ERROR_DATA if it has an unknown name, or if the image has labels but
 * neither holds nor names any that it lists. List the background, 0, to allow the second case. */
#ifndef VOXHALO_LABELS_H
#define VOXHALO_LABELS_H

#include "voxhalo/steps.h"

VH_BEGIN_C

/* vh_select keeps some labels as they are, and gives 0 elsewhere. The type stays. */
typedef struct vh_select_options {
    size_t struct_size;
    const char *labels; /* required: numbers, ranges and names, like "1,3-5,liver" */
} vh_select_options;

typedef enum vh_label_order {
    VH_ORDER_NONE = 0,
    VH_ORDER_SIZE = 1 /* from 1 in each volume: the most voxels first, then the lower label */
} vh_label_order;

/* vh_relabel renumbers labels; give either `map` or `by`. The type stays if it holds every new
 * number of the map. With `by`, the result "labels" counts the labels. */
typedef struct vh_relabel_options {
    size_t struct_size;
    const char *map; /* like "10-11=1,liver=2", applied all at once; other labels stay */
    vh_label_order by;
    int32_t reserved; /* leave it at 0 */
} vh_relabel_options;

/* clang-format off */
#define VH_SELECT_OPTIONS {sizeof(vh_select_options), NULL}
#define VH_RELABEL_OPTIONS {sizeof(vh_relabel_options), NULL, VH_ORDER_NONE, 0}
/* clang-format on */

VH_API vh_status vh_select(vh_context *context, const vh_image *image,
                           const vh_select_options *options, vh_image **out);
VH_API vh_status vh_relabel(vh_context *context, const vh_image *image,
                            const vh_relabel_options *options, vh_image **out);

VH_END_C
#endif
