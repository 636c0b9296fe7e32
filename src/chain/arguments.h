/* Parses the words after a step's name into its stage: the operand, options and images. */
#ifndef VH_CHAIN_ARGUMENTS_H
#define VH_CHAIN_ARGUMENTS_H

#include "chain/chain.h"

typedef struct vh_parser {
    vh_context *context;
    vh_chain *chain; /* its last stage is the one being parsed */
    const char *const *next;
    const char *const *end;
    vh_step_word word;             /* the one before `next` */
    const char *const *error_word; /* the word whose line an error names */
    bool is_in_built_in;           /* the built-in recipe at hand already has a stage */
} vh_parser;

/* Takes words up to the next step's name, and checks all that needs no image. */
vh_status vh_parse_arguments(vh_parser *in, vh_stage *stage);

/* Returns the role of the next word without taking it, or VH_WORD_NONE at the end. */
static inline vh_step_word vh_peek_word(const vh_parser *in) {
    vh_step_word word = in->word;
    if (in->next < in->end)
        vh_read_step_word(&word, *in->next);
    else
        word.role = VH_WORD_NONE;
    return word;
}

static inline const char *vh_take_word(vh_parser *in) {
    vh_read_step_word(&in->word, *in->next);
    return *in->next++;
}

static inline bool vh_option_follows(const vh_parser *in) {
    const vh_step_word next = vh_peek_word(in);
    return next.role == VH_WORD_OPTION || next.role == VH_WORD_UNKNOWN_OPTION ||
           (next.role == VH_WORD_VALUE && next.value_at > 0);
}

#endif
