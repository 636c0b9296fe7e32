/* voxhalo check: runs one chain on two back ends, step by step. */
#include "../json.h"
#include "../picture.h"
#include "../work.h"
#include "difference.h"

#include <inttypes.h>

typedef struct side {
    vh_context *context;
    vh_run *run;
} side;

typedef struct comparison {
    const arguments *args;
    const vh_chain *chain;
    side cpu; /* Only this side shows notes and writes files. */
    side against;
    /* These are kept only for --preview. */
    vh_image *input;
    vh_image *shown[2];
    size_t shown_step;
} comparison;

typedef struct row {
    const char *step;
    difference found;
    bool same_results;
    double cpu_ms;
    double against_ms;
    double upload_ms;
    double download_ms;
} row;

static exit_status start_scalar(vh_context *context) {
    TRY(checked(context, vh_context_set_threads(context, 1)));
    TRY(checked(context, vh_context_set_simd(context, VH_SIMD_SCALAR)));
    print_text("against: plain C, 1 thread\n");
    add_json(json_pack("{ss sn si}", "against", "scalar", "gpu_name", "startup_ms", 0));
    return STATUS_DONE;
}

static exit_status start_gpu(vh_context *context, int gpu) {
    const double start_ms = vh_now_ms();
    if (vh_context_set_device(context, VH_DEVICE_CUDA, gpu) != VH_OK)
        return FAIL(STATUS_DEVICE, "%s (--against scalar needs no GPU: it checks against plain C)",
                    vh_context_error(context));
    const double startup_ms = vh_now_ms() - start_ms;
    const vh_gpu_info *info;
    TRY(checked(context, vh_gpu_describe(context, gpu, &info)));
    print_text("against: cuda:%d, %s, started in %.0f ms\n", gpu, info->name, startup_ms);
    add_json(json_pack("{ss so sf}", "against", "cuda", "gpu_name", text_json(info->name),
                       "startup_ms", startup_ms));
    return STATUS_DONE;
}

static exit_status start_back_ends(const comparison *both) {
    const arguments *args = both->args;
    TRY(configure(both->cpu.context, args));
    TRY(configure(both->against.context, args));
    TRY(args->against_scalar ? start_scalar(both->against.context)
                             : start_gpu(both->against.context, args->gpu));
    const char *simd = vh_simd_name(vh_context_simd(both->cpu.context));
    const int threads = vh_context_threads(both->cpu.context);
    print_text("cpu:     %s, %d thread%s\n", simd, threads, threads > 1 ? "s" : "");
    add_json(json_pack("{ss si}", "simd", simd, "threads", threads));
    return STATUS_DONE;
}

static exit_status start_run(side *one, const vh_chain *chain, const vh_image *input,
                             unsigned flags) {
    return checked(one->context, vh_run_start(one->context, chain, input, flags, &one->run));
}

/* CUDA loads each kernel at its first launch, which would be counted as the step's time. */
static exit_status warm_up(vh_context *context, const vh_chain *chain, const vh_image *input) {
    side gpu = {context, NULL};
    exit_status status = start_run(&gpu, chain, input, VH_RUN_SKIP_SAVES);
    for (size_t index = 0; index < vh_chain_length(chain) && status == STATUS_DONE; index++)
        status = next_step(context, gpu.run);
    vh_run_free(gpu.run);
    return status;
}

static exit_status start_runs(comparison *both, const vh_image *input) {
    if (!both->args->against_scalar)
        TRY(warm_up(both->against.context, both->chain, input));
    TRY(start_run(&both->cpu, both->chain, input, 0));
    return start_run(&both->against, both->chain, input, VH_RUN_SKIP_SAVES);
}

static bool same_results(const vh_report *a, const vh_report *b) {
    json_t *first = results_json(a);
    json_t *second = results_json(b);
    const bool same = json_equal(first, second);
    json_decref(first);
    json_decref(second);
    return same && same_tables(a->table, b->table);
}

