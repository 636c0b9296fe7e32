/* Each request for GPU memory, pinned memory or a queue fails in turn. The linker sends the
 * library's requests here first. On the stand-in, each host allocation fails in turn too. */
#include "core/gpu.h"
#include "core/memory.h"
#include "core/transfer.h"
#include "crcs.h"
#include "faults/injector.h"
#include "parity.h"
#include "streaming.h"
#include "typed_chain.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* Each case is run some hundred times, so a mode gives only one, of a middling size. */
enum { LEAST_VOXELS = 1000, MOST_VOXELS = 30000 };

typedef struct failure_plan {
    vh_device device;
    int failures; /* in a row */
    bool on_host;
} failure_plan;

/* The pool tries twice, so it takes two failures to send a step to its slabs. */
static const failure_plan failure_plans[] = {
    {VH_DEVICE_CUDA, 1, false},       {VH_DEVICE_CUDA, 2, false},
    {VH_DEVICE_CUDA, INT_MAX, false}, {VH_DEVICE_AUTO, INT_MAX, false},
#ifdef VH_SIMULATED_GPU
    {VH_DEVICE_CUDA, 1, true},        {VH_DEVICE_CUDA, INT_MAX, true},
#endif
};

static failure_plan planned;
static int first_failure, failures;
static bool reached;
static atomic_int requests, held;

/* No assertion may come between these two. */
static void begin_failures(void) {
    requests = 0;
    if (planned.on_host)
        arm_fault((fault){FAULT_MEMORY, first_failure, planned.failures > 1, 0});
    else
        failures = planned.failures;
}

static vh_status end_failures(vh_status status) {
    reached |= planned.on_host ? disarm_fault() != NULL : failures && requests > first_failure;
    failures = 0;
    return status;
}

static bool refuses(void) {
    const int since = requests++ - first_failure;
    return since >= 0 && since < failures;
}

static void *counted(void *resource) {
    held += resource != NULL;
    return resource;
}

/* NOLINTBEGIN(*-reserved-identifier) */
__typeof__(vh_gpu_allocate) __real_vh_gpu_allocate, __real_vh_gpu_pin;
__typeof__(vh_gpu_open_queue) __real_vh_gpu_open_queue;
__typeof__(vh_gpu_release) __real_vh_gpu_release, __real_vh_gpu_unpin, __real_vh_gpu_close_queue;

/* No card has a TiB, so CUDA itself fails, with all that follows. That is slow, so once will do. */
void *__wrap_vh_gpu_allocate(int gpu, size_t bytes) {
    if (!refuses())
        return counted(__real_vh_gpu_allocate(gpu, bytes));
    return requests == first_failure + 1 ? __real_vh_gpu_allocate(gpu, (size_t)1 << 40) : NULL;
}

void *__wrap_vh_gpu_pin(int gpu, size_t bytes) {
    return refuses() ? NULL : counted(__real_vh_gpu_pin(gpu, bytes));
}

void *__wrap_vh_gpu_open_queue(int gpu) {
    return refuses() ? NULL : counted(__real_vh_gpu_open_queue(gpu));
}

void __wrap_vh_gpu_release(int gpu, void *data) {
    held--;
    __real_vh_gpu_release(gpu, data);
}

void __wrap_vh_gpu_unpin(int gpu, void *data) {
    held--;
    __real_vh_gpu_unpin(gpu, data);
}

void __wrap_vh_gpu_close_queue(int gpu, void *queue) {
    held--;
    __real_vh_gpu_close_queue(gpu, queue);
}
/* NOLINTEND(*-reserved-identifier) */

/* Does the work on `input`, and requires the right result if it succeeds, or else none. */
typedef vh_status (*job_fn)(const vh_image *input, const void *shared);

/* Empties the pools. `auto` takes the GPU for an input that is there. */
static vh_image *start_afresh(const vh_image *input) {
    vh_memory_close(context);
    ASSERT_OK(vh_context_set_device(context, planned.device, 0));
    ASSERT_OK(vh_context_set_threads(context, 2));
    context->tuning.least_slab_voxels = vh_voxels_per_volume(input) / 2;
    const vh_memory memory = planned.device == VH_DEVICE_AUTO ? VH_MEMORY_CUDA : VH_MEMORY_HOST;
    vh_image *placed = NULL;
    ASSERT_OK(vh_image_copy(context, input, memory, &placed));
    return placed;
}

