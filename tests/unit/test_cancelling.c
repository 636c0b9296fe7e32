/* Long work must ask often whether to go on. Each job here is seconds or minutes long on a large
 * scan, so no interval between two checks may be a large part of it. */
#include "core/context.h"
#include "folder.h"

#include <math.h>
#include <sys/resource.h>

/* An interval as short as this is lost in the clock's ticks. */
static const double negligible_s = 0.06;

typedef struct long_job {
    vh_type type;
    uint32_t values; /* of the noise */
    int64_t size[3];
    const char *steps; /* or "stats" or "compare"; a lone save is read back */
} long_job;

static const long_job jobs[] = {
    {VH_INT16, 4000, {128, 128, 64}, "median --size 31"},
    {VH_INT16, 4000, {48, 48, 32}, "nlm --search 15 --patch 5"},
    {VH_INT16, 4000, {64, 48, 16}, "bilateral --sigma 6"},
    {VH_INT16, 4000, {128, 128, 128}, "diffuse --iterations 200"},
    {VH_UINT8, 200, {256, 256, 128}, "vesselness --sigmas 1,2,4,8,16"},
    {VH_INT32, 4000, {160, 130, 130}, "dilate --grey --radius 40"},
    {VH_UINT8, 200, {1024, 2048, 1}, "gaussian --sigma 500"},
    {VH_UINT8, 2, {256, 256, 256}, "distance --signed"},
    {VH_UINT8, 2, {256, 256, 128}, "skeleton"},
    {VH_UINT8, 2, {256, 256, 256}, "erode --radius 1 dilate --radius 40"},
    {VH_UINT8, 2, {512, 512, 320}, "label --connectivity 26"},
    {VH_UINT8,
     200,
     {128, 128, 128},
     "threshold --lower 199 label as seeds use input grow-labels --seeds @seeds"},
    {VH_UINT8,
     200,
     {192, 192, 128},
     "threshold --lower 199 label as seeds use input watershed --seeds @seeds"},
    {VH_UINT8, 2, {192, 192, 128}, "split"},
    {VH_UINT8, 200, {512, 512, 128}, "grow --seed 9,9,9 --confidence 2 --iterations 4"},
    {VH_UINT8,
     200,
     {256, 256, 256},
     "grow --seed 9,9,9 --lower 0 --max-volume 16000ml --tighten upper"},
    {VH_INT32, INT32_MAX, {128, 128, 256}, "threshold --classes 3"},
    {VH_INT32, 100000, {256, 256, 128}, "stats"},
    {VH_UINT8, 40, {128, 128, 64}, "compare"},
    {VH_UINT8, 2, {96, 96, 96}, "mesh a.ply --smooth 2"},
    {VH_INT16, 4000, {512, 512, 128}, "save a.nii.gz"},
    {VH_UINT8, 200, {3000, 3000, 1}, "save a.png"}};

typedef struct watch {
    double last_s, longest_s;
} watch;

/* Of this thread's own code, so neither other programs nor fresh pages count. */
static double work_s(void) {
    struct rusage used;
    getrusage(RUSAGE_THREAD, &used);
    return (double)used.ru_utime.tv_sec + (double)used.ru_utime.tv_usec / 1e6;
}

static bool time_interval(void *user, const char *task, double done) {
    watch *intervals = user;
    const double now_s = work_s();
    intervals->longest_s = fmax(intervals->longest_s, now_s - intervals->last_s);
    intervals->last_s = now_s;
    return true;
}

static vh_image *make_noise(const long_job *job, uint64_t random) {
    vh_image *image;
    ASSERT_OK(vh_image_create(context, job->type, 3, job->size, VH_MEMORY_HOST, &image));
    void *voxels = vh_image_data(image);
    for (int64_t index = 0, count = vh_image_voxel_count(image); index < count; index++) {
        const uint32_t value = random_below(&random, job->values);
        if (job->type == VH_UINT8)
            ((uint8_t *)voxels)[index] = (uint8_t)value;
        else if (job->type == VH_INT16)
            ((int16_t *)voxels)[index] = (int16_t)value;
        else
            ((int32_t *)voxels)[index] = (int32_t)value;
    }
    return image;
}

static void perform(const char *steps, const vh_image *image, const vh_image *other) {
    if (other) {
        vh_compare_options options = VH_COMPARE_OPTIONS;
        options.kind = VH_COMPARE_LABELS;
        vh_comparison *comparison;
        ASSERT_OK(vh_compare(context, image, other, &options, &comparison));
        vh_comparison_free(comparison);
    } else if (strcmp(steps, "stats") == 0) {
        vh_stats_table *table;
        ASSERT_OK(vh_stats(context, image, NULL, &table));
        vh_stats_free(table);
    } else {
        vh_chain *chain = vh_chain_create();
        ASSERT_OK(vh_chain_append_text(context, chain, steps));
        ASSERT_OK(vh_chain_run(context, chain, image, NULL));
        vh_chain_free(chain);
        vh_image *saved = NULL;
        if (strncmp(steps, "save ", 5) == 0)
            ASSERT_OK(vh_read(context, steps + 5, NULL, &saved));
        vh_image_free(saved);
    }
}

START_TEST(no_interval_is_a_large_part_of_the_work) {
    const long_job *job = &jobs[_i];
    vh_image *image = make_noise(job, 1);
    vh_image *other = strcmp(job->steps, "compare") == 0 ? make_noise(job, 2) : NULL;
    ASSERT_OK(vh_context_set_threads(context, 1)); /* Tasks are longest then. */
    const double start_s = work_s();
    watch intervals = {start_s, 0};
    vh_context_set_progress(context, time_interval, &intervals);
    perform(job->steps, image, other);
    time_interval(&intervals, "", 1);
    const double all_s = intervals.last_s - start_s;
    ck_assert_msg(intervals.longest_s < negligible_s + all_s / 3,
                  "%s: %.2f s of %.2f s without a check", job->steps, intervals.longest_s, all_s);
    vh_image_free(image);
    vh_image_free(other);
}
END_TEST

static const char *const several_passes[] = {"diffuse", "vesselness --sigmas 1,2", "nlm"};

static bool expect_rise(void *user, const char *task, double done) {
    double *last = user;
    ck_assert_msg(done >= *last - 1e-9 && done <= 1, "%s went from %g to %g", task, *last, done);
    *last = done < 1 ? done : *last;
    return true;
}

START_TEST(the_passes_of_a_filter_share_one_rising_fraction) {
    vh_image *image = make_noise(&(long_job){VH_INT16, 4000, {96, 96, 96}, NULL}, 1);
    ASSERT_OK(vh_context_set_threads(context, 1));
    double last = 0;
    vh_context_set_progress(context, expect_rise, &last);
    perform(several_passes[_i], image, NULL);
    ck_assert_double_gt(last, 0.7);
    vh_image_free(image);
}
END_TEST

int main(void) {
#ifdef __SANITIZE_ADDRESS__
    return skip_program("a sanitizer's times say nothing of the product's");
#endif
    TCase *tests = new_case("cancelling");
    tcase_add_checked_fixture(tests, enter_folder, remove_folder);
    tcase_add_loop_test(tests, no_interval_is_a_large_part_of_the_work, 0, VH_COUNT(jobs));
    tcase_add_loop_test(tests, the_passes_of_a_filter_share_one_rising_fraction, 0,
                        VH_COUNT(several_passes));
    return run_case(tests);
}
