/* Decides which of a chain's images get the names of vh_chain_read_label_names. */
#ifndef VH_CHAIN_LABEL_NAMES_H
#define VH_CHAIN_LABEL_NAMES_H

#include "chain/plan.h"

/* These name an image that has just been read, if it is one of the chain's label maps. */
vh_status vh_name_input(vh_context *context, const vh_chain *chain, vh_image *input);
vh_status vh_name_source(vh_context *context, const vh_chain *chain, size_t stage, size_t option,
                         vh_image *image);

/* Refuses names that cannot belong to the result of `argmax` over that many classes. */
vh_status vh_check_class_names(vh_context *context, const vh_chain *chain, int64_t classes);

/* Emits a note if the chain has names, but no step or output would see them. */
void vh_note_unused_names(vh_context *context, const vh_chain *chain, const vh_chain_plan *plan);

#endif