static bool is_refused(const char *name, vh_status status) {
    const bool may_refuse =
        reached && planned.device == VH_DEVICE_CUDA && (planned.failures > 1 || planned.on_host);
    ck_assert_msg(status == VH_OK || (may_refuse && status == VH_ERROR_MEMORY &&
                                      strstr(vh_context_error(context), "memory")),
                  "%s, %d failures from request %d: %s", name, planned.failures, first_failure,
                  vh_context_error(context));
    return status != VH_OK;
}

/* Gives the number of times that the job was refused for lack of GPU memory. */
static int fail_each_request(const char *name, const vh_image *input, job_fn job,
                             const void *shared, int sampled_stride) {
    const int stride = (is_exhaustive() ? 1 : sampled_stride) * case_stride();
    int refusals = 0, faults = 0;
    for (size_t index = 0; index < VH_COUNT(failure_plans); index++) {
        reached = true;
        /* Each plan samples other requests. Those that last begin with the first. */
        const int offset = failure_plans[index].failures == INT_MAX ? 0 : (int)index + 1;
        for (first_failure = offset % stride; reached; first_failure += stride) {
            planned = failure_plans[index];
            reached = false;
            vh_image *placed = start_afresh(input);
            refusals += is_refused(name, job(placed, shared)) && !planned.on_host;
            faults += reached;
            planned = (failure_plan){0};
            ASSERT_OK(job(placed, shared));
            vh_image_free(placed);
            ck_assert_uint_eq(vh_memory_in_use(context, VH_MEMORY_CUDA), 0);
        }
    }
    vh_memory_close(context);
    vh_transfer_close(context);
    ck_assert_int_eq(held, 0);
    ck_assert_msg(faults > 0, "%s made no request", name);
    return refusals;
}

static bool has_case;

static bool is_wanted(case_key key) {
    return key.voxels >= LEAST_VOXELS && key.voxels <= MOST_VOXELS && !has_case;
}

static vh_status run_step(const vh_image *input, const void *shared) {
    const step_case *each = shared;
    vh_image *result = NULL;
    ASSERT_OK(vh_image_create(context, each->expected->type, 4, each->expected->size,
                              VH_MEMORY_HOST, &result));
    memset(result->data, 0x5a, vh_image_bytes(result));
    begin_failures();
    const vh_status status =
        end_failures(vh_step_call(context, each->step, input, &each->options, &result));
    if (status == VH_OK) {
        assert_same_results(each, vh_context_report(context));
        ck_assert_msg(memcmp(result->data, each->expected->data, vh_image_bytes(result)) == 0,
                      "%s: other voxels after request %d failed", each->name, first_failure);
    }
    vh_image_free(result);
    return status;
}

static void check_step(step_case *each) {
    has_case = each->expected != NULL;
    if (!has_case)
        return;
    const int refusals = fail_each_request(each->name, each->input, run_step, each, 2);
    /* Voxels are moved, picked or located on the host if the GPU has no room, and each label's
     * components are found there. */
    const bool takes_components = each->step == &vh_step_label || each->step == &vh_step_keep;
    ck_assert_msg(refusals > 0 || each->step->changes_grid || each->step == &vh_step_argmax ||
                      each->step == &vh_step_coordinate ||
                      (takes_components && strstr(each->name, "per-label")),
                  "%s was never refused", each->name);
}

START_TEST(a_step_is_right_or_refused_and_then_works) {
    has_case = false;
    for_cases(mode_at(_i), is_wanted, check_step);
    ck_assert(has_case);
}
END_TEST

static vh_status run_measure(const vh_image *input, const void *shared) {
    const measure_case *each = shared;
    vh_stats_table *table = NULL;
    vh_comparison *comparison = NULL;
    begin_failures();
    const vh_status status =
        end_failures(measure(context, each, input, each->second, &table, &comparison));
    ck_assert_int_eq(table || comparison, status == VH_OK);
    if (table)
        assert_same_table(each, table);
    if (comparison)
        assert_same_comparison(each, comparison);
    vh_stats_free(table);
    vh_comparison_free(comparison);
    return status;
}

