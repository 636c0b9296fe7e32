/* The words of the command line that each item fills in. They contain {fields}, and {{ and }} stand
 * for braces. Their roles are fixed before any cell is read, so a cell can never add a step. */
#ifndef VH_TOOLS_BATCH_TEMPLATE_H
#define VH_TOOLS_BATCH_TEMPLATE_H

#include "../commands.h"
#include "table.h"

#include <limits.h>

typedef enum token_kind { TOKEN_TEXT, TOKEN_FIELD, TOKEN_UNCLOSED } token_kind;

typedef struct token {
    token_kind kind;
    const char *text; /* for a field, its name */
    size_t length;
} token;

typedef enum word_role {
    ROLE_KEYWORD, /* the name of a step or an option */
    ROLE_VALUE,
    ROLE_NUMBER,  /* a value that may have a fraction */
    ROLE_LENGTHS, /* one such number, or several */
    ROLE_SOURCE,  /* an image or a recipe to read */
    ROLE_NAMES,   /* the file of --names */
    ROLE_OUTPUT,  /* the file of `save`, `mesh` or -o */
    ROLE_PREVIEW
} word_role;

typedef struct template_word {
    const char *text;
    size_t value_at; /* where the value begins, after any "--name=" */
    word_role role;
    const vh_step_info *step;     /* whose name, operand or option it is; or NULL */
    const option *command_option; /* for the value of --spacing, --volume or the like */
} template_word;

typedef struct command_template {
    template_word *words; /* those of the steps, and then the values of the command's options */
    size_t step_words, count;
    bool steps_vary;   /* The steps contain a field, other than in the name of an output. */
    bool is_malformed; /* The library will refuse the steps, whatever the cells hold. */
    bool writes;
} command_template;

/* Takes the next token from the text. Returns false at its end. */
bool next_token(const char **text, token *next);
bool has_field(const char *text);
/* Field names match in any letter case. */
bool is_field(const token *field, const char *name);
/* Returns the {k} of slices or the {label} of meshes if the field is that, or else NULL. The
 * library fills it in, even if the list has a column of that name. */
const char *series_field(const template_word *word, const token *field);
/* Gives the value of a field that is not a column, such as {stem}. */
void built_in_field(const token *field, const char *input, size_t row, char value[PATH_MAX]);

/* The caller frees `out->words`, even after a failure. */
exit_status template_parse(const arguments *args, command_template *out);
/* Refuses a field that is neither built in nor a column of the list. */
exit_status template_check(const command_template *line, const arguments *args, const table *list);
bool template_uses(const command_template *line, const char *name);

static inline bool is_value(const template_word *word) {
    return word->role == ROLE_VALUE || word->role == ROLE_NUMBER || word->role == ROLE_LENGTHS;
}

static inline bool is_written(const template_word *word) {
    return word->role == ROLE_OUTPUT || word->role == ROLE_PREVIEW;
}

#endif
