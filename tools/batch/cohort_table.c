#include "cohort_table.h"

#include "../cells.h"
#include "../staged_file.h"
#include "../table_layout.h"
#include "report.h"
#include "util/names.h"
#include "util/paths.h"
#include "util/sync.h"
#include "util/text.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* The pause between two writes of the file is this many times as long as a write. */
enum { PAUSE_FACTOR = 30, MIN_PAUSE_MS = 200 };

#define FILE_KEY_START "table "

typedef struct table_entry {
    char *lead;                         /* its input and the list's cells, as CSV */
    size_t input_length;                /* in `lead` */
    char fingerprint[FINGERPRINT_SIZE]; /* the key of its rows, or "" */
    const struct table_entry *rival;    /* an item whose rows, once it has any, replace these */
    bool is_gone; /* It is no item, and its input is missing, perhaps because it was moved. */
} table_entry;

/* The store knows the file by the checksums that it has before and after the latest renaming. */
typedef struct file_checksums {
    uint64_t before, after;
} file_checksums;

/* If a report serves as the list, its own columns are left out. */
static bool is_copied(const table *list, size_t column) {
    const char *name = table_name(list, column);
    return column != list->input && name[0] && !(is_report(list) && is_own_column(name));
}

/* Closes a stream of open_memstream's. */
static exit_status close_text(FILE *line, char *const *text) {
    const bool failed = ferror(line);
    return fclose(line) != 0 || failed || !*text ? FAIL_MEMORY() : check_json();
}

/* The cells come from a row of the list, or if that is NO_ROW, from one of the previous report. */
static exit_status format_lead(const previous_run *previous, size_t list_row, size_t report_row,
                               table_entry *entry) {
    const table *list = &previous->batch->list;
    size_t size;
    FILE *line = open_memstream(&entry->lead, &size);
    if (!line)
        return FAIL_MEMORY();
    put_text(line, list_row != NO_ROW ? input_cell(previous->batch, list_row)
                                      : previous_cell(previous, report_row, INPUT_COLUMN));
    entry->input_length = (size_t)ftell(line);
    for (size_t column = 0; column < list->columns; column++) {
        if (!is_copied(list, column))
            continue;
        char name[NAME_MAX];
        snprintf(name, sizeof name, "%s%s", is_own_column(table_name(list, column)) ? "list_" : "",
                 table_name(list, column));
        const char *cell = list_row != NO_ROW ? table_cell(list, list_row, column)
                                              : previous_cell(previous, report_row, name);
        fputc(',', line);
        put_number_or_text(line, cell);
    }
    return close_text(line, &entry->lead);
}

/* Tells whether the set lacked the entry's cells, and adds them. Any path to its input counts. */
static bool take_cells(json_t *taken, const table_entry *entry, const char *input) {
    char path[PATH_MAX];
    vh_resolve_path(input, path);
    const char *rest = entry->lead + entry->input_length;
    if (!json_object_get(taken, path))
        json_object_set_new_nocheck(taken, path, json_object());
    const bool is_new = !json_object_get(json_object_get(taken, path), rest);
    json_object_set_new_nocheck(json_object_get(taken, path), rest, json_true());
    return is_new;
}

/* Gives an entry to each row that the report keeps for another input. Of those that would look
 * alike in the table, an item counts, or else the last row. */
static exit_status add_other_inputs(cohort_table *csv, json_t *taken) {
    const previous_run *previous = csv->previous;
    const cohort *batch = previous->batch;
    table_entry *others = csv->entries + batch->items;
    for (size_t index = 0; index < batch->items; index++) {
        take_cells(taken, &csv->entries[index], input_cell(batch, item_row(batch, index)));
        if (previous->items[index].rival != NO_ROW)
            others[previous->items[index].rival].rival = &csv->entries[index];
    }
    for (size_t row = previous->report.rows; row-- > 0;) {
        table_entry *other = &others[row];
        if (!previous->is_unmatched[row] && !other->rival)
            continue;
        TRY(format_lead(previous, NO_ROW, row, other));
        const char *input = previous_cell(previous, row, INPUT_COLUMN);
        const char *fingerprint = previous_cell(previous, row, "fingerprint");
        if (take_cells(taken, other, input) && row_store_has(csv->store, fingerprint) &&
            !previous_cell(previous, row, "error")[0])
            snprintf(other->fingerprint, FINGERPRINT_SIZE, "%s", fingerprint);
        other->is_gone = !path_exists(input);
    }
    return check_json();
}

/* An input that is gone has been moved if an item has the same content and the same steps. */
static exit_status drop_moved_inputs(cohort_table *csv) {
    const size_t items = csv->previous->batch->items, length = 1 + 2 * PART_LENGTH;
    json_t *measured = json_object();
    for (size_t index = 0; csv->entry_count > items && index < csv->entry_count; index++) {
        table_entry *entry = &csv->entries[index];
        char key[FINGERPRINT_SIZE];
        snprintf(key, sizeof key, "%.*s", (int)length, entry->fingerprint);
        if (index < items)
            json_object_set_new_nocheck(measured, key, json_true());
        else if (entry->is_gone && json_object_get(measured, key))
            entry->fingerprint[0] = '\0';
    }
    json_decref(measured);
    return check_json();
}

