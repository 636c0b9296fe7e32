#include "chain/label_names.h"

#include "chain/input.h"
#include "core/name_matching.h"
#include "io/names/names_file.h"
#include "steps/list.h"

#include <inttypes.h>
#include <stdlib.h>

/* What the steps do with an image. A later entry outweighs an earlier one. */
typedef enum image_use { USE_NONE, USE_VALUES, USE_LABELS } image_use;

vh_status vh_chain_read_label_names(vh_context *context, vh_chain *chain, const char *path) {
    if (!chain || !path)
        return vh_fail(context, VH_ERROR_ARGUMENT, "the chain and the path must not be NULL");
    vh_label_names *names;
    VH_TRY(vh_read_names_file(context, path, &names));
    char *copy = strdup(path);
    if (copy) {
        vh_label_names_assign(&chain->label_names, names);
        free(chain->names_file);
        chain->names_file = copy;
    }
    vh_label_names_free(names);
    return copy ? VH_OK : vh_fail_memory(context);
}

void vh_chain_copy_label_names(vh_chain *chain, const vh_image *source) {
    vh_label_names_assign(&chain->label_names, source->label_names);
    free(chain->names_file);
    chain->names_file = NULL;
}

static const char *origin_of_names(const vh_chain *chain) {
    return chain->names_file ? chain->names_file : "the table";
}

static bool passes_labels_on(const vh_step *step) {
    return step->changes_grid || step->copies_voxels;
}

/* Returns the slot in which a slot's voxels were read or computed, before any crop or cast. */
static size_t origin_of(const vh_chain *chain, size_t slot) {
    slot = vh_made_at(chain, slot);
    while (slot > 0 && passes_labels_on(chain->stages[slot - 1].step))
        slot = vh_made_at(chain, slot - 1);
    return slot;
}

static image_use use_as_input(const vh_stage *stage) {
    if (vh_stage_takes_labels(stage))
        return USE_LABELS;
    return passes_labels_on(stage->step) ? USE_NONE : USE_VALUES;
}

static image_use use_as_argument(const vh_chain *chain, size_t stage, size_t option) {
    const vh_image_role role = vh_source_role(chain, stage, option);
    return role == VH_ROLE_LABELS ? USE_LABELS : role == VH_ROLE_VALUES ? USE_VALUES : USE_NONE;
}

/* Returns the file or the caller's image that a slot is loaded from, or NULL. */
static const vh_source *loaded_source(const vh_chain *chain, size_t slot) {
    const vh_stage *stage = slot > 0 ? &chain->stages[slot - 1] : NULL;
    if (!stage || stage->step->info.kind != VH_STEP_RECALL || vh_source_is_slot(stage->sources))
        return NULL;
    return stage->sources;
}

static bool is_same_source(const vh_source *a, const vh_source *b) {
    return a->path && b->path ? strcmp(a->path, b->path) == 0 : a->image && a->image == b->image;
}

static image_use use_of(const vh_chain *chain, size_t slot) {
    const vh_source *loaded = loaded_source(chain, slot);
    image_use use = USE_NONE;
    for (size_t index = 0; index < chain->length; index++) {
        const vh_stage *stage = &chain->stages[index];
        if (!vh_step_computes(stage->step))
            continue;
        if (origin_of(chain, index) == slot)
            VH_RAISE_TO(use, use_as_input(stage));
        for (size_t option = 0; option < stage->step->option_count; option++) {
            const vh_source *source = &stage->sources[option];
            if (vh_source_is_slot(source) ? origin_of(chain, source->slot) == slot
                                          : loaded && is_same_source(loaded, source))
                VH_RAISE_TO(use, use_as_argument(chain, index, option));
        }
    }
    return use;
}

/* The input or a loaded file is a label map if a step takes it as one. If it is only moved or
 * saved, it counts as one unless another of them is: it is then the scan, which must not get names.
 */
