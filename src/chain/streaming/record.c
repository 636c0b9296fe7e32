#include "chain/streaming/record.h"

#include <stdlib.h>
#include <string.h>

typedef struct vh_kept_note {
    struct vh_kept_note *next;
    char text[];
} kept_note;

void vh_record_note(void *record, const char *note) {
    kept_note **link = &((vh_record *)record)->notes;
    for (; *link; link = &(*link)->next)
        if (strcmp((*link)->text, note) == 0)
            return;
    const size_t size = strlen(note) + 1;
    *link = calloc(1, sizeof **link + size);
    if (*link)
        memcpy((*link)->text, note, size);
    else
        ((vh_record *)record)->lacks_memory = true;
}

void vh_record_add(vh_record *record, const vh_report *report) {
    record->report.step = report->step;
    record->report.device = report->device;
    record->report.compute_ms += report->compute_ms;
    record->report.upload_ms += report->upload_ms;
    record->report.download_ms += report->download_ms;
    record->report.result_count = report->result_count;
    for (size_t index = 0; index < report->result_count; index++) {
        record->names[index] = report->results[index].name;
        record->counts[index] += report->results[index].values[0];
    }
}

vh_status vh_record_reading(vh_context *context, vh_record *record, const vh_image *voxels) {
    int64_t nan_count = 0;
    if (vh_image_type(voxels) == VH_FLOAT32)
        VH_TRY(vh_image_range(context, voxels, NULL, NULL, &nan_count));
    vh_report_add(context, "nan_voxels", (double)nan_count);
    vh_record_add(record, &context->report);
    return VH_OK;
}

void vh_record_tell_notes(vh_context *context, const vh_record *record) {
    for (const kept_note *note = record->notes; note; note = note->next)
        vh_note(context, "%s", note->text);
}

vh_status vh_record_tell(vh_context *context, const vh_record *record) {
    if (record->lacks_memory)
        return vh_fail_memory(context);
    vh_record_tell_notes(context, record);
    VH_TRY(vh_report_begin(context, record->report.step, 1));
    for (size_t index = 0; index < record->report.result_count; index++)
        vh_report_add(context, record->names[index], record->counts[index]);
    context->report = record->report;
    context->report.results = context->results;
    return VH_OK;
}

void vh_record_clear(vh_record *record) {
    while (record->notes) {
        kept_note *note = record->notes;
        record->notes = note->next;
        free(note);
    }
    *record = (vh_record){0};
}