static exit_status compare_next_step(const comparison *both, row *measured) {
    vh_context *other = both->against.context;
    /* The CPU runs second, since its last step replaces files that the other side may read. */
    TRY(next_step(other, both->against.run));
    TRY(next_step(both->cpu.context, both->cpu.run));
    const vh_report *cpu = vh_context_report(both->cpu.context);
    const vh_report *against = vh_context_report(other);
    *measured = (row){.step = cpu->step,
                      .same_results = same_results(cpu, against),
                      .cpu_ms = cpu->compute_ms,
                      .against_ms = against->compute_ms,
                      .upload_ms = against->upload_ms};

    const vh_image *image = vh_run_image(both->against.run);
    vh_image *downloaded = NULL;
    if (vh_image_memory(image) != VH_MEMORY_HOST) {
        TRY(checked(other, vh_image_copy(other, image, VH_MEMORY_HOST, &downloaded)));
        measured->download_ms = vh_context_report(other)->download_ms;
        image = downloaded;
    }
    measured->found = find_difference(vh_run_image(both->cpu.run), image);
    vh_image_free(downloaded);
    return STATUS_DONE;
}

static void print_heading(bool on_gpu) {
    print_text("\n%-11s %16s %12s %10s %10s", "step", "differing voxels", "largest diff", "cpu ms",
               on_gpu ? "gpu ms" : "scalar ms");
    if (on_gpu)
        print_text(" %10s %11s", "upload ms", "download ms");
    print_text("\n");
}

static void print_row(const row *measured, bool on_gpu, const vh_table *table) {
    print_text("%-11s %16" PRId64 " %12g %10.3f %10.3f", measured->step, measured->found.voxels,
               measured->found.largest, measured->cpu_ms, measured->against_ms);
    if (on_gpu)
        print_text(" %10.3f %11.3f", measured->upload_ms, measured->download_ms);
    print_text("%s\n", measured->same_results ? "" : "  (the reported results differ)");
    if (table) {
        print_text("\n");
        print_table(table);
    }
}

static json_t *row_json(const row *measured, const vh_report *cpu) {
    return json_pack("{ss sI so sb sf sf sf sf so so}", "name", measured->step, "differing_voxels",
                     (json_int_t)measured->found.voxels, "max_abs_diff",
                     number_json(measured->found.largest), "same_results", measured->same_results,
                     "cpu_ms", measured->cpu_ms, "against_ms", measured->against_ms, "upload_ms",
                     measured->upload_ms, "download_ms", measured->download_ms, "results",
                     results_json(cpu), "table", table_json(cpu->table));
}

static exit_status keep_image(const side *one, vh_image **copy) {
    return checked(one->context,
                   vh_image_copy(one->context, vh_run_image(one->run), VH_MEMORY_HOST, copy));
}

/* The picture is drawn only after every step has succeeded, so it needs copies of the images. */
static exit_status keep_for_preview(comparison *both, size_t index) {
    both->shown_step = index;
    TRY(keep_image(&both->cpu, &both->shown[0]));
    return keep_image(&both->against, &both->shown[1]);
}

static exit_status draw_preview(const comparison *both) {
    vh_context *context = both->cpu.context;
    const arguments *args = both->args;
    vh_view_options picture = picture_options(args);
    if (vh_image_content(both->shown[0]) == VH_CONTENT_VALUES)
        picture.values = both->shown[0];
    else
        picture.mask = both->shown[0];
    picture.versus = both->shown[1];
    picture.grid = both->shown[0];
    vh_status status = vh_view(context, both->input, &picture, args->preview);
    /* After `load`, the input may not fit the result's grid, so the result is drawn alone. */
    if (status == VH_ERROR_DATA)
        status = vh_view(context, picture.values, &picture, args->preview);
    TRY(checked(context, status));
    print_text("%s shows step %zu, %s; A is the CPU's result\n", args->preview,
               both->shown_step + 1, vh_chain_step(both->chain, both->shown_step)->name);
    json_t *shown = picture_json(context, args, args->preview);
    json_object_set_new(shown, "step_index", json_integer((json_int_t)both->shown_step));
    add_json(json_pack("{so}", "preview", shown));
    return STATUS_DONE;
}

