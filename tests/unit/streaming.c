#include "streaming.h"

#include "patterns.h"
#include "steps/list.h"
#include "typed_chain.h"

#include <glob.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <zlib.h>

enum { MAX_STAGES = 512, TEXT_SIZE = 32768, MOST_FILE_BYTES = 1 << 20 };

/* All that a caller can see of a run, but for its times. Images and files stand as checksums. */
typedef struct transcript {
    char text[TEXT_SIZE];
    uLong images[MAX_STAGES]; /* 0 where there was none */
} transcript;

VH_PRINTF(2) static void add(char *text, const char *format, ...) {
    va_list values;
    va_start(values, format);
    vsnprintf(text + strlen(text), TEXT_SIZE - strlen(text), format, values);
    va_end(values);
}

static void add_notes(transcript *seen) {
    add(seen->text, "%s", notes);
    notes[0] = 0;
}

static uLong checksum(const vh_image *image) {
    if (!image)
        return 0;
    vh_image *on_host;
    ASSERT_OK(vh_image_place(context, image, VH_MEMORY_HOST, &on_host));
    uLong sum =
        crc32(1 + image->type * 3 + image->content, (void *)image->size, sizeof image->size);
    sum = crc32(sum, (void *)image->geometry.affine, sizeof image->geometry.affine);
    sum = crc32_z(sum, on_host->data, vh_image_bytes(on_host));
    vh_image_free(on_host);
    return sum;
}

static void take_files(transcript *seen) {
    glob_t found = {0};
    glob("out*.*", 0, NULL, &found);
    for (size_t index = 0; index < found.gl_pathc; index++) {
        size_t size;
        uint8_t *bytes = load_content(found.gl_pathv[index], MOST_FILE_BYTES, &size);
        add(seen->text, "%s: %zu bytes, %lx\n", found.gl_pathv[index], size,
            crc32_z(0, bytes, size));
        free(bytes);
        ck_assert_int_eq(remove(found.gl_pathv[index]), 0);
    }
    globfree(&found);
}

static void finish(vh_run *run, transcript *seen) {
    ck_assert_uint_le(run->length, MAX_STAGES);
    for (size_t index = 0; index < run->length; index++) {
        const vh_status status = vh_run_step(run);
        add_notes(seen);
        if (status != VH_OK) {
            add(seen->text, "status %d, %s\n", status, vh_context_error(context));
            break;
        }
        const vh_report *report = vh_context_report(context);
        ck_assert_int_eq(report->device, context->device);
        add(seen->text, "%s\n", report->step);
        for (const vh_result *result = report->results;
             result < report->results + report->result_count; result++)
            for (size_t at = 0; at < result->count; at++)
                add(seen->text, " %s %.17g\n", result->name, result->values[at]);
        seen->images[index] = checksum(vh_run_image(run));
    }
    vh_run_free(run);
    take_files(seen);
}

static void run_whole(const streaming *how, transcript *seen) {
    vh_chain *chain = vh_chain_create();
    append_typed(chain, how->steps);
    vh_image *input;
    ASSERT_OK(vh_chain_read(context, chain, how->path, how->options, &input));
    int64_t nan_count;
    ASSERT_OK(vh_image_range(context, input, NULL, NULL, &nan_count));
    add_notes(seen);
    add(seen->text, "read %" PRId64 "\n", nan_count);
    vh_run *run;
    ASSERT_OK(vh_run_start(context, chain, input, how->flags & VH_RUN_SKIP_SAVES, &run));
    vh_image_free(input);
    finish(run, seen);
    vh_chain_free(chain);
}

vh_status open_streaming(const streaming *how, vh_chain **chain, vh_run **run) {
    *chain = vh_chain_create();
    *run = NULL;
    append_typed(*chain, how->steps);
    context->tuning.read_slab_bytes = how->slab_bytes;
    return vh_run_open(context, *chain, how->path, how->options, how->flags, run);
}

