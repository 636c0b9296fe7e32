#include "gallery.h"

#include "../batch/report.h"
#include "../cells.h"
#include "../json.h"
#include "page.h"
#include "pictures.h"
#include "util/names.h"
#include "util/sync.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define STORE_NAME ".voxhalo-cards"
#define BEFORE_CHANGE "The picture and the figures are those of the result before that change."

enum { KEY_SIZE = PART_LENGTH + 1 };

static bool is_listed_column(const table *list, size_t column) {
    const char *name = table_name(list, column);
    return column != list->input && name[0] && strcasecmp(name, TICK_COLUMN) != 0;
}

/* Gives the header of the list for NO_ROW. */
static const char *cell_at(const table *list, size_t row, size_t column) {
    return row == NO_ROW ? table_name(list, column) : table_cell(list, row, column);
}

static json_t *cells_json(const table *list, size_t row) {
    json_t *cells = json_array();
    for (size_t column = 0; column < list->columns; column++)
        if (is_listed_column(list, column))
            json_array_append_new(cells, text_json(cell_at(list, row, column)));
    return cells;
}

/* Returns the line that the page exports for a ticked row, or NULL when out of memory. */
static json_t *exported_line(const table *list, size_t row) {
    char *text = NULL;
    size_t size;
    FILE *line = open_memstream(&text, &size);
    if (!line)
        return NULL;
    put_text(line, cell_at(list, row, list->input));
    for (size_t column = 0; column < list->columns; column++) {
        if (!is_listed_column(list, column))
            continue;
        const char *cell = cell_at(list, row, column);
        fputc(',', line);
        put_number_or_text(line, cell);
    }
    const bool failed = fputs(row == NO_ROW ? "," TICK_COLUMN : ",bad", line) < 0 || ferror(line);
    json_t *value = fclose(line) != 0 || failed || !text ? NULL : text_json(text);
    free(text);
    return value;
}

static void add_notes(json_t *notes, const char *text) {
    while (*text) {
        const char *end = strstr(text, NOTE_SEPARATOR);
        const size_t length = end ? (size_t)(end - text) : strlen(text);
        json_array_append_new(notes, json_stringn(text, length));
        text += length + (end ? strlen(NOTE_SEPARATOR) : 0);
    }
}

/* A hundred names in each of thousands of cards would be most of the page. */
static void share_names(gallery *page, json_t *names) {
    const char *label;
    json_t *name;
    void *next;
    json_object_foreach_safe(names, next, label, name) {
        if (!json_object_get(page->names, label))
            json_object_set(page->names, label, name);
        if (json_equal(json_object_get(page->names, label), name))
            json_object_del(names, label);
    }
}

/* `members` may have an error, notes, and what card_finish gave. `changed` is a note or "". */
static exit_status set_card(gallery *page, size_t index, const char *status, json_t *members,
                            const char *changed) {
    const cohort *batch = page->batch;
    const size_t row = item_row(batch, index);
    json_t *notes = json_array();
    add_notes(notes, text_of(members, "notes"));
    if (changed[0]) {
        json_array_append_new(notes, text_json(changed));
        add_notes(notes, BEFORE_CHANGE);
    }
    share_names(page, json_object_get(members, "names"));
    if (json_object_get(members, "picture"))
        json_object_set_new(page->pictures, text_of(members, "picture"), json_true());
    json_t *card =
        json_pack("{so ss so so so}", "input", text_json(input_cell(batch, row)), "status",
                  changed[0] ? "changed" : status, "notes", notes, "cells",
                  cells_json(&batch->list, row), "csv", exported_line(&batch->list, row));
    json_object_update_missing(card, members);
    page->cards[index] = page_card_text(card);
    json_decref(card);
    return page->cards[index] ? check_json() : FAIL_MEMORY();
}

/* A picture shows the path of its input, which the fingerprint leaves out. */
static void make_key(const gallery *page, size_t index, const char *fingerprint,
                     char key[KEY_SIZE]) {
    const char *input = input_cell(page->batch, item_row(page->batch, index));
    snprintf(key, KEY_SIZE, "%016" PRIx64, checksum_text(checksum_text(0, fingerprint), input));
    json_object_set_new(page->keys, key, json_true());
}

static exit_status restore_card(gallery *page, size_t index, const item_history *past) {
    char key[KEY_SIZE], *text = NULL;
    size_t size = 0;
    make_key(page, index, past->fingerprint, key);
    exit_status status = STATUS_DONE;
    if (row_store_has(&page->store, key))
        status = row_store_get(&page->store, key, &text, &size);
    json_t *members = text && status == STATUS_DONE ? json_loadb(text, size, 0, NULL) : NULL;
    if (members && has_picture(page->batch->pictures, text_of(members, "picture")))
        status = set_card(page, index, "ok", members, past->message ? past->message : "");
    json_decref(members);
    free(text);
    return status;
}

static exit_status restore_cards(gallery *page, previous_run *previous) {
    for (size_t index = 0; index < page->batch->items; index++) {
        item_history *past = &previous->items[index];
        if (!past->is_finished)
            continue;
        TRY(restore_card(page, index, past));
        if (!page->cards[index])
            previous_recheck(previous, index);
    }
    return STATUS_DONE;
}

/* Another batch would remove this one's pictures. A file system without locks gives another error.
 */
