/* batch --gallery: keeps a card for each item, and writes the page when the batch ends. */
#ifndef VH_TOOLS_GALLERY_GALLERY_H
#define VH_TOOLS_GALLERY_GALLERY_H

#include "../batch/resume.h"

/* Without --gallery it stays all zeros, and the functions do nothing. */
typedef struct gallery {
    const cohort *batch;
    int folder;       /* a descriptor, which holds the lock; or -1 */
    bool is_new;      /* This batch has made the folder. */
    row_store store;  /* the cards that --resume may need; only with a report */
    char **cards;     /* for each item, as JSON text; NULL until it has ended */
    json_t *names;    /* of the labels. A card has only those that differ. */
    json_t *pictures; /* Its keys are the pictures that the cards show, */
    json_t *keys;     /* and these are the cards' keys in the store. */
} gallery;

/* Locks the folder, and refuses a page that this batch may not replace. A finished item whose card
 * is not stored becomes one that --resume rechecks. The caller calls gallery_close, even after a
 * failure. */
exit_status gallery_open(previous_run *previous, gallery *out);
/* `measured` is the `members` of its card.
 */
exit_status gallery_add(gallery *page, size_t index, const json_t *outcome, json_t *measured);
/* Writes the page, also after a signal, and then removes the pictures that it does not show. */
exit_status gallery_finish(gallery *page);
void gallery_close(gallery *page);

#endif
