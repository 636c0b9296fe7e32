#include "chain/recipe.h"

#include "util/decoding.h"
#include "util/spelling.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

/* Stored recipes rely on these, so they may only grow. */
enum { MAX_DEPTH = 16, MAX_MIB = 1, MAX_BYTES = MAX_MIB << 20 };

static char *path_beside(const vh_recipe *parent, const char *name) {
    const char *slash = parent && name[0] != '/' ? strrchr(parent->name, '/') : NULL;
    if (!slash)
        return strdup(name);
    char *path;
    const int folder_length = (int)(slash + 1 - parent->name);
    return asprintf(&path, "%.*s%s", folder_length, parent->name, name) < 0 ? NULL : path;
}

static vh_status refuse_name(vh_context *context, const char *name) {
    vh_spelling spelling = {.typed = name};
    for (size_t index = 0; vh_recipe_at(index); index++)
        vh_spelling_offer(&spelling, vh_recipe_at(index)->name);
    if (spelling.best)
        return vh_fail(context, VH_ERROR_ARGUMENT,
                       "recipe %s: no such file or built-in recipe; did you mean '%s'?", name,
                       spelling.best);
    return vh_fail(context, VH_ERROR_ARGUMENT,
                   "recipe %s: no such file or built-in recipe; `voxhalo help recipe` shows them",
                   name);
}

static vh_status fail_reading(vh_context *context, const vh_recipe *recipe, const char *cause) {
    return vh_fail(context, VH_ERROR_FILE, "recipe %s: %s", recipe->name, cause);
}

/* As Notepad and PowerShell write it. */
static vh_status take_utf16(vh_context *context, vh_recipe *recipe, char *text) {
    bool is_text;
    char *decoded = vh_decode(text, recipe->bytes, &is_text);
    if (!decoded)
        return vh_fail_memory(context);
    snprintf(text, MAX_BYTES + 2, "%s", decoded);
    recipe->bytes = strlen(text);
    free(decoded);
    return is_text ? VH_OK
                   : fail_reading(context, recipe,
                                  "the UTF-16 text is damaged or too long; save it as UTF-8");
}

/* A pipe will do, so the size is not asked for. `text` has room for two bytes over the limit. */
static vh_status read_text(vh_context *context, vh_recipe *recipe, FILE *file, char *text) {
    struct stat facts;
    if (fstat(fileno(file), &facts) != 0)
        return fail_reading(context, recipe, strerror(errno));
    if (S_ISDIR(facts.st_mode))
        return fail_reading(context, recipe, "this is a folder; name a text file of steps");
    recipe->device = facts.st_dev;
    recipe->inode = facts.st_ino;
    recipe->bytes = fread(text, 1, MAX_BYTES + 1, file);
    text[recipe->bytes] = '\0';
    if (ferror(file))
        return fail_reading(context, recipe, strerror(errno));
    if (vh_is_utf16(text, recipe->bytes))
        VH_TRY(take_utf16(context, recipe, text));
    if (strlen(text) < recipe->bytes)
        return fail_reading(context, recipe,
                            "this is binary data or UTF-16; a recipe is plain text in UTF-8");
    return VH_OK;
}

static bool is_same_file(const vh_recipe *a, const vh_recipe *b) {
    return a->inode != 0 && a->inode == b->inode && a->device == b->device;
}

static vh_status check_nesting(vh_context *context, vh_recipe *recipe) {
    int depth = 1;
    vh_recipe *outermost = recipe;
    for (; outermost->parent; depth++) {
        outermost = outermost->parent;
        if (is_same_file(outermost, recipe))
            return vh_fail(context, VH_ERROR_ARGUMENT,
                           "recipe %s includes itself, which would never end", recipe->name);
    }
    if (depth > MAX_DEPTH)
        return vh_fail(context, VH_ERROR_ARGUMENT,
                       "recipe %s: recipes nest over %d deep; join some of them", recipe->name,
                       MAX_DEPTH);
    if (outermost != recipe)
        outermost->bytes += recipe->bytes;
    if (outermost->bytes > MAX_BYTES)
        return vh_fail(context, VH_ERROR_ARGUMENT,
                       "recipe %s: it is over the limit of %d MiB, with all that it includes",
                       outermost->name, MAX_MIB);
    return VH_OK;
}

/* The options of the commands that take steps, as tools/options.c declares them. */
static bool is_command_option(const char *word) {
    static const char *const names[] = {
        "-o",           "--output",  "--device", "--against",     "--threads",     "--simd",
        "--gpu-memory", "--spacing", "--volume", "--series",      "--even-slices", "--json",
        "--quiet",      "--preview", "--window", "--list",        "--report",      "--resume",
        "--shard",      "--jobs",    "--memory", "--orientation", "--overwrite",   "--names",
        "--table",      "--gallery"};
    const size_t length = strcspn(word, "=");
    for (size_t index = 0; index < VH_COUNT(names); index++)
        if (strlen(names[index]) == length && strncmp(word, names[index], length) == 0)
            return true;
    return false;
}

