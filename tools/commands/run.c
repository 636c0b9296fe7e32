/* voxhalo run */
#include "../json.h"
#include "../picture.h"
#include "../table_option.h"
#include "../work.h"

typedef struct run_state {
    vh_run *run;
    size_t typed_steps; /* The command appends the others. */
    measurements rows;  /* only for --table */
    staged_file table;
} run_state;

static exit_status append_outputs(vh_context *context, const arguments *args, vh_chain *chain) {
    if (args->table && !has_step_of_kind(chain, VH_STEP_TABLE))
        return FAIL(STATUS_USAGE, NO_TABLE_STEP);
    TRY(check_table(context, args, chain));
    if (args->output)
        TRY(append_save(context, chain, args->output));
    TRY(check_picture(context, args, args->preview, chain));
    const vh_view_options picture = picture_options(args);
    if (args->preview)
        return checked(context, vh_chain_append_preview(context, chain, &picture, args->preview));
    if (!has_step_of_kind(chain, VH_STEP_WRITE) && !has_step_of_kind(chain, VH_STEP_TABLE))
        return FAIL(STATUS_USAGE,
                    "nothing would be written; add -o OUTPUT, --preview PNG or a save step");
    return args->table ? checked(context, separate_commit(context, chain)) : STATUS_DONE;
}

static void print_results(const char *name, const vh_report *report) {
    if (report->result_count == 0)
        return;
    print_text("%s:", name);
    for (size_t index = 0; index < report->result_count; index++) {
        const vh_result *result = &report->results[index];
        print_text("%s %s", index > 0 ? "," : "", result->name);
        for (size_t at = 0; at < result->count; at++) {
            print_text("%s",
                       at % result->per_volume == 0 ? " " : ","); /* A space separates volumes. */
            print_number(result->values[at]);
        }
    }
    print_text("\n");
}

static json_t *step_json(const vh_report *report, const vh_recipe_info *recipe) {
    json_t *step =
        json_pack("{ss ss?}", "name", report->step, "recipe", recipe ? recipe->name : NULL);
    json_object_update_new(step, timing_json(report));
    json_object_set_new(step, "results", results_json(report));
    json_object_set_new(step, "table", table_json(report->table));
    return step;
}

/* The table is staged before the last step, which makes the other outputs appear. */
static exit_status run_step(vh_context *context, const arguments *args, const vh_chain *chain,
                            size_t index, run_state *state) {
    if (index + 1 == vh_chain_length(chain))
        TRY(stage_table(args, &state->rows, &state->table));
    TRY(next_step(context, state->run));
    return index + 1 == vh_chain_length(chain) ? commit_table(args, &state->table) : STATUS_DONE;
}

/* If a table is printed, standard output holds only CSV, so that it can be redirected. */
static exit_status run_steps(vh_context *context, const arguments *args, const vh_chain *chain,
                             run_state *state) {
    const bool prints_table = !args->table && has_step_of_kind(chain, VH_STEP_TABLE);
    const char *before_table = "";
    json_t *steps = json_array();
    add_json(json_pack("{so}", "steps", steps));
    for (size_t index = 0; index < state->typed_steps; index++) {
        TRY(run_step(context, args, chain, index, state));
        const vh_report *report = vh_context_report(context);
        const vh_recipe_info *recipe = vh_chain_recipe(chain, index);
        divert_text(prints_table);
        /* A built-in recipe prints only its last results, under its own name. */
        if (!recipe || recipe != vh_chain_recipe(chain, index + 1))
            print_results(recipe ? recipe->name : report->step, report);
        divert_text(false);
        if (args->table && report->table &&
            !measurements_add(&state->rows, report->step, report->table))
            return FAIL_MEMORY();
        if (wants_json()) {
            json_array_append_new(steps, step_json(report, recipe));
        } else if (report->table && prints_table) {
            print_text("%s", before_table);
            print_table(report->table);
            before_table = "\n";
        }
        TRY(flush_results());
    }
    return STATUS_DONE;
}

static exit_status run_to_end(vh_context *context, const arguments *args, const vh_chain *chain,
                              run_state *state) {
    TRY(run_steps(context, args, chain, state));
    size_t index = state->typed_steps;
    double download_ms = 0;
    double write_ms = 0;
    if (args->output) {
        TRY(run_step(context, args, chain, index++, state));
        download_ms = vh_context_report(context)->download_ms;
        write_ms = vh_context_report(context)->compute_ms;
    }
    if (index < vh_chain_length(chain))
        TRY(run_step(context, args, chain, index, state));
    add_json(json_pack("{so so so ss sf sf}", "output", text_json(args->output), "table_file",
                       text_json(args->table), "preview",
                       args->preview ? picture_json(context, args, args->preview) : json_null(),
                       "device", device_name(vh_context_report(context)->device), "download_ms",
                       download_ms, "write_ms", write_ms));
    return STATUS_DONE;
}

static exit_status open_run(vh_context *context, const arguments *args, const vh_chain *chain,
                            vh_run **run) {
    const bool on_gpu = args->device == VH_DEVICE_CUDA;
    TRY(checked(context,
                vh_context_set_device(context, on_gpu ? VH_DEVICE_AUTO : args->device, args->gpu)));
    TRY(checked(context, vh_run_open(context, chain, args->operand, &args->read,
                                     VH_RUN_OMIT_IMAGES | (on_gpu ? VH_RUN_SET_CUDA : 0), run)));
    const int64_t nan_count = (int64_t)vh_context_result(context, "nan_voxels");
    note_nan_count(args->operand, nan_count);
    add_input_json(args->operand, nan_count, vh_context_report(context)->compute_ms);
    return STATUS_DONE;
}

static exit_status run_chain(vh_context *context, const arguments *args, vh_chain *chain) {
    run_state state = {.typed_steps = vh_chain_length(chain)};
    TRY(append_outputs(context, args, chain));
    TRY(configure(context, args));
    const double start_ms = vh_now_ms();
    exit_status status = open_run(context, args, chain, &state.run);
    if (status == STATUS_DONE)
        status = run_to_end(context, args, chain, &state);
    vh_run_free(state.run);
    measurements_free(&state.rows);
    staged_close(&state.table);
    add_json(json_pack("{sf}", "total_ms", vh_now_ms() - start_ms));
    return status;
}

static exit_status perform_run(vh_context *context, const arguments *args) {
    return with_chain(context, args, run_chain);
}

const command run_command = {
    .name = "run",
    .usage = "INPUT STEP... -o OUTPUT",
    .summary = "Process one image",
    .details =
        "Applies the steps from left to right and prints the results of each one. Without a step, "
        "it converts the file. The steps stats and compare print a table as CSV, and the other "
        "results then go to standard error; --table writes their rows to a file instead. You can "
        "leave out -o if there is such a step, a save "
        "or mesh step, or --preview. The output files appear only after every step has succeeded.",
    .examples = {"chest.nii.gz median grow --seed-ras 70,0,0 --upper -500 -o lung.nii.gz",
                 "chest.nii.gz gaussian --sigma 2 threshold --method otsu --preview body.png",
                 "chest.nii.gz threshold --upper -500 save air.nii.gz label -o parts.nii.gz",
                 "chest.nii.gz threshold --upper -500 label stats --image @input"},
    .operand = "INPUT",
    .takes_steps = true,
    .options = OPTION_BIT(OPTION_OUTPUT) | OPTION_BIT(OPTION_TABLE) | OPTION_BIT(OPTION_DEVICE) |
               PREVIEW_OPTIONS | READING_OPTIONS | COMPUTING_OPTIONS,
    .perform = perform_run,
};
