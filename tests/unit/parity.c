#include "parity.h"

#include "core/memory.h"
#include "guarded.h"

#include <stdio.h>
#include <stdlib.h>

const char *const back_end_names[BACK_END_COUNT] = {"scalar", "avx2", "avx512", "cuda", "slabs"};

/* Slabs need small pinned slots, whose size is fixed once a context has used them. */
static vh_context *other_context;

static void swap_contexts(void) {
    vh_context *const outgoing = context;
    context = other_context ? other_context : vh_context_create();
    other_context = outgoing;
}

void free_slab_context(void) {
    vh_context_free(other_context);
    other_context = NULL;
}

bool has_back_end(back_end where) {
    vh_context *probe = vh_context_create();
    const vh_gpu_info *info;
    const vh_status status = where >= ON_CUDA ? vh_gpu_describe(probe, 0, &info)
                                              : vh_context_set_simd(probe, (vh_simd)where);
    if (status != VH_OK)
        printf("skipped: %s: %s\n", back_end_names[where], vh_context_error(probe));
    else if (where >= ON_CUDA)
        setenv("CK_FORK", "no", 1);
    fflush(stdout);
    vh_context_free(probe);
    return status == VH_OK;
}

int require_gpu(void) {
    return has_back_end(ON_CUDA) ? 0 : EXIT_SKIPPED;
}

void use_back_end(back_end where) {
    ASSERT_OK(vh_context_set_device(context, where >= ON_CUDA ? VH_DEVICE_CUDA : VH_DEVICE_CPU, 0));
    if (where < ON_CUDA)
        ASSERT_OK(vh_context_set_simd(context, (vh_simd)where));
}

/* The cases are small, so slabs and slots are made smaller still. */
static void begin_in_slabs(const vh_image *image, uint64_t *random) {
    /* The other context's idle blocks would count against the limit of a simulated GPU. */
    vh_memory_close(context);
    swap_contexts();
    use_back_end(ON_CUDA);
    ASSERT_OK(vh_context_set_threads(context, 1 + (int)random_below(random, 2)));
    const int64_t voxels = vh_voxels_per_volume(image);
    context->tuning.least_slab_voxels = voxels >> (1 + random_below(random, 5));
    context->tuning.slab_bytes = voxels * 4 >> random_below(random, 8);
    context->tuning.slot_bytes = 2999;
    context->tuning.pinned_reuses = 1;
    vh_context_set_gpu_memory(context,
                              16 + vh_image_bytes(image) / (20 + random_below(random, 20)));
}

static void begin(back_end where, const vh_image *image, uint64_t *random) {
    if (where == IN_SLABS) {
        begin_in_slabs(image, random);
        return;
    }
    static const int thread_counts[] = {1, 2, 3, 7, 16};
    /* Plain C has already run on one thread. */
    const uint32_t first = where == ON_SCALAR;
    const int threads =
        thread_counts[first + random_below(random, VH_COUNT(thread_counts) - first)];
    use_back_end(where);
    ASSERT_OK(vh_context_set_threads(context, threads));
    /* The cases are small, so kernels are cut into parts sooner. */
    context->tuning.launch_visits = INT64_C(1) << (12 + threads);
}

static void end(back_end where) {
    if (where == IN_SLABS)
        swap_contexts();
    ASSERT_OK(vh_context_set_device(context, VH_DEVICE_CPU, 0));
}

/* The GPU memory limit for slabs starts far too low. It rises while the call runs out of memory. */
static bool raises_limit(back_end where, vh_status status, const char *name) {
    if (where != IN_SLABS || status != VH_ERROR_MEMORY)
        return false;
    if (!strstr(vh_context_error(context), "MiB are needed") || context->gpu_memory >= 64 << 20)
        ck_abort_msg("%s: %s", name, vh_context_error(context));
    vh_context_set_gpu_memory(context, context->gpu_memory * 3 / 2);
    return true;
}

/* `refusal` is empty if the call should have succeeded. */
static void assert_status(const char *name, vh_status status, const char *refusal,
                          vh_device device) {
    const char *error = status == VH_OK ? "" : vh_context_error(context);
    if (status != (refusal[0] ? VH_ERROR_DATA : VH_OK) || strcmp(error, refusal) != 0)
        ck_abort_msg("%s: \"%s\", not \"%s\"", name, error, refusal);
    if (status == VH_OK && vh_context_report(context)->device != device)
        ck_abort_msg("%s ran on the other device", name);
}

/* Compares eight bytes at a time, so NaN must have the same bits, and so must 0. */
static void assert_same_fields(const char *name, const char *what, size_t row, const void *found,
                               const void *wanted, size_t bytes) {
    if (!found != !wanted)
        ck_abort_msg("%s: %s %zu is %s", name, what, row, found ? "one too many" : "missing");
    for (size_t at = 0; found && wanted && at < bytes; at += sizeof(double)) {
        union {
            double real;
            int64_t whole;
        } got, want;
        memcpy(&got, (const char *)found + at, sizeof got);
        memcpy(&want, (const char *)wanted + at, sizeof want);
        if (got.whole != want.whole)
            ck_abort_msg("%s: %s %zu, field %zu is %.17g (%#lx), not %.17g (%#lx)", name, what, row,
                         at / sizeof(double), got.real, (long)got.whole, want.real,
                         (long)want.whole);
    }
}