size_t assert_as_whole(const streaming *how) {
    static transcript whole, found;
    whole = found = (transcript){0};
    notes[0] = 0;
    const size_t entries = count_entries();
    const int threads = context->threads;
    ASSERT_OK(vh_context_set_device(context, VH_DEVICE_CPU, 0));
    run_whole(how, &whole);

    vh_chain *chain;
    vh_run *run;
    ASSERT_OK(open_streaming(how, &chain, &run));
    add_notes(&found);
    add(found.text, "%s %.0f\n", vh_context_report(context)->step,
        vh_context_result(context, "nan_voxels"));
    const size_t streamed = run->streamed.length, last = run->length - 1;
    finish(run, &found);

    ck_assert_msg(strcmp(found.text, whole.text) == 0, "%s gave\n%.1500s\nand not\n%.1500s",
                  how->steps, found.text, whole.text);
    for (size_t index = 0; index <= last; index++) {
        const bool is_result = index == last && chain->stages[last].step != &vh_step_save;
        if (found.images[index] || index >= streamed || is_result)
            ck_assert_msg(found.images[index] == whole.images[index], "%s: image %zu differs",
                          how->steps, index);
    }
    ck_assert_uint_eq(count_entries(), entries);
    ck_assert_int_eq(context->threads, threads);
    vh_chain_free(chain);
    return streamed;
}

#define PICK(array) ((array)[random_below(random, VH_COUNT(array))])

static const char *const endings[] = {"nii", "nii.gz", "nii.gz", "hdr", "img.gz"};

static void draw_steps(uint64_t *random, char *steps) {
    static const char *const borders[] = {"reflect", "nearest", "mirror", "constant"};
    static const char *const filters[] = {"gaussian --sigma 0.3vox",
                                          "gaussian --sigma 1vox",
                                          "gaussian --sigma 4vox,0vox,0.5vox",
                                          "gaussian --sigma 1,1,0",
                                          "gaussian --sigma 0.7",
                                          "gaussian --sigma 1vox,1vox,90vox",
                                          "median",
                                          "median --size 1,1,7",
                                          "median --size 3,3,1",
                                          "median --size 5"};
    static const char *const others[] = {"threshold --lower 40",
                                         "threshold --lower 0.5 --upper 90",
                                         "rescale --slope -3 --offset 7",
                                         "rescale --slope 0.25",
                                         "rescale --offset 9",
                                         "window --lower -5 --upper 120",
                                         "nan --to 3",
                                         "invert",
                                         "as kept",
                                         "use kept",
                                         "threshold --lower 1 --within @kept",
                                         "threshold --method otsu",
                                         "label"};
    add(steps, "%s", random_below(random, 2) ? "as kept" : "nan --to 1 as kept");
    for (int left = 1 + (int)random_below(random, 5); left > 0; left--) {
        const uint32_t kind = random_below(random, 5);
        if (kind < 2) {
            add(steps, " %s", PICK(filters));
            add(steps, " --border %s", PICK(borders));
        } else if (kind < 4) {
            add(steps, " %s", PICK(others));
        } else {
            add(steps, " save out%d.%s", left, PICK(endings));
        }
    }
    if (random_below(random, 2))
        add(steps, " save out.%s", PICK(endings));
}

size_t assert_drawn_case_as_whole(uint64_t seed, unsigned flags) {
    static const int64_t widths[] = {1, 2, 7, 33, 64, 67}, heights[] = {1, 3, 8};
    static const int thread_counts[] = {1, 2, 2, 3, 16};
    static const pattern patterns[] = {TISSUE, TISSUE, EXTREMES, PERCOLATION};
    uint64_t *random = &seed;
    int64_t size[4] = {PICK(widths), 1, 1, 1};
    size[1] = PICK(heights);
    size[2] += random_below(random, random_below(random, 6) ? 200 : 14);
    const vh_type type = random_below(random, TYPE_COUNT);
    const pattern kind = PICK(patterns);
    vh_image *image = make_image(type, size, kind, random);
    place_anywhere(image, random);
    char path[32], steps[TEXT_SIZE] = "";
    snprintf(path, sizeof path, "in.%s", PICK(endings));
    ASSERT_OK(vh_write(context, image, path));
    const int64_t slice_bytes = (int64_t)vh_image_bytes(image) / size[2];
    vh_image_free(image);

    draw_steps(random, steps);
    ASSERT_OK(vh_context_set_threads(context, PICK(thread_counts)));
    return assert_as_whole(
        &(streaming){path, steps, slice_bytes * (1 + random_below(random, 9)), flags, NULL});
}

void save_tissue(const char *path, vh_type type, int64_t slices) {
    uint64_t random = 7;
    vh_image *image = make_image(type, (int64_t[]){21, 10, slices, 1}, TISSUE, &random);
    ASSERT_OK(vh_write(context, image, path));
    vh_image_free(image);
}
