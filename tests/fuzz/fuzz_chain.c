/* Parses steps, and runs them on a tiny image: from memory, and while its file is read. The two
 * must agree with each other and with the plan. */
#include "core/context.h"
#include "support.h"
#include "voxhalo/forecast.h"

#include <glob.h>
#include <math.h>
#include <sys/stat.h>

enum { INPUT_BITS = 3, AS_WORDS = 4, AS_RECIPE = 8, MOST_STEPS_RUN = 100 };
/* Of the fuzzer's 2 GiB. `close` pads by its radius, so even a tiny image can need more. */
enum { MOST_BYTES_RUN = 256 << 20 };

static const struct {
    const char *path;
    vh_type type;
    int64_t size[4];
} files[] = {{"ct.nii", VH_INT16, {9, 8, 7, 1}},
             {"series.nii", VH_FLOAT32, {9, 8, 7, 2}},
             {"deep.nii", VH_INT32, {5, 5, 64, 1}}, /* so that filters run in slabs */
             {"slice.png", VH_UINT16, {9, 8, 1, 1}},
             {"labels.nii", VH_UINT8, {9, 8, 7, 1}}};

static vh_image *images[VH_COUNT(files)];

static void fill(vh_image *image) {
    static const float levels[] = {-1000, -800, 40, 700, 40, 0, NAN, INFINITY};
    void *voxels = vh_image_data(image);
    for (int32_t at = 0; at < vh_image_voxel_count(image); at++) {
        const int32_t patch = at / 3 % 3 + at / 27;
        const int32_t value = (int32_t)levels[patch % 5] + at * 7 % 23;
        if (vh_image_type(image) == VH_INT16)
            ((int16_t *)voxels)[at] = (int16_t)value;
        else if (vh_image_type(image) == VH_FLOAT32)
            ((float *)voxels)[at] = at % 50 < 48 ? (float)value / 3 : levels[at % 50 - 42];
        else if (vh_image_type(image) == VH_INT32)
            ((int32_t *)voxels)[at] = value * 2000000;
        else if (vh_image_type(image) == VH_UINT16)
            ((uint16_t *)voxels)[at] = (uint16_t)value;
        else
            ((uint8_t *)voxels)[at] = (uint8_t)(patch % 4);
    }
}

static void make_images(void) {
    static const double affine[12] = {-0.75, 0, 0, 3, 0, 1, 0, -4, 0, 0, 2.5, -8};
    for (size_t index = 0; index < VH_COUNT(files); index++) {
        vh_image **image = &images[index];
        must(vh_image_create(context, files[index].type, 4, files[index].size, VH_MEMORY_HOST,
                             image));
        fill(*image);
        if (files[index].size[2] > 1)
            must(vh_image_set_affine(context, *image, affine));
    }
}

static void furnish_folder(void) {
    empty_folder();
    mkdir("d", S_IRWXU);
    for (size_t index = 0; index < VH_COUNT(files); index++)
        must(vh_write(context, images[index], files[index].path));
}

void set_up(void) {
    make_images();
    furnish_folder();
    context->tuning.read_slab_bytes = 1; /* a slice at a time */
}

static vh_status append_words(vh_chain *chain, char *text) {
    const char **words = calloc(strlen(text) + 1, sizeof *words);
    size_t count = 0;
    while (text)
        words[count++] = strsep(&text, " ");
    const vh_status status = vh_chain_append(context, chain, words, count);
    free(words);
    return status;
}

/* Up to three parts: the steps, and two recipes that they can include. */
static vh_status append(vh_chain *chain, unsigned choices, span rest) {
    const span steps = next_part(&rest);
    save_file("a.txt", next_part(&rest));
    save_file("d/b.txt", rest);
    save_file("steps.txt", steps);
    char *text = strndup(choices & AS_RECIPE ? "recipe steps.txt" : (char *)steps.data,
                         choices & AS_RECIPE ? SIZE_MAX : steps.size);
    const vh_status status =
        choices & AS_WORDS ? append_words(chain, text) : vh_chain_append_text(context, chain, text);
    free(text);
    return status;
}

/* NULL if the run is refused. It frees the run. */
static vh_image *finish(vh_status opening, vh_run *run) {
    vh_image *result = NULL;
    if (accepted(opening)) {
        accepted(vh_run_finish(run, &result));
        vh_run_free(run);
    }
    return result;
}

static void run_both_ways(const vh_chain *chain, const vh_image *input, const char *path) {
    vh_type type;
    int64_t halo[3];
    vh_forecast forecast = VH_FORECAST;
    const bool planned = accepted(vh_chain_result_type(context, chain, input, &type));
    if (accepted(vh_chain_halo(context, chain, input, halo)))
        assert(planned && halo[0] >= 0 && halo[1] >= 0 && halo[2] >= 0);
    const bool foreseen = accepted(vh_chain_forecast(context, chain, path, NULL, &forecast));
    if (foreseen && forecast.memory_bytes > MOST_BYTES_RUN)
        return;

    vh_run *run = NULL;
    vh_status status = vh_run_start(context, chain, input, VH_RUN_SKIP_SAVES, &run);
    vh_image *whole = finish(status, run);
    assert(!whole || (planned && foreseen && vh_image_type(whole) == type));
    status = vh_run_open(context, chain, path, NULL, 0, &run);
    vh_image *streamed = finish(status, run);
    if (streamed) {
        assert(whole);
        assert_same_voxels(whole, streamed);
    }
    vh_image_free(whole);
    vh_image_free(streamed);
}

static bool saves(const vh_chain *chain) {
    for (size_t index = 0; index < vh_chain_length(chain); index++)
        if (vh_chain_step(chain, index)->kind == VH_STEP_WRITE)
            return true;
    return false;
}

void try_input(unsigned choices, span rest) {
    confine_paths(rest, "/");
    vh_chain *chain = vh_chain_create();
    must(vh_chain_add_image(context, chain, "given", images[VH_COUNT(images) - 1]));
    if (!accepted(append(chain, choices, rest)))
        assert(vh_chain_length(chain) == 0);
    if (vh_chain_length(chain) > 0 && vh_chain_length(chain) <= MOST_STEPS_RUN)
        run_both_ways(chain, images[choices & INPUT_BITS], files[choices & INPUT_BITS].path);
    if (saves(chain)) {
        glob_t left;
        const int outcome = glob("{.,*}/.voxhalo-*", GLOB_BRACE, NULL, &left);
        assert(outcome == GLOB_NOMATCH);
        globfree(&left);
        furnish_folder();
    }
    vh_chain_free(chain);
}
