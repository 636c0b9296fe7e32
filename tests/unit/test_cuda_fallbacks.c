/* Work for which the GPU has no code: a host-only step, and primitives without a version for slabs
 * or for the simulated GPU. */
#include "chain/chain.h"
#include "guarded.h"
#include "parity.h"
#include "streaming.h"
#include "typed_chain.h"

#ifdef VH_SIMULATED_GPU
#include "simulation/simulation.h"
#endif

enum { STAGES = 7, MEDIAN_STAGE = 1, MASK_STAGE = 5 };

static const char steps[] = "gaussian --sigma 0.5 median as smooth threshold --method otsu "
                            "as bright mask @bright reorient --to LPS";

static vh_step host_median, host_mask;
static int host_runs;

static vh_status run_on_host(const vh_job *job) {
    const vh_step *original = job->step == &host_mask ? &vh_step_mask : &vh_step_median;
    bool is_on_host = job->backend == vh_backend_for(job->context, VH_MEMORY_HOST) &&
                      job->image->memory == VH_MEMORY_HOST;
    if (original == &vh_step_mask)
        is_on_host &= ((const vh_mask_options *)job->options)->mask->memory == VH_MEMORY_HOST;
    host_runs++;
    return is_on_host ? original->run(job)
                      : vh_fail(job->context, VH_ERROR_DEVICE, "it did not get the CPU");
}

static vh_step as_host_only(vh_step step) {
    step.host_only = true;
    step.run = run_on_host;
    return step;
}

static vh_image *scan;

static void set_up(void) {
    host_median = as_host_only(vh_step_median);
    host_mask = as_host_only(vh_step_mask);
    host_runs = 0;
    uint64_t random = 3;
    scan = make_image(VH_INT16, (int64_t[]){70, 40, 60, 1}, TISSUE, &random);
    ASSERT_OK(vh_image_set_orientation(context, scan, "RAS"));
    ASSERT_OK(vh_write(context, scan, "in.nii.gz"));
}

static void tear_down(void) {
    vh_image_free(scan);
    free_slab_context();
}

enum { FROM_HOST, FROM_GPU, WITH_LITTLE_MEMORY, WHILE_READING, STARTS };

static vh_run *start_run(const vh_chain *chain, int how) {
    use_back_end(ON_CUDA);
    context->tuning.least_slab_voxels = 1;
    context->tuning.read_slab_bytes = 30000;
    if (how == WITH_LITTLE_MEMORY)
        vh_context_set_gpu_memory(context, vh_image_bytes(scan));
    vh_run *run;
    if (how == WHILE_READING) {
        ASSERT_OK(vh_run_open(context, chain, "in.nii.gz", NULL, 0, &run));
        return run;
    }
    vh_image *input = NULL;
    ASSERT_OK(
        vh_image_copy(context, scan, how == FROM_GPU ? VH_MEMORY_CUDA : VH_MEMORY_HOST, &input));
    ASSERT_OK(vh_run_start(context, chain, input, 0, &run));
    vh_image_free(input);
    return run;
}

START_TEST(a_host_only_step_runs_on_the_cpu_between_steps_on_the_gpu) {
    vh_chain *chain = vh_chain_create();
    append_typed(chain, steps);
    vh_image *expected = NULL, *found = NULL;
    ASSERT_OK(vh_chain_run(context, chain, scan, &expected));
    chain->stages[MEDIAN_STAGE].step = &host_median;
    chain->stages[MASK_STAGE].step = &host_mask;

    vh_run *run = start_run(chain, _i);
    for (int stage = 0; stage < STAGES; stage++) {
        ASSERT_OK(vh_run_step(run));
        const vh_step *step = chain->stages[stage].step;
        const vh_device wanted = step->host_only ? VH_DEVICE_CPU : VH_DEVICE_CUDA;
        ck_assert_msg(!vh_step_computes(step) || vh_context_report(context)->device == wanted,
                      "%s ran on the other device", step->info.name);
    }
    ASSERT_OK(vh_run_finish(run, &found));
    ck_assert_int_ge(host_runs, 2);
    assert_same_image(found, expected, steps, "result");
    vh_image_free(found);
    vh_image_free(expected);
    vh_run_free(run);
    vh_chain_free(chain);
}
END_TEST

