/* voxhalo run */
#include "json_values.h"
#include "work.h"

#include <string.h>

/* The word may also be a name or a value: it is a step only if whole steps come before it. */
static exit_status require_save(vh_context *context, const arguments *typed) {
    vh_chain *before = vh_chain_create();
    if (!before)
        return FAIL_MEMORY();
    vh_context_set_notes(context, NULL, NULL); /* These words have had their notes. */
    bool saves = false;
    for (size_t index = 0; index < typed->step_word_count && !saves; index++)
        saves = strcmp(typed->step_words[index], "save") == 0 &&
                vh_chain_append(context, before, typed->step_words, index) == VH_OK;
    vh_context_set_notes(context, show_note, NULL);
    vh_chain_free(before);
    if (!saves)
        return FAIL(STATUS_USAGE, "nothing would be written; add -o OUTPUT or a save step");
    return STATUS_DONE;
}

static const char *device_name(vh_device device) {
    return device == VH_DEVICE_CUDA ? "cuda" : "cpu";
}

static void say_results(const vh_report *report) {
    if (report->result_count == 0)
        return;
    say("%s:", report->step);
    for (size_t index = 0; index < report->result_count; index++) {
        const vh_result *result = &report->results[index];
        say("%s %s", index > 0 ? "," : "", result->name);
        for (size_t volume = 0; volume < result->count; volume++) {
            say(" ");
            say_number(result->values[volume]);
        }
    }
    say("\n");
}

static json_t *step_json(const vh_report *report) {
    return json_pack("{ss ss sf sf sf so}", "name", report->step, "device",
                     device_name(report->device), "compute_ms", report->compute_ms, "upload_ms",
                     report->upload_ms, "download_ms", report->download_ms, "results",
                     results_json(report));
}

static exit_status run_typed_steps(vh_context *context, vh_run *run, size_t count) {
    json_t *steps = json_array();
    reply(json_pack("{so}", "steps", steps));
    for (size_t index = 0; index < count; index++) {
        TRY(next_step(context, run));
        json_array_append_new(steps, step_json(vh_context_report(context)));
        say_results(vh_context_report(context));
        TRY(flush_results());
    }
    return STATUS_DONE;
}

static exit_status run_to_end(vh_context *context, const arguments *typed, const vh_chain *chain,
                              vh_run *run) {
    TRY(run_typed_steps(context, run, vh_chain_length(chain) - (typed->output != NULL)));
    double download_ms = 0;
    double write_ms = 0;
    if (typed->output) {
        const double start_ms = now_ms();
        TRY(next_step(context, run));
        download_ms = vh_context_report(context)->download_ms;
        write_ms = now_ms() - start_ms - download_ms;
    }
    reply(json_pack("{so ss sf sf}", "output", text_json(typed->output), "device",
                    device_name(vh_context_report(context)->device), "download_ms", download_ms,
                    "write_ms", write_ms));
    return STATUS_DONE;
}

static exit_status run_chain(vh_context *context, const arguments *typed, vh_chain *chain) {
    TRY(typed->output ? append_save(context, chain, typed->output) : require_save(context, typed));
    TRY(configure(context, typed));
    const double start_ms = now_ms();
    TRY(checked(context, vh_context_set_device(context, typed->device, typed->gpu)));

    vh_image *input = NULL;
    vh_run *run = NULL;
    exit_status status = read_input(context, typed, chain, &input);
    if (status == STATUS_DONE)
        status = checked(context, vh_run_start(context, chain, input, 0, &run));
    vh_image_free(input); /* From here on the run keeps it only while a step needs it. */
    if (status == STATUS_DONE)
        status = run_to_end(context, typed, chain, run);
    vh_run_free(run);
    reply(json_pack("{sf}", "total_ms", now_ms() - start_ms));
    return status;
}

exit_status perform_run(vh_context *context, const arguments *typed) {
    return with_chain(context, typed, run_chain);
}
