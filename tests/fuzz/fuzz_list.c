/* Reads a cohort's list and an earlier report, and writes both as CSV that must read the same. */
#include "../../tools/batch/report.h"
#include "../../tools/cells.h"
#include "support.h"

enum { SEED_COLUMNS = 1, SECOND_SHARD = 2, NO_OUTPUT = 4 };

/* Closes a stream of open_memstream's, whose text must be a table. */
static table parse_written(FILE *file, char **text, const size_t *size) {
    fclose(file);
    table parsed;
    if (!table_parse(*text, *size, &parsed))
        fprintf(stderr, "%s in:\n%s\n", parsed.error, *text);
    assert(parsed.columns > 0);
    free(*text);
    return parsed;
}

static void walk_template(const char *text) {
    const char *end = strchr(text, '\0');
    for (token next; next_token(&text, &next);)
        assert(text <= end && next.text + next.length <= text);
    assert(text == end);
}

/* Each cell is written both ways, in a row of its own. */
static void assert_cells_survive(const table *list) {
    char *text;
    size_t size;
    FILE *file = open_memstream(&text, &size);
    fputs(INPUT_COLUMN ",plain,guarded\n", file);
    for (size_t at = 0; at < list->rows * list->columns; at++) {
        const char *cell = table_cell(list, at / list->columns, at % list->columns);
        walk_template(cell);
        if (!cell[0])
            continue;
        fprintf(file, "%zu,", at);
        put_cell(file, cell);
        fputc(',', file);
        put_text(file, cell);
        fputc('\n', file);
    }
    table again = parse_written(file, &text, &size);
    for (size_t row = 0; row < again.rows; row++) {
        const size_t at = strtoul(table_cell(&again, row, 0), NULL, 10);
        const char *cell = table_cell(list, at / list->columns, at % list->columns);
        const char *guarded = table_cell(&again, row, 2);
        assert(strcmp(table_cell(&again, row, 1), cell) == 0);
        assert(strcmp(unescaped(guarded), cell) == 0 && !strchr("=+-@", guarded[0]));
    }
    table_free(&again);
}

static void try_table(span bytes) {
    table list;
    if (table_parse((const char *)bytes.data, bytes.size, &list)) {
        assert(list.input < list.columns);
        for (size_t row = 0; row < list.rows; row++)
            assert(table_row(&list, row)->number > list.lines[row].number);
        assert_cells_survive(&list);
    } else {
        assert(list.error[0] && list.rows == 0 && list.columns == 0);
    }
    table_free(&list);
}

/* The report that a resumed batch would start with must have a row for each input. */
static void assert_report_survives(const cohort *batch, const previous_run *previous) {
    batch_report csv;
    const exit_status status = report_build(previous, NULL, &csv);
    assert(status == STATUS_DONE);
    char *text;
    size_t size;
    FILE *file = open_memstream(&text, &size);
    for (size_t line = 0; line <= batch->items; line++)
        fputs(csv.lines[line], file);
    previous_run again = {.report = parse_written(file, &text, &size)};
    assert(is_report(&again.report) && again.report.rows == batch->items &&
           again.report.columns <= csv.column_count);
    for (size_t index = 0; index < batch->items; index++) {
        const size_t row = previous->items[index].row;
        assert(row == NO_ROW || !previous->is_unmatched[row]);
        assert(strcmp(previous_cell(&again, index, INPUT_COLUMN),
                      input_cell(batch, item_row(batch, index))) == 0);
    }
    table_free(&again.report);
    report_free(&csv);
}

static void try_resuming(unsigned choices) {
    static const char *steps[] = {"median",  "grow",     "--seed={seed}", "--lower",
                                  "{lower}", "--within", "{mask}"};
    const arguments typed = {.step_words = steps,
                             .step_word_count = choices & SEED_COLUMNS ? VH_COUNT(steps) : 1,
                             .given = {[OPTION_RESUME] = ""},
                             .output = choices & NO_OUTPUT ? NULL : "{parent}_{stem}.nii",
                             .list = "list.csv",
                             .report = "report.csv",
                             .shard = choices & SECOND_SHARD ? 2 : 1,
                             .shards = choices & SECOND_SHARD ? 2 : 1,
                             .read = VH_READ_OPTIONS};
    cohort all;
    if (cohort_load(&typed, &all) == STATUS_DONE) {
        previous_run previous;
        if (previous_load(context, &all, NULL, &previous) == STATUS_DONE)
            assert_report_survives(&all, &previous);
        previous_free(&previous);
    }
    cohort_free(&all);
}

void set_up(void) {
    console_open(false, true);
}

/* Two parts: the list and the report. */
void try_input(unsigned choices, span rest) {
    /* glibc lets numbers past U+10FFFF pass as UTF-8, and a report rightly has U+FFFD for them. */
    for (size_t at = 0; at < rest.size; at++)
        if (rest.data[at] >= 0xF4 && rest.data[at] <= 0xFD)
            rest.data[at] = 0xF3;
    try_table(rest);
    confine_paths(rest, "/\\");
    save_file("list.csv", next_part(&rest));
    save_file("report.csv", rest);
    try_resuming(choices);
}
