#include "preflight.h"

#include "../signals.h"
#include "item.h"
#include "step_figures.h"
#include "util/paths.h"

#include <string.h>

/* The owner of a path is a row of the list, or one of these. */
#define OWNER_LIST SIZE_MAX
#define OWNER_REPORT (SIZE_MAX - 1)
#define OWNER_GALLERY (SIZE_MAX - 2)
#define OWNER_TABLE (SIZE_MAX - 3)

static vh_status add_paths(vh_context *context, const item *one, vh_path_list **paths) {
    vh_status status = VH_OK;
    const char *path;
    for (size_t cursor = 0; status == VH_OK && (path = item_next_source(one, &cursor));)
        status = vh_path_list_add(context, paths, path, VH_PATH_READ, one->row);
    for (char *const *output = one->outputs; status == VH_OK && *output; output++)
        status = vh_path_list_add(context, paths, *output, VH_PATH_WRITTEN, one->row);
    return status;
}

/* A gallery removes its old pictures, so none may be an input. `folder` has been resolved. */
static void check_sources(item *one, const char *folder) {
    char resolved[PATH_MAX];
    const char *path;
    for (size_t cursor = 0; folder[0] && (path = item_next_source(one, &cursor));) {
        vh_resolve_path(path, resolved);
        if (strcmp(resolved, folder) != 0 && !vh_is_under(resolved, folder))
            continue;
        one->status = VH_OK;
        one->is_usage_error = true;
        item_fails(
            one, VH_ERROR_ARGUMENT,
            "%s is read, but --gallery keeps its pictures in %s; give the gallery another name",
            path, one->batch->pictures);
    }
}

/* A planned chain has the steps of its recipes, and only the command line those that write. */
static unsigned figures_of(const item *one) {
    unsigned given = 0;
    for (size_t index = 0; one->chain && index < vh_chain_length(one->chain); index++)
        given |= step_figures_of(vh_chain_step(one->chain, index));
    for (size_t index = 0; index < one->batch->line.step_words; index++)
        given |= step_figures_of(one->batch->line.words[index].step);
    return given;
}

static exit_status check_items(vh_context *context, cohort *batch, vh_path_list **paths) {
    item first = {0}; /* Only the status and error of the first failure are kept. */
    size_t planned = 0, failed_alike = 0;
    char pictures[PATH_MAX] = "";
    if (batch->pictures[0])
        vh_resolve_path(batch->pictures, pictures);
    for (size_t row = 0; row < batch->list.rows && !interrupted(); row++) {
        item one;
        const bool is_filled = item_fill(batch, row, &one);
        planned += is_filled;
        if (is_filled && !item_plan(&one, context)) {
            item_fails(&first, one.status, "%s", one.error);
            failed_alike += strcmp(one.error, first.error) == 0;
        }
        batch->step_figures |= figures_of(&one);
        const bool has_memory =
            one.status != VH_ERROR_MEMORY && add_paths(context, &one, paths) == VH_OK;
        check_sources(&one, pictures);
        item_free(&one);
        if (!has_memory)
            return FAIL_MEMORY();
        if (one.is_usage_error)
            return FAIL(STATUS_USAGE, "%s", one.error);
    }
    /* If there is only one item, its own cells may be at fault. */
    const bool is_shared = failed_alike == planned && (!batch->line.steps_vary || planned > 1);
    if (first.status != VH_OK && (is_shared || batch->line.is_malformed))
        return FAIL(exit_status_of(first.status), "%s", first.error);
    return STATUS_DONE;
}

static const char *describe_owner(const cohort *batch, size_t owner, char text[PATH_MAX]) {
    if (owner == OWNER_REPORT)
        return batch->args->report ? "--report" : "the report beside --table";
    if (owner == OWNER_GALLERY)
        return "--gallery";
    if (owner >= OWNER_TABLE)
        return owner == OWNER_LIST ? "--list" : "--table";
    if (!batch->args->list)
        return input_cell(batch, owner);
    snprintf(text, PATH_MAX, "%s (line %zu)", input_cell(batch, owner),
             table_row(&batch->list, owner)->number);
    return text;
}

static exit_status refuse_conflict(const cohort *batch, const vh_path_conflict *found) {
    char first[PATH_MAX], second[PATH_MAX];
    const char *writer = describe_owner(batch, found->writer, first);
    const char *other = describe_owner(batch, found->other, second);
    if (found->kind == VH_CONFLICT_JOINS_INPUT)
        return FAIL(STATUS_USAGE,
                    "%s would add a PNG to the slices in %s, which is read for %s; write it "
                    "elsewhere",
                    writer, found->path, other);
    if (found->kind == VH_CONFLICT_REPLACES_INPUT)
        return FAIL(STATUS_USAGE,
                    "%s would replace %s, which is read for %s; write to another name or folder",
                    writer, found->path, other);
    if (found->writer == found->other)
        return FAIL(STATUS_USAGE, "%s would write %s twice; give each output its own name", writer,
                    found->path);
    if (found->writer >= OWNER_TABLE && found->other >= OWNER_TABLE)
        return FAIL(STATUS_USAGE, "%s and %s would both write %s; give each its own name", writer,
                    other, found->path);
    return FAIL(STATUS_USAGE,
                "%s and %s would both write %s; put {stem}, {parent}, {name}, {row} or a column "
                "in its name to tell them apart",
                writer, other, found->path);
}

static exit_status check_all(vh_context *context, cohort *batch, vh_path_list **paths) {
    const arguments *args = batch->args;
    if (args->list)
        TRY(checked(context,
                    vh_path_list_add(context, paths, args->list, VH_PATH_READ, OWNER_LIST)));
    for (int shard = 1; batch->report[0] && shard <= args->shards; shard++) {
        char path[PATH_MAX];
        TRY(report_path(args, shard, path));
        TRY(checked(context,
                    vh_path_list_add(context, paths, path, VH_PATH_WRITTEN, OWNER_REPORT)));
        TRY(shard_path(args, "--table", args->table, shard, path));
        if (path[0])
            TRY(checked(context,
                        vh_path_list_add(context, paths, path, VH_PATH_WRITTEN, OWNER_TABLE)));
    }
    for (int shard = 1; args->gallery && shard <= args->shards; shard++) {
        char page[PATH_MAX], folder[PATH_MAX];
        TRY(gallery_paths(args, shard, page, folder));
        TRY(checked(context,
                    vh_path_list_add(context, paths, page, VH_PATH_WRITTEN, OWNER_GALLERY)));
        TRY(checked(context,
                    vh_path_list_add(context, paths, folder, VH_PATH_WRITTEN, OWNER_GALLERY)));
    }
    TRY(check_items(context, batch, paths));
    const vh_path_conflict *found = vh_path_list_conflict(*paths);
    return found ? refuse_conflict(batch, found) : STATUS_DONE;
}

exit_status preflight(vh_context *context, cohort *batch) {
    vh_path_list *paths = NULL;
    const exit_status status = check_all(context, batch, &paths);
    vh_path_list_free(paths);
    return status;
}