static exit_status lock_folder(gallery *page, const char *file_inside) {
    const char *folder = page->batch->pictures;
    page->is_new = !path_exists(folder);
    const int error = vh_make_folders_for(file_inside);
    if (!error && access(folder, W_OK) == 0)
        page->folder = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (page->folder < 0)
        return FAIL(STATUS_DATA, "%s: it cannot be the folder of the gallery's pictures: %s",
                    folder, strerror(error ? error : errno));
    if (flock(page->folder, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK)
        return STATUS_DONE;
    page->is_new = false;
    return FAIL(STATUS_DATA,
                "%s: another batch is writing this gallery; wait for it, or name another",
                page->batch->gallery);
}

exit_status gallery_open(previous_run *previous, gallery *out) {
    const cohort *batch = previous->batch;
    if (!batch->gallery[0])
        return STATUS_DONE;
    *out = (gallery){.batch = batch,
                     .folder = -1,
                     .store.descriptor = -1,
                     .cards = calloc(batch->items + 1, sizeof *out->cards),
                     .names = json_object(),
                     .pictures = json_object(),
                     .keys = json_object()};
    if (!out->cards)
        return FAIL_MEMORY();
    char store[PATH_MAX + sizeof STORE_NAME];
    snprintf(store, sizeof store, "%s/" STORE_NAME, batch->pictures);
    TRY(page_check(batch->gallery, batch->overwrites));
    TRY(lock_folder(out, store));
    if (batch->report[0])
        TRY(row_store_open_at(store, &out->store));
    return restore_cards(out, previous);
}

static exit_status store_card(gallery *page, size_t index, const char *fingerprint,
                              const json_t *members) {
    char key[KEY_SIZE], *text = page_card_text(members);
    make_key(page, index, fingerprint, key);
    exit_status status = text ? check_json() : FAIL_MEMORY();
    if (status == STATUS_DONE)
        status = row_store_put(&page->store, key, text, strlen(text));
    free(text);
    return status;
}

exit_status gallery_add(gallery *page, size_t index, const json_t *outcome, json_t *measured) {
    if (!page->batch)
        return STATUS_DONE;
    /* After an error, a picture would show a result that was not written. */
    json_t *error = json_object_get(outcome, "error");
    json_t *members = error ? json_pack("{sO}", "error", error) : json_incref(measured);
    json_object_set(members, "notes", json_object_get(outcome, "notes"));
    exit_status status = STATUS_DONE;
    if (!error && page->batch->report[0])
        status = store_card(page, index, text_of(outcome, "fingerprint"), members);
    if (status == STATUS_DONE)
        status = set_card(page, index, text_of(outcome, "status"), members,
                          text_of(outcome, SKIPPED_KEY));
    json_decref(members);
    return status;
}

static json_t *address_json(const char *name) {
    char address[3 * PATH_MAX] = "", *end = address;
    for (const unsigned char *byte = (const unsigned char *)name; *byte; byte++)
        end += snprintf(end, sizeof "%FF", isalnum(*byte) || strchr("-_.", *byte) ? "%c" : "%%%02X",
                        *byte);
    return json_string(address);
}

static json_t *steps_json(const arguments *args) {
    json_t *words = json_array();
    for (size_t index = 0; index < args->step_word_count; index++)
        json_array_append_new(words, text_json(args->step_words[index]));
    return words;
}

static bool is_needed(const void *keys, const char *key) {
    return json_object_get(keys, key) != NULL;
}

exit_status gallery_finish(gallery *page) {
    const cohort *batch = page->batch;
    if (!batch)
        return STATUS_DONE;
    for (size_t index = 0; index < batch->items; index++)
        if (!page->cards[index])
            TRY(set_card(page, index, "pending", NULL, ""));
    json_t *facts =
        json_pack("{so so so so so sO}", "file", text_json(vh_base_name(batch->gallery)), "folder",
                  address_json(vh_base_name(batch->pictures)), "steps", steps_json(batch->args),
                  "columns", cells_json(&batch->list, NO_ROW), "csv",
                  exported_line(&batch->list, NO_ROW), "names", page->names);
    exit_status status = facts ? check_json() : FAIL_MEMORY();
    const int error = vh_sync(page->folder);
    if (status == STATUS_DONE && error)
        status = FAIL(STATUS_DATA, "%s: cannot be written: %s", batch->pictures, strerror(error));
    if (status == STATUS_DONE)
        status = page_write(batch->gallery, batch->overwrites, facts, page->cards, batch->items);
    json_decref(facts);
    TRY(status);
    remove_old_pictures(batch->pictures, page->pictures);
    add_json(json_pack("{so}", "gallery", text_json(batch->gallery)));
    return batch->report[0] ? row_store_compact(&page->store, is_needed, page->keys) : STATUS_DONE;
}

void gallery_close(gallery *page) {
    if (!page->batch)
        return;
    row_store_close(&page->store);
    if (page->is_new)
        rmdir(page->batch->pictures); /* It fails unless the folder is empty. */
    if (page->folder >= 0)
        close(page->folder);
    for (size_t index = 0; page->cards && index < page->batch->items; index++)
        free(page->cards[index]);
    free(page->cards);
    json_decref(page->names);
    json_decref(page->pictures);
    json_decref(page->keys);
}
