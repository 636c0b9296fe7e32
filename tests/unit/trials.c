#include "trials.h"

#include "core/image.h"
#include "core/memory.h"
#include "crcs.h"

#include <dirent.h>
#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <zlib.h>

enum { SAMPLED_FAULTS = 16 };

typedef struct outcome {
    uLong results, files;
} outcome;

static uLong results_digest, files_digest;

void digest_bytes(const void *bytes, size_t size) {
    results_digest = crc32_z(results_digest, bytes, size);
}

void digest_image(const vh_image *image) {
    digest_bytes(image->size, sizeof image->size);
    digest_bytes(&image->type, sizeof image->type);
    digest_bytes(&image->content, sizeof image->content);
    digest_bytes(image->geometry.spacing, sizeof image->geometry.spacing);
    digest_bytes(image->geometry.affine, sizeof image->geometry.affine);
    digest_bytes(image->data, vh_image_bytes(image));
}

void digest_results(void) {
    results_digest = crc_of_results((uint32_t)results_digest, context);
}

/* A sum, since entries come in any order; of inflated bytes, since deflated ones may vary. */
static int digest_entry(const char *path, const struct stat *facts, int kind, struct FTW *walk) {
    uLong digest = crc32_z(0, (const Bytef *)path, strlen(path));
    if (kind == FTW_F) {
        gzFile file = gzopen(path, "rb");
        Bytef bytes[4096];
        for (int size; (size = gzread(file, bytes, sizeof bytes)) > 0;)
            digest = crc32_z(digest, bytes, size);
        digest += gzclose(file) != Z_OK;
    }
    files_digest += digest;
    return 0;
}

static outcome observe(const trial *what) {
    files_digest = 0;
    if (what->put_earlier_files)
        ck_assert_int_eq(nftw("out", digest_entry, 8, FTW_PHYS), 0);
    const outcome seen = {results_digest, files_digest};
    results_digest = 0;
    return seen;
}

static int remove_entry(const char *path, const struct stat *facts, int kind, struct FTW *walk) {
    return remove(path);
}

static void reset_files(const trial *what) {
    if (!what->put_earlier_files)
        return;
    nftw("out", remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    ck_assert_int_eq(mkdir("out", 0700), 0);
    what->put_earlier_files(what->user);
}

static int count_descriptors(void) {
    DIR *list = opendir("/proc/self/fd");
    int count = 0;
    while (readdir(list))
        count++;
    closedir(list);
    return count;
}

/* An old one would serve most allocations from its pools. */
static void make_fresh_context(const trial *what) {
    context = vh_context_create();
    ASSERT_OK(vh_context_set_device(context, VH_DEVICE_CPU, 0));
    ASSERT_OK(vh_context_set_threads(context, 3));
    if (what->configure)
        what->configure();
}

static void assert_right(const trial *what, outcome right, const char *when) {
    const outcome seen = observe(what);
    ck_assert_msg(seen.results == right.results, "%s: success with wrong results", when);
    ck_assert_msg(seen.files == right.files, "%s: success with wrong files", when);
}

static void assert_clean_failure(const trial *what, fault planned, vh_status status, uLong before,
                                 const char *when) {
    const char *error = vh_context_error(context);
    const bool is_memory = planned.kind == FAULT_MEMORY;
    const bool names_cause = is_memory ? strstr(error, "memory") != NULL
                                       : strstr(error, "cannot be") || strstr(error, "open files");
    ck_assert_msg(status == (is_memory ? VH_ERROR_MEMORY : VH_ERROR_FILE) && names_cause,
                  "%s: status %d, \"%s\"", when, status, error);
    /* When no rename works any more, neither does the one that would undo an earlier one. A folder
     * is synced after the renames. */
    const bool admits_loss =
        (planned.lasts && !is_memory && strstr(error, "could not be put back")) ||
        strstr(error, "the outputs are new");
    ck_assert_msg(observe(what).files == before || admits_loss, "%s: the files changed", when);
}

/* False if the job ended before the fault was due. */
static bool try_fault(const trial *what, fault planned, outcome right, long *failures) {
    reset_files(what);
    const uLong before = observe(what).files;
    const int descriptors = count_descriptors();
    const long blocks = blocks_held();
    vh_context_free(context);
    make_fresh_context(what);

    arm_fault(planned);
    const vh_status status = what->job(what->user);
    const char *call = disarm_fault();

    char when[300];
    snprintf(when, sizeof when, "%s, call %ld (%s) failing%s", what->name, planned.at,
             call ? call : "none", planned.lasts ? " with all after it" : "");
    ck_assert_msg(!context->scratch && vh_memory_in_use(context, VH_MEMORY_HOST) == 0 &&
                      vh_memory_in_use(context, VH_MEMORY_CUDA) == 0,
                  "%s: blocks are still in use", when);
    if (status != VH_OK) {
        ++*failures;
        assert_clean_failure(what, planned, status, before, when);
        if (observe(what).files != before)
            reset_files(what);
        ck_assert_msg(what->job(what->user) == VH_OK, "%s: then %s", when,
                      vh_context_error(context));
    }
    assert_right(what, right, when);
    vh_context_free(context);
    make_fresh_context(what);
    ck_assert_msg(blocks_held() == blocks, "%s: %ld blocks leak", when, blocks_held() - blocks);
    ck_assert_msg(count_descriptors() == descriptors, "%s: a descriptor leaks", when);
    return call != NULL;
}

long count_calls(const trial *what, fault_kind kind) {
    vh_context *const callers = context;
    make_fresh_context(what);
    arm_fault((fault){.kind = kind, .at = LONG_MAX});
    what->job(what->user);
    disarm_fault();
    vh_context_free(context);
    context = callers;
    return calls_counted();
}

long try_each_fault(const trial *what, fault_kind kind) {
    vh_context *const callers = context;
    make_fresh_context(what);
    reset_files(what);
    results_digest = 0;
    ck_assert_msg(what->job(what->user) == VH_OK, "%s: %s", what->name, vh_context_error(context));
    const outcome right = observe(what);
    reset_files(what);
    const long stride = sampling_stride(count_calls(what, kind), SAMPLED_FAULTS);
    long failures = 0;
    for (int lasts = 0; lasts < 2; lasts++) {
        /* The two rounds sample different calls. */
        long at = lasts ? 0 : stride / 2;
        while (try_fault(what, (fault){kind, at, lasts, 0}, right, &failures))
            at += stride;
    }
    vh_context_free(context);
    context = callers;
    return failures;
}
