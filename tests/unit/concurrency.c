#include "concurrency.h"

#include "crcs.h"
#include "folder.h"

#include <pthread.h>
#include <stdio.h>

/* ThreadSanitizer sees a race whether or not it strikes, so a third user would show it no more. */
#ifdef VH_THREAD_SANITIZER
enum { USERS = 2 };
#else
enum { USERS = 3 };
#endif
enum { THREADS = 3, TEXT_SIZE = 512 };

/* Just enough for several tasks in each kind of pass. */
static const int64_t size[4] = {67, 61, 41, 1};

/* A thread of the caller's. Check's assertions are not for it, so it only leaves a CRC. */
typedef struct user user;
typedef void (*task_fn)(user *self);

struct user {
    vh_context *context;
    int number;
    task_fn task;
    const void *shared;
    pthread_t thread;
    vh_status status;
    uint32_t sum;
};

static vh_device device;
static user users[USERS];

static void create_users(void) {
    for (int number = 0; number < USERS; number++) {
        vh_context *own = vh_context_create();
        ck_assert(vh_context_set_device(own, device, 0) == VH_OK &&
                  vh_context_set_threads(own, THREADS) == VH_OK);
        own->tuning.read_slab_bytes = 3 * size[0] * size[1];
        users[number] = (user){.context = own, .number = number};
    }
}

static void free_users(void) {
    for (int number = 0; number < USERS; number++)
        vh_context_free(users[number].context);
}

static void *perform(void *self) {
    ((user *)self)->task(self);
    return NULL;
}

static void assert_at_once_as_alone(task_fn task, const void *shared, const char *name) {
    user alone = {.context = context, .number = USERS, .shared = shared};
    ASSERT_OK(vh_context_set_threads(context, 1));
    task(&alone);
    ASSERT_OK(alone.status);
    for (user *each = users; each < users + USERS; each++) {
        *each = (user){each->context, each->number, task, shared, .sum = 0};
        ck_assert_int_eq(pthread_create(&each->thread, NULL, perform, each), 0);
    }
    for (user *each = users; each < users + USERS; each++)
        pthread_join(each->thread, NULL);
    for (user *each = users; each < users + USERS; each++) {
        ck_assert_msg(each->status == VH_OK, "%s: %s", name, vh_context_error(each->context));
        ck_assert_msg(each->sum == alone.sum, "%s: context %d differs", name, each->number);
    }
}

static void call_step(user *self) {
    self->sum = crc_of_step(0, self->context, self->shared);
}

static void share_step(step_case *each) {
    assert_at_once_as_alone(call_step, each, each->name);
}

START_TEST(steps) {
    for_case_of_size(mode_at(_i), size, share_step);
}
END_TEST

static void call_measure(user *self) {
    self->sum = crc_of_measure(0, self->context, self->shared);
}

static void share_measure(measure_case *each) {
    assert_at_once_as_alone(call_measure, each, each->name);
}

START_TEST(measures) {
    for_measure_case_of_size(_i, size, share_measure);
}
END_TEST

static void take_result(user *self, vh_status status, vh_image **result) {
    if (status == VH_OK)
        self->sum = crc_of_image(self->sum, *result);
    else
        self->status = status;
    vh_image_free(*result);
    *result = NULL;
}

typedef struct cohort {
    vh_image *input;
    vh_chain *chain;
} cohort;

static void run_shared_chain(user *self) {
    const cohort *work = self->shared;
    vh_image *result = NULL;
    take_result(self, vh_chain_run(self->context, work->chain, work->input, &result), &result);
    vh_run *run = NULL;
    const vh_status opened = vh_run_open(self->context, work->chain, "in.nii.gz", NULL, 0, &run);
    take_result(self, opened == VH_OK ? vh_run_finish(run, &result) : opened, &result);
    vh_run_free(run);
}

static vh_image *save_input(void) {
    uint64_t random = 1;
    vh_image *input = make_image(VH_INT16, size, TISSUE, &random);
    make_mask_argument(input);
    ASSERT_OK(vh_write(context, input, "in.nii.gz"));
    return input;
}

START_TEST(one_chain_on_one_image_and_one_file) {
    const cohort work = {save_input(), vh_chain_create()};
    ASSERT_OK(vh_chain_add_image(context, work.chain, "given", work.input));
    ASSERT_OK(vh_chain_append_text(context, work.chain,
                                   "median gaussian --sigma 1 mask @given threshold --lower 20 "
                                   "and in.nii.gz keep --largest 3 distance"));
    assert_at_once_as_alone(run_shared_chain, &work, "chain");
    vh_chain_free(work.chain);
    vh_image_free(work.input);
}
END_TEST

static vh_status save_while_reading(vh_context *own, const char *path, const char *picture) {
    char text[TEXT_SIZE];
    snprintf(text, sizeof text, "median rescale --offset 200 save %s", path);
    vh_chain *chain = vh_chain_create();
    vh_run *run = NULL;
    const bool failed = vh_chain_append_text(own, chain, text) ||
                        vh_chain_append_preview(own, chain, NULL, picture) ||
                        vh_run_open(own, chain, "in.nii.gz", NULL, 0, &run) ||
                        vh_run_finish(run, NULL);
    vh_run_free(run);
    vh_chain_free(chain);
    return failed ? VH_ERROR_FILE : VH_OK;
}

static void write_and_read(user *self) {
    const char *ending = self->shared;
    char path[TEXT_SIZE / 2], picture[TEXT_SIZE];
    snprintf(path, sizeof path, "%d%s", self->number, ending);
    snprintf(picture, sizeof picture, "picture%d.png", self->number);
    self->status = save_while_reading(self->context, path, picture);
    if (self->status != VH_OK)
        return;
    path[strcspn(path, "/")] = 0; /* Slices are read as their folder. */
    vh_image *result = NULL;
    take_result(self, vh_read(self->context, path, NULL, &result), &result);
    take_result(self, vh_read(self->context, picture, NULL, &result), &result);
}

static const char *const endings[] = {".nii", ".nii.gz", ".hdr", "/{k}.png"};

START_TEST(files) {
    vh_image_free(save_input());
    assert_at_once_as_alone(write_and_read, endings[_i], endings[_i]);
}
END_TEST

int run_contexts_at_once(vh_device where) {
    device = where;
    TCase *tests = new_case("concurrency");
    tcase_add_checked_fixture(tests, enter_folder, remove_folder);
    tcase_add_checked_fixture(tests, create_users, free_users);
    /* ThreadSanitizer must see each mode of each CPU kernel. */
    if (where == VH_DEVICE_CPU)
        tcase_add_loop_test(tests, steps, 0, mode_count());
    else
        add_slow_loop_test(tests, steps, mode_count());
    tcase_add_loop_test(tests, measures, 0, MEASURE_MODES);
    tcase_add_test(tests, one_chain_on_one_image_and_one_file);
    tcase_add_loop_test(tests, files, 0, VH_COUNT(endings));
    return run_case(tests);
}