static void file_key(const cohort_table *csv, char key[FINGERPRINT_SIZE]) {
    snprintf(key, FINGERPRINT_SIZE, FILE_KEY_START "%016" PRIx64,
             checksum_text(0, vh_base_name(csv->previous->batch->table)));
}

static exit_status take_checksum(const char *path, uint64_t *sum) {
    const int error = checksum_file(path, sum);
    return error ? FAIL(STATUS_DATA, "%s: cannot be read: %s", path, strerror(error)) : STATUS_DONE;
}

/* Fails if the file holds something that voxhalo did not write. Gives its checksum. */
static exit_status check_file(const cohort_table *csv, uint64_t *sum) {
    const cohort *batch = csv->previous->batch;
    *sum = 0;
    if (!has_content(batch->table))
        return STATUS_DONE;
    TRY(take_checksum(batch->table, sum));
    char key[FINGERPRINT_SIZE], *bytes = NULL;
    file_key(csv, key);
    const bool is_known = row_store_has(csv->store, key);
    size_t size = 0;
    const exit_status status =
        is_known ? row_store_get(csv->store, key, &bytes, &size) : STATUS_DONE;
    file_checksums known = {0};
    if (status == STATUS_DONE && size == sizeof known)
        memcpy(&known, bytes, size);
    free(bytes);
    if (status != STATUS_DONE || (is_known && (*sum == known.before || *sum == known.after)))
        return status;
    if (batch->overwrites) {
        note("%s %s, and --overwrite replaces it", batch->table,
             is_known ? "had changed since it was written" : "held something else");
        *sum = 0;
        return STATUS_DONE;
    }
    if (is_known)
        return FAIL(STATUS_DATA,
                    "%s has changed since it was written, and is kept; move it away, "
                    "and --resume then writes all rows without measuring them again",
                    batch->table);
    return FAIL(STATUS_DATA,
                "%s is kept, since it is not known as the table of the report %s; move it away, "
                "name another table, or add --overwrite to replace it" OVERWRITE_WARNING,
                batch->table, batch->report);
}

exit_status cohort_table_open(const previous_run *previous, row_store *store, cohort_table *out) {
    const cohort *batch = previous->batch;
    if (!batch->table[0])
        return STATUS_DONE;
    const size_t count = batch->items + (batch->resumes ? previous->report.rows : 0);
    *out = (cohort_table){
        .previous = previous, .store = store, .entries = calloc(count + 1, sizeof *out->entries)};
    if (!out->entries)
        return FAIL_MEMORY();
    out->entry_count = count;
    for (size_t index = 0; index < batch->items; index++) {
        TRY(format_lead(previous, item_row(batch, index), NO_ROW, &out->entries[index]));
        if (previous->items[index].has_rows)
            memcpy(out->entries[index].fingerprint, previous->items[index].fingerprint,
                   FINGERPRINT_SIZE);
    }
    json_t *taken = json_object();
    const exit_status status = batch->resumes ? add_other_inputs(out, taken) : STATUS_DONE;
    json_decref(taken);
    TRY(status);
    TRY(check_replaceable(batch->table));
    uint64_t sum;
    return batch->overwrites ? STATUS_DONE : check_file(out, &sum);
}

void cohort_table_free(cohort_table *csv) {
    for (size_t index = 0; index < csv->entry_count; index++)
        free(csv->entries[index].lead);
    free(csv->entries);
}

exit_status cohort_table_set(cohort_table *csv, size_t index, const char *fingerprint,
                             const measurements *rows) {
    if (!csv->entries)
        return STATUS_DONE;
    if (fingerprint)
        TRY(row_store_put(csv->store, fingerprint, rows->bytes, rows->size));
    csv->is_written &= !fingerprint && !csv->entries[index].fingerprint[0];
    snprintf(csv->entries[index].fingerprint, FINGERPRINT_SIZE, "%s",
             fingerprint ? fingerprint : "");
    return STATUS_DONE;
}

static bool has_rows(const table_entry *entry) {
    return entry->fingerprint[0] && !(entry->rival && entry->rival->fingerprint[0]);
}

exit_status cohort_table_get(const cohort_table *csv, size_t index, measurements *out) {
    *out = (measurements){0};
    if (!csv->entries || !has_rows(&csv->entries[index]))
        return STATUS_DONE;
    TRY(row_store_get(csv->store, csv->entries[index].fingerprint, &out->bytes, &out->size));
    return measurements_parse(out) ? STATUS_DONE : FAIL_MEMORY();
}

