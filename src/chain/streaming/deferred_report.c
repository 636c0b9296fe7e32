#include "chain/streaming/deferred_report.h"

#include <stdlib.h>
#include <string.h>

typedef struct vh_kept_note {
    struct vh_kept_note *next;
    char text[];
} kept_note;

void vh_deferred_add_note(void *deferred, const char *note) {
    kept_note **link = &((vh_deferred_report *)deferred)->notes;
    for (; *link; link = &(*link)->next)
        if (strcmp((*link)->text, note) == 0)
            return;
    const size_t size = strlen(note) + 1;
    *link = calloc(1, sizeof **link + size);
    if (*link)
        memcpy((*link)->text, note, size);
    else
        ((vh_deferred_report *)deferred)->lacks_memory = true;
}

void vh_deferred_add(vh_deferred_report *deferred, const vh_report *report) {
    deferred->report.step = report->step;
    deferred->report.device = report->device;
    deferred->report.compute_ms += report->compute_ms;
    deferred->report.upload_ms += report->upload_ms;
    deferred->report.download_ms += report->download_ms;
    deferred->report.result_count = report->result_count;
    for (size_t index = 0; index < report->result_count; index++) {
        deferred->names[index] = report->results[index].name;
        deferred->counts[index] += report->results[index].values[0];
    }
}

vh_status vh_deferred_add_reading(vh_context *context, vh_deferred_report *deferred,
                                  const vh_image *voxels) {
    int64_t nan_count = 0;
    if (vh_image_type(voxels) == VH_FLOAT32)
        VH_TRY(vh_image_range(context, voxels, NULL, NULL, &nan_count));
    vh_report_add(context, "nan_voxels", (double)nan_count);
    vh_deferred_add(deferred, &context->report);
    return VH_OK;
}

void vh_deferred_emit_notes(vh_context *context, const vh_deferred_report *deferred) {
    for (const kept_note *note = deferred->notes; note; note = note->next)
        vh_note(context, "%s", note->text);
}

vh_status vh_deferred_emit(vh_context *context, const vh_deferred_report *deferred) {
    if (deferred->lacks_memory)
        return vh_fail_memory(context);
    vh_deferred_emit_notes(context, deferred);
    VH_TRY(vh_report_begin(context, deferred->report.step, 1));
    for (size_t index = 0; index < deferred->report.result_count; index++)
        vh_report_add(context, deferred->names[index], deferred->counts[index]);
    context->report = deferred->report;
    context->report.results = context->results;
    return VH_OK;
}

void vh_deferred_clear(vh_deferred_report *deferred) {
    while (deferred->notes) {
        kept_note *note = deferred->notes;
        deferred->notes = note->next;
        free(note);
    }
    *deferred = (vh_deferred_report){0};
}
