#include "table_option.h"

#include "signals.h"
#include "table_layout.h"
#include "util/names.h"
#include "util/paths.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

static exit_status check_against(vh_context *context, const char *table, const char *input) {
    vh_path_list *paths = NULL;
    vh_status status = vh_path_list_add(context, &paths, table, VH_PATH_WRITTEN, 0);
    if (status == VH_OK && input)
        status = vh_path_list_add(context, &paths, input, VH_PATH_READ, 1);
    const bool conflicts = status == VH_OK && vh_path_list_conflict(paths);
    vh_path_list_free(paths);
    if (conflicts)
        return FAIL(STATUS_USAGE, "--table %s would replace the input %s; give it another name",
                    table, input);
    return checked(context, status);
}

/* The other outputs are images or meshes, so a table that is neither, also behind a link, cannot be
 * one. */
exit_status check_table(vh_context *context, const arguments *args, const vh_chain *chain) {
    if (!args->table)
        return STATUS_DONE;
    char target[PATH_MAX], folder[PATH_MAX];
    vh_resolve_path(args->table, target);
    if (vh_format_of_name(args->table) || vh_format_of_name(target))
        return FAIL(STATUS_USAGE, "--table %s: that is an image's name; end it with .csv",
                    args->table);
    if (vh_output_field(args->table) || vh_output_field(target))
        return FAIL(STATUS_USAGE, "--table %s: that is a mesh's name; end it with .csv",
                    args->table);
    const char *const inputs[] = {args->operand, args->second_operand, args->image, args->names};
    for (size_t index = 0; index < VH_COUNT(inputs); index++)
        TRY(check_against(context, args->table, inputs[index]));
    const char *needed;
    for (size_t index = 0; chain && (needed = vh_chain_needed_file(chain, index)); index++)
        TRY(check_against(context, args->table, needed));
    TRY(check_replaceable(args->table));
    vh_folder_name(target, folder);
    if (access(folder, W_OK) != 0)
        return FAIL(STATUS_DATA, "%s: cannot be written: %s", args->table, strerror(errno));
    return STATUS_DONE;
}

static exit_status put_table(FILE *file, const measurements *rows, table_layout *layout) {
    if (!layout_add(layout, rows))
        return FAIL_MEMORY();
    put_header(file, layout, "");
    return put_rows(file, layout, "", rows) ? check_json() : FAIL_MEMORY();
}

exit_status stage_table(const arguments *args, const measurements *rows, staged_file *out) {
    if (!args->table)
        return STATUS_DONE;
    TRY(staged_open(args->table, out));
    table_layout layout = {0};
    const exit_status status = put_table(out->file, rows, &layout);
    layout_free(&layout);
    TRY(status);
    TRY(staged_sync(out));
    return interrupted() ? STATUS_DATA : STATUS_DONE;
}

exit_status stage_one_table(const arguments *args, const vh_table *table, staged_file *out) {
    measurements rows = {0};
    const exit_status status = !args->table || measurements_add(&rows, "", table)
                                   ? stage_table(args, &rows, out)
                                   : FAIL_MEMORY();
    measurements_free(&rows);
    return status;
}

exit_status commit_table(const arguments *args, staged_file *staged) {
    return args->table ? staged_commit(staged) : STATUS_DONE;
}
