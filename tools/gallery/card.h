/* Collects the picture and the figures of one item while its chain runs. The picture is not one of
 * the item's outputs, so a gallery changes neither its fingerprint nor its row in the report. */
#ifndef VH_TOOLS_GALLERY_CARD_H
#define VH_TOOLS_GALLERY_CARD_H

#include "../batch/item.h"
#include "figures.h"

/* Without --gallery it stays all zeros, and the functions do nothing. It must always be freed. */
typedef struct card {
    item *item;
    size_t picture_step;
    char draft[PATH_MAX];
    card_figures figures;
    json_t *members; /* These describe the result, once card_finish has succeeded. */
} card;

/* Adds the picture to the chain of a prepared item. Returns false if that fails the item. */
bool card_prepare(card *out, item *one, vh_context *context);
/* Call it after each step of the chain. It may replace the context's report. */
vh_status card_after_step(card *made, vh_context *context, const vh_run *run, size_t step);
/* Has `approve` decide on all new files but the picture, which is kept either way. */
bool card_approve(const card *made, vh_approve_fn approve, void *user, const char *const *paths,
                  const char *const *temporaries, size_t count);
/* Call it after a run that has reached its end. Returns false if that fails the item. */
bool card_finish(card *made);
void card_free(card *made);

#endif