static bool is_label_map(const vh_chain *chain, size_t slot) {
    const image_use use = use_of(chain, slot);
    if (use != USE_NONE)
        return use == USE_LABELS;
    for (size_t other = 0; other <= chain->length; other++)
        if ((other == 0 || loaded_source(chain, other)) && use_of(chain, other) == USE_LABELS)
            return false;
    return true;
}

static bool source_is_label_map(const vh_chain *chain, size_t stage, size_t option) {
    return loaded_source(chain, stage + 1) ? is_label_map(chain, stage + 1)
                                           : use_as_argument(chain, stage, option) == USE_LABELS;
}

bool vh_chain_takes_label_map(const vh_chain *chain, const vh_image *image) {
    if (!image)
        return is_label_map(chain, 0);
    for (size_t stage = 0; stage < chain->length; stage++)
        for (size_t option = 0; option < VH_MAX_OPTIONS; option++)
            if (chain->stages[stage].sources[option].image == image &&
                source_is_label_map(chain, stage, option))
                return true;
    return false;
}

/* A file that gives the same names other numbers is another model's. It keeps its own names, so
 * that `compare` does not pair different organs. */
static vh_status give_names(vh_context *context, const vh_chain *chain, vh_image *image) {
    bool compares = false, conflict = false;
    for (size_t index = 0; index < chain->length; index++)
        compares |= chain->stages[index].step == &vh_step_compare;
    if (compares)
        VH_TRY(vh_label_names_conflict(context, image->label_names, chain->label_names, &conflict));
    if (!conflict)
        vh_label_names_assign(&image->label_names, chain->label_names);
    return VH_OK;
}

vh_status vh_name_input(vh_context *context, const vh_chain *chain, vh_image *input) {
    return chain->label_names && is_label_map(chain, 0) ? give_names(context, chain, input) : VH_OK;
}

vh_status vh_name_source(vh_context *context, const vh_chain *chain, size_t stage, size_t option,
                         vh_image *image) {
    return chain->label_names && source_is_label_map(chain, stage, option)
               ? give_names(context, chain, image)
               : VH_OK;
}

vh_status vh_check_class_names(vh_context *context, const vh_chain *chain, int64_t classes) {
    const vh_label_names *names = chain->label_names;
    const vh_label_name *last = &names->entries[names->count - 1];
    /* nnU-Net does not predict its label for voxels that nobody has annotated. */
    if (last->label < classes || (last->label == classes && strcmp(last->name, "ignore") == 0))
        return VH_OK;
    return vh_fail(context, VH_ERROR_DATA,
                   "%s names label %d, but the image has only the classes 0 to %" PRId64
                   ", so the names would be wrong; give this model's names, or write the labels "
                   "first and name them in another run",
                   origin_of_names(chain), last->label, classes - 1);
}

static bool sees_names(const vh_chain *chain, const vh_chain_plan *plan, size_t index) {
    const vh_stage *stage = &chain->stages[index];
    if (!vh_step_computes(stage->step))
        return stage->step->info.kind == VH_STEP_WRITE &&
               plan->slots[index].grid.label_names == chain->label_names;
    bool sees = vh_stage_takes_labels(stage) && !stage->step->changes_grid &&
                plan->slots[index].grid.label_names == chain->label_names;
    for (size_t option = 0; stage->step->table && option < stage->step->option_count; option++)
        sees |= stage->sources[option].given && use_as_argument(chain, index, option) == USE_LABELS;
    return sees;
}

void vh_note_unused_names(vh_context *context, const vh_chain *chain, const vh_chain_plan *plan) {
    if (!chain->label_names || plan->slots[chain->length].grid.label_names == chain->label_names)
        return;
    for (size_t index = 0; index < chain->length; index++)
        if (sees_names(chain, plan, index))
            return;
    vh_note(context,
            "the names in %s are not used: they are for label maps that are read or come from "
            "`argmax`; to name other labels, write them and give the names in another run",
            origin_of_names(chain));
}
