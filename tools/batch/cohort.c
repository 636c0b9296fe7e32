#include "cohort.h"

#include "../cells.h"
#include "util/names.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum { MAX_TABLE_MIB = 512 };

/* It comes first, so that a pattern for the tables of all shards does not match their reports. */
#define REPORT_PREFIX "report-"

/* Returns 0 or an errno. The file may be a pipe, whose size is not known in advance. */
static int read_all(FILE *file, char **bytes, size_t *size) {
    struct stat facts;
    if (fstat(fileno(file), &facts) == 0 && facts.st_size >= (off_t)MAX_TABLE_MIB << 20)
        return EFBIG;
    for (size_t room = BUFSIZ; room <= (size_t)MAX_TABLE_MIB << 20; room *= 2) {
        char *larger = realloc(*bytes, room);
        if (!larger)
            return ENOMEM;
        *bytes = larger;
        *size += fread(*bytes + *size, 1, room - *size, file);
        if (*size < room)
            return ferror(file) ? errno : 0;
    }
    return EFBIG;
}

exit_status load_table(const char *path, bool must_parse, table *out) {
    char *bytes = NULL;
    size_t size = 0;
    FILE *file = fopen(path, "re");
    const int error = file ? read_all(file, &bytes, &size) : errno;
    if (file)
        fclose(file);
    const bool is_parsed = !error && table_parse(bytes, size, out);
    free(bytes);
    if (error == ENOMEM || strcmp(out->error, "out of memory") == 0)
        return FAIL_MEMORY();
    if (error == EFBIG && must_parse)
        return FAIL(STATUS_DATA, "%s: a list or report must be under %d MiB; split the cohort",
                    path, MAX_TABLE_MIB);
    if (error && error != EFBIG)
        return FAIL(STATUS_DATA, "%s: cannot be opened: %s", path, strerror(error));
    return is_parsed || !must_parse ? STATUS_DONE : FAIL(STATUS_DATA, "%s: %s", path, out->error);
}

bool is_report(const table *csv) {
    return table_has(csv, "fingerprint");
}

static exit_status load_list(const arguments *args, table *list) {
    if (!args->list)
        return table_of_inputs(args->inputs, args->input_count, list) ? STATUS_DONE : FAIL_MEMORY();
    TRY(load_table(args->list, true, list));
    if (list->rows == 0)
        return FAIL(STATUS_DATA, "%s: there is no row under the header; add one for each input",
                    args->list);
    /* A report, or some of its rows, can serve as a list. So can a gallery's ticks. */
    if (is_report(list) || table_has(list, TICK_COLUMN))
        for (const table_line *line = list->lines; line <= list->lines + list->rows; line++)
            for (size_t at = line->first_cell; at < line->first_cell + line->cells; at++)
                list->cells[at] = unescaped(list->cells[at]);
    return STATUS_DONE;
}

exit_status shard_path(const arguments *args, const char *flag, const char *name, int shard,
                       char path[PATH_MAX]) {
    const char *rest = name, *noun = flag + strlen("--");
    const char *ending = name == args->gallery ? ".html" : ".csv";
    path[0] = '\0';
    if (!name)
        return STATUS_DONE;
    int length = 0;
    for (token next; length < PATH_MAX && next_token(&rest, &next);) {
        if (next.kind == TOKEN_TEXT)
            length +=
                snprintf(path + length, PATH_MAX - length, "%.*s", (int)next.length, next.text);
        else if (is_field(&next, "shard"))
            length += snprintf(path + length, PATH_MAX - length, "%d", shard);
        else
            return FAIL(STATUS_USAGE, "%s %s: one %s holds all items, so its only field is {shard}",
                        flag, name, noun);
    }
    if (length >= PATH_MAX - (int)strlen(REPORT_PREFIX))
        return FAIL(STATUS_USAGE, "%s %.60s...: the path is too long", flag, name);
    if (vh_format_of_name(path)) /* This happens after --report *.nii. */
        return FAIL(STATUS_USAGE, "%s %s: that is an image's name; end it with %s", flag, name,
                    ending);
    if (!has_field(name) && args->shards > 1)
        return FAIL(STATUS_USAGE,
                    "%s %s: every shard would write this file; put {shard} in its name, like "
                    "'%s-{shard}%s'",
                    flag, name, noun, ending);
    return STATUS_DONE;
}

exit_status report_path(const arguments *args, int shard, char path[PATH_MAX]) {
    if (args->report || !args->table)
        return shard_path(args, "--report", args->report, shard, path);
    TRY(shard_path(args, "--table", args->table, shard, path));
    char *name = path + (vh_base_name(path) - path);
    memmove(name + strlen(REPORT_PREFIX), name, strlen(name) + 1);
    memcpy(name, REPORT_PREFIX, sizeof REPORT_PREFIX - 1);
    return STATUS_DONE;
}

exit_status gallery_paths(const arguments *args, int shard, char page[PATH_MAX],
                          char folder[PATH_MAX]) {
    folder[0] = '\0';
    TRY(shard_path(args, "--gallery", args->gallery, shard, page));
    if (!page[0])
        return STATUS_DONE;
    if (!vh_name_ends(page, ".html") && !vh_name_ends(page, ".htm"))
        return FAIL(STATUS_USAGE, "--gallery %s: it is a web page, so end its name with .html",
                    args->gallery);
    if (snprintf(folder, PATH_MAX, "%.*s_files", (int)(strrchr(page, '.') - page), page) >=
        PATH_MAX - NAME_MAX)
        return FAIL(STATUS_USAGE, "--gallery %.60s...: the path is too long", args->gallery);
    return STATUS_DONE;
}

exit_status cohort_load(const arguments *args, cohort *out) {
    const bool has_report = args->report || args->table;
    *out = (cohort){.args = args,
                    .resumes = args->given[OPTION_RESUME] != NULL,
                    .overwrites = args->given[OPTION_OVERWRITE] != NULL,
                    .takes_checksums = has_report || wants_json()};
    if (args->list && args->input_count > 0)
        return FAIL(STATUS_USAGE, "%s is given beside --list; name the inputs in one way only",
                    args->inputs[0]);
    if (!args->list && args->input_count == 0)
        return FAIL(STATUS_USAGE, "no input is given; name files before --, or use --list FILE");
    if (out->resumes && !has_report)
        return FAIL(STATUS_USAGE, "--resume needs a report, which shows what made each output; add "
                                  "--report report.csv");
    TRY(template_parse(args, &out->line));
    if (!out->line.writes && !has_report && !args->gallery)
        return FAIL(STATUS_USAGE,
                    "nothing would be written; add -o TEMPLATE, --report CSV, --table CSV, "
                    "--gallery HTML, --preview TEMPLATE or a save step");
    TRY(load_list(args, &out->list));
    out->items = (out->list.rows + (size_t)(args->shards - args->shard)) / (size_t)args->shards;
    TRY(shard_path(args, "--table", args->table, args->shard, out->table));
    TRY(report_path(args, args->shard, out->report));
    TRY(gallery_paths(args, args->shard, out->gallery, out->pictures));
    return template_check(&out->line, args, &out->list);
}

void cohort_free(cohort *batch) {
    table_free(&batch->list);
    free(batch->line.words);
}
