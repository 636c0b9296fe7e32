#include "declined.h"

#include "../json.h"
#include "figures.h"
#include "format_1.h"
#include "resume.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MOVE_OR_OVERWRITE "move it away, or add --overwrite to replace it"

/* NaN if the row has none. */
static double earlier_voxels(const replacement *of) {
    const char *cell = earlier_cell(of->report, row_of_files(of->past), "voxels");
    char *end;
    const long long count = strtoll(cell, &end, 10);
    return cell[0] && !*end ? (double)count : NAN;
}

/* NaN if it cannot be read. */
static double voxels_in_file(vh_context *context, const char *path) {
    vh_threshold_options labelled = VH_THRESHOLD_OPTIONS;
    labelled.lower = 1;
    vh_image *image = NULL, *mask = NULL;
    const bool is_counted = vh_read(context, path, NULL, &image) == VH_OK &&
                            vh_threshold(context, image, &labelled, &mask) == VH_OK;
    vh_image_free(image);
    vh_image_free(mask);
    return is_counted ? voxels_in(vh_context_report(context)) : NAN;
}

/* Format 1 recorded nothing of a file's content but the count of its voxels. So a file that differs
 * is a correction if the new result has that count, or if the file has another. --spacing has come
 * to change an output's header, which the first test would not see. */
static bool is_old_correction(const replacement *of, vh_context *context, const json_t *fresh) {
    const double before = earlier_voxels(of);
    const json_t *now = json_object_get(fresh, "voxels");
    const bool is_alike = json_is_number(now) && json_number_value(now) == before;
    const bool is_same_job = of->past->has_old_fingerprint || (is_alike && !of->old.outdated[0]);
    if (!is_same_job || (of->past->rival != NO_ROW && !result_identifies_input(of)))
        return false;
    if (is_alike && !of->item->cohort->typed->given[OPTION_SPACING])
        return true;
    const double counted = voxels_in_file(context, of->old.changed);
    return strcmp(of->old.changed, item_output(of->item)) == 0 && !isnan(before + counted) &&
           counted != before;
}

static bool is_correction(const replacement *of, vh_context *context, const json_t *fresh) {
    if (!of->past->is_unproven || of->old.some_lack || !of->old.changed[0])
        return false;
    if (is_of_format_1(of->past->fingerprint))
        return is_old_correction(of, context, fresh);
    return of->old.is_reproduced && (of->past->rival == NO_ROW || of->is_same_input);
}

/* The row keeps the device and the times of the run that wrote its files. */
static json_t *skipped_outcome(const replacement *of, json_t *fresh) {
    static const char *const kept[] = {"device", "read_ms", "compute_ms", "write_ms", "total_ms"};
    for (size_t index = 0; index < VH_COUNT(kept); index++)
        json_object_del(fresh, kept[index]);
    char text[2 * PATH_MAX];
    snprintf(text, sizeof text, CHANGED_NOTE, of->old.changed);
    const bool is_changed = of->old.changed[0];
    json_object_update_new(fresh, json_pack("{ss so sb}", "status", is_changed ? "changed" : "ok",
                                            SKIPPED_KEY, text_json(is_changed ? text : ""),
                                            SAME_INPUT_KEY, of->past->rival != NO_ROW));
    return fresh;
}

static json_t *blocked_outcome(const replacement *of) {
    const past_item *past = of->past;
    const char *path = of->old.changed, *status = "changed";
    char text[3 * PATH_MAX];
    if (past->rival != NO_ROW && !of->is_same_input) {
        status = "failed";
        snprintf(text, sizeof text,
                 "%s is kept, since the report shows that it was made from another input, %s; give "
                 "the two inputs different outputs, or add --overwrite to replace it",
                 item_output(of->item), earlier_cell(of->report, past->rival, INPUT_COLUMN));
    } else if (!past->stamps || !past->stamps[0]) {
        status = "failed";
        snprintf(text, sizeof text,
                 "%s is kept, since it holds something else and no report shows that voxhalo wrote "
                 "that; " MOVE_OR_OVERWRITE,
                 path);
    } else if (is_of_format_1(past->stamps)) {
        snprintf(text, sizeof text,
                 "%s differs from the result, and is either a correction or an older version's "
                 "result, so nothing was written for this input; " MOVE_OR_OVERWRITE,
                 path);
    } else {
        snprintf(text, sizeof text,
                 "%s has changed since the report's row was written, so nothing was written for "
                 "this input; " MOVE_OR_OVERWRITE,
                 path);
    }
    return json_pack("{ss so sb}", "status", status, "error", text_json(text), SAME_INPUT_KEY,
                     of->is_same_input);
}

json_t *declined_outcome(const replacement *of, vh_context *context, json_t *fresh) {
    const bool is_unchanged =
        !of->old.changed[0] && (of->past->rival == NO_ROW || of->is_same_input);
    if (is_unchanged || is_correction(of, context, fresh))
        return skipped_outcome(of, fresh);
    json_decref(fresh);
    return blocked_outcome(of);
}
