/* The figures of a card: those of the result itself, and those of its last `stats` and `compare`.
 */
#ifndef VH_TOOLS_GALLERY_FIGURES_H
#define VH_TOOLS_GALLERY_FIGURES_H

#include "voxhalo/voxhalo.h"

#include <jansson.h>

/* Each member is an object, or NULL. It starts as all zeros, and must always be freed. A part has
 * the figures of each label under its number, and those of the whole under "0". */
typedef struct card_figures {
    json_t *of_result, *of_stats, *of_compare;
    json_t *names; /* of the labels, by number */
} card_figures;

/* Measures a mask or labels. The context's report is lost. */
vh_status figures_measure(card_figures *figures, vh_context *context, const vh_image *result);
/* Takes the table of a step, which has measured `image`. */
void figures_take_table(card_figures *figures, const vh_report *step, const vh_image *image);

/* Returns an object with the whole's "figures", the columns "by_label", and the "names". */
json_t *figures_json(const card_figures *figures);
void figures_free(card_figures *figures);

#endif