/* A column of the list whose name the table has gets list_ before it, as in the report. */
static bool put_list_name(FILE *line, const table *list, const char *wanted,
                          const table_layout *layout) {
    char *name = strdup(wanted);
    for (bool is_taken = layout_has(layout, wanted); name && is_taken;) {
        char *taken = name;
        if (asprintf(&name, "list_%s", taken) < 0)
            name = NULL;
        free(taken);
        is_taken = name && table_has(list, name);
    }
    if (!name)
        return false;
    fputc(',', line);
    put_text(line, name);
    free(name);
    return true;
}

static exit_status format_names(const table *list, const table_layout *layout, char **names) {
    size_t size;
    FILE *line = open_memstream(names, &size);
    if (!line)
        return FAIL_MEMORY();
    fputs(INPUT_COLUMN, line);
    bool is_done = true;
    for (size_t column = 0; is_done && column < list->columns; column++)
        is_done =
            !is_copied(list, column) || put_list_name(line, list, table_name(list, column), layout);
    TRY(close_text(line, names));
    return is_done ? STATUS_DONE : FAIL_MEMORY();
}

/* Without a file, it finds the layout. With one, it writes the rows in that layout. */
static exit_status visit_entries(const cohort_table *csv, table_layout *layout, FILE *file) {
    for (size_t index = 0; index < csv->entry_count; index++) {
        const table_entry *entry = &csv->entries[index];
        if (!has_rows(entry))
            continue;
        measurements rows;
        exit_status status = cohort_table_get(csv, index, &rows);
        if (status == STATUS_DONE &&
            !(file ? put_rows(file, layout, entry->lead, &rows) : layout_add(layout, &rows)))
            status = FAIL_MEMORY();
        measurements_free(&rows);
        TRY(status);
        layout_add_text(layout, entry->lead);
    }
    return check_json();
}

static exit_status put_table(const cohort_table *csv, table_layout *layout, FILE *file) {
    TRY(visit_entries(csv, layout, NULL));
    char *names = NULL;
    const exit_status status = format_names(&csv->previous->batch->list, layout, &names);
    if (status == STATUS_DONE) {
        layout_add_text(layout, names);
        put_header(file, layout, names);
    }
    free(names);
    TRY(status);
    return visit_entries(csv, layout, file);
}

/* The store learns of the new file before that gets its name, so that it is ours after any kill. */
static exit_status replace_file(cohort_table *csv, table_layout *layout, staged_file *staged) {
    const char *path = csv->previous->batch->table;
    const int error = vh_make_folders_for(path);
    if (error)
        return FAIL(STATUS_DATA, "%s: its folder cannot be made: %s", path, strerror(error));
    TRY(drop_moved_inputs(csv));
    TRY(staged_open(path, staged));
    TRY(put_table(csv, layout, staged->file));
    TRY(staged_sync(staged));
    file_checksums sums;
    TRY(take_checksum(staged->temporary, &sums.after));
    TRY(check_file(csv, &sums.before));
    char key[FINGERPRINT_SIZE];
    file_key(csv, key);
    TRY(row_store_put(csv->store, key, &sums, sizeof sums));
    TRY(row_store_sync(csv->store));
    if (sums.before == sums.after)
        return STATUS_DONE;
    if (!csv->previous->batch->overwrites) /* That waited for the disk, so it is checked again. */
        TRY(check_file(csv, &sums.before));
    return staged_commit(staged);
}

static exit_status write_file(cohort_table *csv) {
    const double start_ms = vh_now_ms();
    table_layout layout = {0};
    staged_file staged = {0};
    const exit_status status = replace_file(csv, &layout, &staged);
    staged_close(&staged);
    if (layout.count > 0) /* The first rows appear at once. */
        csv->write_due_ms =
            vh_now_ms() + fmax(MIN_PAUSE_MS, PAUSE_FACTOR * (vh_now_ms() - start_ms));
    csv->is_written = status == STATUS_DONE;
    layout_free(&layout);
    return status;
}

exit_status cohort_table_refresh(cohort_table *csv) {
    return csv->entries && !csv->is_written && vh_now_ms() >= csv->write_due_ms ? write_file(csv)
                                                                                : STATUS_DONE;
}

static bool is_needed(const void *fingerprints, const char *key) {
    return json_object_get(fingerprints, key) || vh_starts_with(key, FILE_KEY_START);
}

exit_status cohort_table_finish(cohort_table *csv) {
    if (!csv->entries)
        return STATUS_DONE;
    TRY(write_file(csv));
    size_t others = 0;
    for (size_t index = csv->previous->batch->items; index < csv->entry_count; index++)
        others += has_rows(&csv->entries[index]);
    if (others > 0)
        note("%s ends with the rows of %zu other input%s, which the summary leaves out",
             csv->previous->batch->table, others, others > 1 ? "s" : "");
    json_t *fingerprints = json_object();
    for (const table_entry *entry = csv->entries; entry < csv->entries + csv->entry_count; entry++)
        json_object_set_new_nocheck(fingerprints, entry->fingerprint, json_true());
    exit_status status = check_json();
    if (status == STATUS_DONE)
        status = row_store_compact(csv->store, is_needed, fingerprints);
    json_decref(fingerprints);
    return status;
}
