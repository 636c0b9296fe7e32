#include "card.h"

#include "../picture.h"
#include "pictures.h"
#include "util/names.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

bool card_prepare(card *out, item *one, vh_context *context) {
    if (!one->batch->gallery[0])
        return true;
    *out = (card){.item = one, .picture_step = vh_chain_length(one->chain)};
    draft_path(one->batch->pictures, one->row, out->draft);
    const vh_view_options picture = picture_options(one->batch->args);
    /* The last step ends the run if its files are rejected, so the picture must not be the last. */
    return item_checked(one, context,
                        vh_chain_append_preview(context, one->chain, &picture, out->draft)) &&
           item_checked(one, context, vh_chain_append_text(context, one->chain, "as 'the card'"));
}

vh_status card_after_step(card *made, vh_context *context, const vh_run *run, size_t step) {
    const vh_report *report = vh_context_report(context);
    if (made->item && report->table)
        figures_take_table(&made->figures, report, vh_run_image(run));
    /* Few files say that they hold labels, so the figures follow what the picture has decided. */
    if (made->item && step == made->picture_step && vh_context_result(context, "as_labels") == 1)
        return figures_measure(&made->figures, context, vh_run_image(run));
    return VH_OK;
}

bool card_approve(const card *made, vh_approve_fn approve, void *user, const char *const *paths,
                  const char *const *temporaries, size_t count) {
    if (!made->item)
        return approve(user, paths, temporaries, count);
    const char **others = calloc(2 * count, sizeof *others), *picture = NULL;
    if (!others)
        return ITEM_FAILS_MEMORY(made->item);
    size_t listed = 0;
    for (size_t at = 0; at < count; at++) {
        if (strcmp(vh_base_name(paths[at]), vh_base_name(made->draft)) == 0) {
            picture = temporaries[at];
        } else {
            others[listed] = paths[at];
            others[count + listed++] = temporaries[at];
        }
    }
    const bool is_approved = listed == 0 || approve(user, others, others + count, listed);
    free(others);
    /* --resume rejects files that are up to date, and their input still needs its card. A draft
     * that a killed batch has left must not stand in for this one. */
    if (!is_approved && (!picture || rename(picture, made->draft) != 0))
        unlink(made->draft);
    return is_approved;
}

bool card_finish(card *made) {
    if (!made->item)
        return true;
    const cohort *batch = made->item->batch;
    kept_picture picture;
    const int error = keep_draft(batch->pictures, made->draft, batch->overwrites, &picture);
    if (error)
        return item_fails(made->item, VH_ERROR_FILE, "%s: the picture cannot be kept there: %s",
                          batch->pictures, strerror(error));
    json_decref(made->members); /* An item that runs out of memory is tried again. */
    made->members = figures_json(&made->figures);
    json_object_update_new(made->members,
                           json_pack("{ss sf}", "picture", picture.name, "shape", picture.shape));
    return made->members || ITEM_FAILS_MEMORY(made->item);
}

void card_free(card *made) {
    figures_free(&made->figures);
    json_decref(made->members);
}