static void assert_reported(const char *name, const step_case *each, const vh_report *report) {
    if (report->result_count != each->result_count)
        ck_abort_msg("%s: %zu results, not %zu", name, report->result_count, each->result_count);
    for (size_t index = 0; index < each->result_count; index++) {
        const vh_result *found = &report->results[index];
        const kept_result *wanted = &each->results[index];
        if (strcmp(found->name, wanted->name) != 0 || found->count != wanted->count ||
            found->per_volume != wanted->per_volume)
            ck_abort_msg("%s: result %zu is not %zu of %s", name, index, wanted->count,
                         wanted->name);
        assert_same_fields(name, "result", index, found->values, wanted->values,
                           wanted->count * sizeof(double));
    }
}

void assert_same_results(const step_case *each, const vh_report *report) {
    assert_reported(each->name, each, report);
}

/* For the GPU, an image is now and then left on the host, for the call to transfer. */
static guarded guard_for(back_end where, const vh_image *image, bool with_voxels,
                         uint64_t *random) {
    const bool is_on_gpu = where == ON_CUDA && random_below(random, 4) > 0;
    return guard(image, with_voxels, is_on_gpu ? VH_MEMORY_CUDA : VH_MEMORY_HOST, random);
}

void assert_step_parity(const step_case *each, back_end where) {
    char name[sizeof each->name + 16];
    snprintf(name, sizeof name, "%s, %s", each->name, back_end_names[where]);
    uint64_t random = each->random + where;
    begin(where, each->input, &random);
    guarded input = guard_for(where, each->input, true, &random);
    /* Now and then the step allocates its result. */
    guarded output =
        guard_for(where, random_below(&random, 5) ? each->expected : NULL, false, &random);
    guarded arguments[VH_MAX_OPTIONS] = {0};
    vh_any_options options = each->options;
    for (size_t index = 0; index < each->step->option_count; index++) {
        const vh_image **argument = vh_option_image(&each->step->options[index], &options);
        if (argument) {
            arguments[index] = guard_for(where, *argument, true, &random);
            *argument = arguments[index].image;
        }
    }
    vh_status status;
    do
        status = vh_step_call(context, each->step, input.image, &options, &output.image);
    while (raises_limit(where, status, name));
    assert_status(name, status, each->expected ? "" : each->refusal, context->device);
    if (each->expected)
        assert_reported(name, each, vh_context_report(context));
    if (each->expected && !output.buffer) {
        assert_same_image(output.image, each->expected, name, "output");
        vh_image_free(output.image);
    }
    assert_holds(&output, each->expected, name, "output");
    assert_holds(&input, each->input, name, "input");
    for (size_t index = 0; index < each->step->option_count; index++)
        assert_holds(&arguments[index], each->arguments[index], name, "argument");
    end(where);
}

void assert_same_table(const measure_case *each, const vh_stats_table *table) {
    for (size_t row = 0; vh_stats_row(table, row) || vh_stats_row(each->table, row); row++)
        assert_same_fields(each->name, "row", row, vh_stats_row(table, row),
                           vh_stats_row(each->table, row), offsetof(vh_label_stats, name));
}

void assert_same_comparison(const measure_case *each, const vh_comparison *found) {
    const vh_comparison *wanted = each->comparison;
    for (int64_t volume = 0; vh_comparison_difference(wanted, volume); volume++) {
        assert_same_fields(each->name, "difference", volume,
                           vh_comparison_difference(found, volume),
                           vh_comparison_difference(wanted, volume), sizeof(vh_difference));
        for (size_t row = 0; vh_comparison_overlap(found, volume, row) ||
                             vh_comparison_overlap(wanted, volume, row);
             row++)
            assert_same_fields(
                each->name, "overlap", row, vh_comparison_overlap(found, volume, row),
                vh_comparison_overlap(wanted, volume, row), offsetof(vh_overlap, name));
    }
}

void assert_measure_parity(const measure_case *given, back_end where) {
    measure_case each = *given;
    snprintf(each.name, sizeof each.name, "%.140s, %s", given->name, back_end_names[where]);
    each.random += where;
    begin(where, each.first, &each.random);
    guarded first = guard_for(where, each.first, true, &each.random);
    guarded second = guard_for(where, each.second, true, &each.random);
    vh_stats_table *table = NULL;
    vh_comparison *comparison = NULL;
    vh_status status;
    do
        status = measure(context, &each, first.image, second.image, &table, &comparison);
    while (raises_limit(where, status, each.name));
    assert_status(each.name, status, each.refusal, context->device);
    if (each.table)
        assert_same_table(&each, table);
    if (each.comparison)
        assert_same_comparison(&each, comparison);
    vh_stats_free(table);
    vh_comparison_free(comparison);
    assert_holds(&first, each.first, each.name, "first image");
    assert_holds(&second, each.second, each.name, "second image");
    end(where);
}