/* Each label brings requests of its own. */
static void check_measure(measure_case *each) {
    const bool has_few_labels = !each->comparison || !vh_comparison_overlap(each->comparison, 0, 6);
    has_case = !each->refusal[0] && has_few_labels;
    if (has_case)
        ck_assert_int_gt(fail_each_request(each->name, each->first, run_measure, each, 3), 0);
}

START_TEST(a_measure_is_right_or_refused_and_then_works) {
    has_case = false;
    for_measure_cases(_i, is_wanted, check_measure);
    ck_assert(has_case);
}
END_TEST

static const char *const chains[] = {
    "median save smooth.nii as smooth threshold --method otsu keep --largest 1 as body use smooth "
    "mask @body save out.nii",
    "threshold --method otsu save smooth.nii keep --largest 1 crop --margin 1 stats --image @input "
    "compare smooth.nii as body load in.nii.gz crop --around @body pad --margin 2 save out.nii"};

static uint32_t expected_results;

/* Gives the CRC of what the stages report. */
static vh_status run_stages(vh_run *run, const vh_chain *chain, uint32_t *results) {
    *results = 0;
    for (size_t stage = 0; stage < vh_chain_length(chain); stage++) {
        VH_TRY(vh_run_step(run));
        *results = crc_of_results(*results, context);
    }
    return vh_run_finish(run, NULL);
}

/* Under VH_DEVICE_CUDA the chain begins on slabs, while its file is read. Pinning is slow, so only
 * this job fills the ring anew. */
static vh_status run_chain(const vh_image *input, const void *chain) {
    context->tuning.read_slab_bytes = 1000;
    context->tuning.slot_bytes = 4000;
    context->tuning.pinned_reuses = 1;
    if (planned.failures)
        vh_transfer_close(context);
    vh_run *run = NULL;
    uint32_t results = 0;
    begin_failures();
    vh_status status = context->device == VH_DEVICE_CUDA
                           ? vh_run_open(context, chain, "in.nii.gz", NULL, 0, &run)
                           : vh_run_start(context, chain, input, 0, &run);
    if (status == VH_OK)
        status = run_stages(run, chain, &results);
    vh_run_free(run);
    if (end_failures(status) == VH_OK) {
        ck_assert_uint_eq(results, expected_results);
        size_t size, expected_size;
        uint8_t *found = load_bytes("out.nii", &size);
        uint8_t *expected = load_bytes("expected.nii", &expected_size);
        ck_assert(size == expected_size && memcmp(found, expected, size) == 0);
        free(found);
        free(expected);
        ck_assert(unlink("out.nii") == 0 && unlink("smooth.nii") == 0);
    }
    ck_assert_uint_eq(count_entries(), 2);
    return status;
}

START_TEST(a_chain_writes_all_its_files_or_none) {
    save_tissue("in.nii.gz", VH_INT16, 40);
    vh_chain *chain = vh_chain_create();
    append_typed(chain, chains[_i]);
    vh_image *input = NULL;
    ASSERT_OK(vh_read(context, "in.nii.gz", NULL, &input));
    vh_run *run;
    ASSERT_OK(vh_run_start(context, chain, input, 0, &run));
    ASSERT_OK(run_stages(run, chain, &expected_results));
    vh_run_free(run);
    ck_assert(rename("out.nii", "expected.nii") == 0 && unlink("smooth.nii") == 0);
    ck_assert_int_gt(fail_each_request(chains[_i], input, run_chain, chain, 7), 0);
    vh_image_free(input);
    vh_chain_free(chain);
}
END_TEST

int main(void) {
    const int skipped = require_gpu();
    if (skipped)
        return skipped;
    TCase *tests = new_case("cuda faults");
    tcase_add_checked_fixture(tests, enter_memory_folder, remove_folder);
    tcase_add_loop_test(tests, a_step_is_right_or_refused_and_then_works, 0, mode_count());
    tcase_add_loop_test(tests, a_measure_is_right_or_refused_and_then_works, 0, MEASURE_MODES);
    tcase_add_loop_test(tests, a_chain_writes_all_its_files_or_none, 0, VH_COUNT(chains));
    return run_case(tests);
}