/* Word by word, since a comment may be in any encoding. */
static vh_status check_word(vh_context *context, const char *word) {
    bool is_text;
    char *decoded = vh_decode(word, strlen(word), &is_text);
    if (!decoded)
        return vh_fail_memory(context);
    const bool is_utf8 = strcmp(decoded, word) == 0;
    free(decoded);
    if (!is_utf8)
        return vh_fail(context, VH_ERROR_ARGUMENT, "the text is not UTF-8; save it as UTF-8");
    if (is_command_option(word))
        return vh_fail(context, VH_ERROR_ARGUMENT,
                       "%s belongs on the command line; a recipe holds only steps, and writes "
                       "files with `save FILE`",
                       word);
    return VH_OK;
}

static vh_status check_words(vh_context *context, vh_recipe *recipe, int *line) {
    const vh_words *words = &recipe->words;
    if (words->count == 0)
        return VH_OK;
    *line = words->lines[0];
    if (strcmp(basename(words->items[0]), "voxhalo") == 0)
        return vh_fail(context, VH_ERROR_ARGUMENT,
                       "a recipe holds only the steps; take out `voxhalo run INPUT` and the -o");
    if (strcasecmp(words->items[0], "version") == 0) {
        if (words->count < 2 || strcmp(words->items[1], "1") != 0)
            return vh_fail(context, VH_ERROR_ARGUMENT,
                           "voxhalo %s reads only `version 1`; a later one needs a later release",
                           vh_version());
        recipe->first_step = 2;
    }
    for (size_t index = 0; index < words->count; index++) {
        *line = words->lines[index];
        VH_TRY(check_word(context, words->items[index]));
    }
    return VH_OK;
}

static vh_status take_text(vh_context *context, vh_recipe *recipe, const char *text) {
    VH_TRY(check_nesting(context, recipe));
    int line;
    vh_status status = vh_words_split(context, text, &recipe->words, &line);
    if (status == VH_OK)
        status = check_words(context, recipe, &line);
    if (status != VH_OK)
        vh_prefix_error(context, VH_RECIPE_PLACE, recipe->name, line);
    else if (recipe->words.count == recipe->first_step)
        return vh_fail(context, VH_ERROR_ARGUMENT,
                       "recipe %s: it has no steps; it is empty, or all comments", recipe->name);
    return status;
}

static vh_status take_file(vh_context *context, vh_recipe *recipe, const char *name) {
    FILE *file = fopen(recipe->name, "re");
    if (!file && errno == ENOENT && !strpbrk(name, "./"))
        return refuse_name(context, name);
    if (!file)
        return errno == ENOMEM ? vh_fail_memory(context)
                               : fail_reading(context, recipe, strerror(errno));
    char *text = malloc(MAX_BYTES + 2);
    vh_status status = text ? read_text(context, recipe, file, text) : vh_fail_memory(context);
    fclose(file);
    if (status == VH_OK)
        status = take_text(context, recipe, text);
    free(text);
    return status;
}

static vh_status take_built_in(vh_context *context, vh_recipe *recipe, const char *typed,
                               const vh_recipe_info *built_in) {
    struct stat facts;
    if (stat(recipe->name, &facts) == 0 && S_ISREG(facts.st_mode))
        vh_note(context, "recipe %s is the built-in one; write ./%s for the file of that name",
                typed, typed);
    free(recipe->name);
    recipe->name = strdup(built_in->name);
    recipe->built_in =
        recipe->parent && recipe->parent->built_in ? recipe->parent->built_in : built_in;
    recipe->bytes = strlen(built_in->text);
    return recipe->name ? take_text(context, recipe, built_in->text) : vh_fail_memory(context);
}

static vh_status take(vh_context *context, vh_recipe *recipe, const char *name) {
    recipe->name = path_beside(recipe->parent, name);
    if (!recipe->name)
        return vh_fail_memory(context);
    const vh_recipe_info *built_in = vh_recipe_named(name);
    if (built_in)
        return take_built_in(context, recipe, name, built_in);
    return take_file(context, recipe, name);
}

vh_status vh_recipe_enter(vh_context *context, const char *name, vh_recipe **innermost) {
    vh_recipe *recipe = calloc(1, sizeof *recipe);
    if (!recipe)
        return vh_fail_memory(context);
    recipe->parent = *innermost;
    *innermost = recipe;
    const vh_status status = take(context, recipe, name);
    if (status != VH_OK)
        vh_recipe_leave(innermost);
    return status;
}

void vh_recipe_leave(vh_recipe **innermost) {
    vh_recipe *recipe = *innermost;
    *innermost = recipe->parent;
    vh_words_free(&recipe->words);
    free(recipe->name);
    free(recipe);
}
