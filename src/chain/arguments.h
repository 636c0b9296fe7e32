/* From the words after a step's name to its stage: the operand, options and images. */
#ifndef VH_CHAIN_ARGUMENTS_H
#define VH_CHAIN_ARGUMENTS_H

#include "chain/chain.h"

typedef struct vh_parser {
    vh_context *context;
    vh_chain *chain; /* its last stage is the one being parsed */
    const char *const *next;
    const char *const *end;
    const char *const *blamed; /* the word whose line an error names */
} vh_parser;

/* Takes words up to the next step's name, and checks all that needs no image. */
vh_status vh_parse_arguments(vh_parser *in, vh_stage *stage);

static inline bool vh_is_option(const char *word) {
    return strncmp(word, "--", 2) == 0;
}

static inline bool vh_value_follows(const vh_parser *in) {
    return in->next < in->end && !vh_is_option(*in->next);
}

#endif