START_TEST(a_host_only_step_leaves_its_result_where_its_input_is) {
    vh_image *expected = NULL, *on_gpu = NULL, *found = NULL;
    ASSERT_OK(vh_median(context, scan, NULL, &expected));
    use_back_end(ON_CUDA);
    ASSERT_OK(vh_image_copy(context, scan, VH_MEMORY_CUDA, &on_gpu));
    ASSERT_OK(vh_step_call(context, &host_median, on_gpu, NULL, &found));
    ck_assert_int_eq(vh_context_report(context)->device, VH_DEVICE_CPU);
    ck_assert_int_eq(vh_image_memory(found), VH_MEMORY_CUDA);
    assert_same_image(found, expected, "median", "result");
    vh_image_free(found);
    vh_image_free(on_gpu);
    vh_image_free(expected);
}
END_TEST

/* `crop` around a mask then mixes primitives that have their version with ones that do not. */
static const vh_backend *without_some_versions(const vh_backend *versions) {
    static vh_backend fewer;
    fewer = *versions;
    fewer.median = NULL;
    fewer.bounding_box = NULL;
    fewer.reindex = NULL;
    return &fewer;
}

static bool lacks_slab_versions;
static int slab_runs;

/* NOLINTBEGIN(*-reserved-identifier): the linker's names */
const vh_backend *__real_vh_backend_slabs(void);

const vh_backend *__wrap_vh_backend_slabs(void) {
    slab_runs++;
    const vh_backend *versions = __real_vh_backend_slabs();
    return lacks_slab_versions ? without_some_versions(versions) : versions;
}
/* NOLINTEND(*-reserved-identifier) */

static back_end where;

static bool is_wanted(case_key key) {
    return key.voxels > 1000 && key.voxels < 10000 && key.rank % 7 == 0;
}

static void check_case(step_case *each) {
    assert_step_parity(each, where);
}

static void check_median_and_crop(back_end on) {
    where = on;
    int cases = 0;
    for (int index = 0; index < mode_count(); index++)
        if (mode_at(index)->step == &vh_step_median || mode_at(index)->step == &vh_step_crop)
            cases += for_cases(mode_at(index), is_wanted, check_case);
    ck_assert_int_gt(cases, 0);
}

START_TEST(a_primitive_needs_no_slab_version) {
    lacks_slab_versions = true;
    slab_runs = 0;
    check_median_and_crop(IN_SLABS);
    lacks_slab_versions = false;
    ck_assert_int_gt(slab_runs, 0);
}
END_TEST

#ifdef VH_SIMULATED_GPU
START_TEST(a_primitive_needs_no_simulated_version) {
    const vh_backend versions = *vh_backend_cuda();
    simulate_with(without_some_versions(&versions));
    ck_assert(vh_backend_cuda()->median == vh_backend_scalar()->median);
    check_median_and_crop(ON_CUDA);
    check_median_and_crop(IN_SLABS);
    simulate_with(&versions);
}
END_TEST
#endif

int main(void) {
    const int skipped = require_gpu();
    if (skipped)
        return skipped;
    TCase *tests = new_case("fallbacks");
    tcase_add_checked_fixture(tests, enter_folder, remove_folder);
    tcase_add_checked_fixture(tests, set_up, tear_down);
    tcase_add_loop_test(tests, a_host_only_step_runs_on_the_cpu_between_steps_on_the_gpu, 0,
                        STARTS);
    tcase_add_test(tests, a_host_only_step_leaves_its_result_where_its_input_is);
    tcase_add_test(tests, a_primitive_needs_no_slab_version);
#ifdef VH_SIMULATED_GPU
    tcase_add_test(tests, a_primitive_needs_no_simulated_version);
#endif
    return run_case(tests);
}