static exit_status compare_steps(comparison *both) {
    const bool on_gpu = !both->args->against_scalar;
    json_t *steps = json_array();
    add_json(json_pack("{so sn}", "steps", steps, "preview"));
    bool identical = true;
    bool needs_heading = true;
    for (size_t index = 0; index < vh_chain_length(both->chain); index++) {
        if (needs_heading)
            print_heading(on_gpu);
        row measured;
        TRY(compare_next_step(both, &measured));
        TRY(check_json());
        identical = identical && measured.found.voxels == 0 && measured.same_results;
        const vh_report *cpu = vh_context_report(both->cpu.context);
        if (wants_json())
            json_array_append_new(steps, row_json(&measured, cpu));
        else
            print_row(&measured, on_gpu, cpu->table);
        needs_heading = cpu->table != NULL;
        TRY(flush_results());
        if (both->args->preview && !both->shown[0] &&
            (!identical || index + 1 == vh_chain_length(both->chain)))
            TRY(keep_for_preview(both, index));
    }
    print_text("\n%s\n", identical ? "identical after every step" : "DIFFERENT");
    add_json(json_pack("{sb}", "identical", identical));
    if (both->args->preview)
        TRY(draw_preview(both));
    return identical ? STATUS_DONE : STATUS_DIFFERENT;
}

/* The caller frees `*input`, even after a failure. */
static exit_status read_input(vh_context *context, const arguments *args, const vh_chain *chain,
                              vh_image **input) {
    const double start_ms = vh_now_ms();
    TRY(checked(context, vh_chain_read(context, chain, args->operand, &args->read, input)));
    const double read_ms = vh_now_ms() - start_ms;
    int64_t nan_count;
    TRY(note_nans(context, args->operand, *input, &nan_count));
    add_input_json(args->operand, nan_count, read_ms);
    return STATUS_DONE;
}

static exit_status read_and_compare(comparison *both) {
    TRY(start_back_ends(both));
    vh_image *input = NULL;
    exit_status status = read_input(both->cpu.context, both->args, both->chain, &input);
    if (status == STATUS_DONE)
        status = start_runs(both, input);
    if (both->args->preview)
        both->input = input;
    else
        vh_image_free(input);
    return status == STATUS_DONE ? compare_steps(both) : status;
}

static exit_status check_chain(vh_context *context, const arguments *args, vh_chain *chain) {
    if (vh_chain_length(chain) == 0)
        return FAIL(STATUS_USAGE, "there is no step to check: voxhalo check INPUT STEP...");
    TRY(check_picture(context, args, args->preview, chain));
    comparison both = {.args = args,
                       .chain = chain,
                       .cpu = {context, NULL},
                       .against = {vh_context_create(), NULL}};
    const exit_status status = both.against.context ? read_and_compare(&both) : FAIL_MEMORY();
    vh_image_free(both.input);
    vh_image_free(both.shown[0]);
    vh_image_free(both.shown[1]);
    vh_run_free(both.cpu.run);
    vh_run_free(both.against.run);
    vh_context_free(both.against.context);
    return status;
}

static exit_status perform_check(vh_context *context, const arguments *args) {
    return with_chain(context, args, check_chain);
}

const command check_command = {
    .name = "check",
    .usage = "INPUT STEP...",
    .summary = "Compare the results and times of the CPU and a GPU",
    .details =
        "Runs the steps on both devices. After every step, it counts the voxels whose bits "
        "differ and prints both times. It also compares the results and tables of the steps, and "
        "prints the CPU's tables. Transfers are timed separately. The GPU first makes "
        "one untimed run to load its kernels. The exit status is 1 if anything differs. "
        "--preview shows the first step that differs, or the last step if none does.",
    .examples = {"chest.nii.gz gaussian --sigma 2 median threshold --method otsu",
                 "chest.nii.gz median --size 5 --against scalar"},
    .operand = "INPUT",
    .takes_steps = true,
    .options = OPTION_BIT(OPTION_AGAINST) | PREVIEW_OPTIONS | READING_OPTIONS | COMPUTING_OPTIONS,
    .perform = perform_check,
};
