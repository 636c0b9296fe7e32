/* Every allocation and every call on a file fails in turn, in each of the library's calls. */
#include "deflate_streams.h"
#include "folder.h"
#include "io/input.h"
#include "measure_cases.h"
#include "streaming.h"
#include "trials.h"
#include "voxhalo/forecast.h"

#include <stdlib.h>

enum { SLICES = 14, MOST_CASE_VOXELS = 5000, MOST_CALLS = 128, SAMPLED_CASES = 3 };

static vh_image *scan, *mask;
static bool is_tried[MOST_CALLS + 1];
static int cases_tried;
static long failures;

static void try_all_kinds(const trial *what) {
    for (fault_kind kind = 0; kind < FAULT_KINDS; kind++)
        ck_assert_int_gt(try_each_fault(what, kind), 0);
}

/* Takes the image, which a failed call must have left NULL. */
static vh_status digested(vh_status status, vh_image *image) {
    if (status == VH_OK)
        digest_image(image);
    vh_image_free(image);
    return status != VH_OK && image ? VH_ERROR_ARGUMENT : status;
}

static void save_text(const char *path, const char *text) {
    save_bytes(path, (const uint8_t *)text, strlen(text));
}

static void make_inputs(void) {
    static const char recipe[] = "version 1\nmedian # 3 wide\nrecipe inner.txt\n";
    enter_memory_folder();
    save_tissue("in.nii", VH_INT16, SLICES);
    save_tissue("in.nii.gz", VH_FLOAT32, SLICES);
    save_tissue("in.hdr.gz", VH_INT16, SLICES);
    save_tissue("in.png", VH_UINT16, 1);
    save_tissue("slices/{k}.png", VH_UINT8, 3);
    save_tissue("in.nrrd", VH_INT16, SLICES);
    save_tissue("in.mhd", VH_INT16, SLICES);
    save_text("layers.nrrd", "NRRD0004\ntype: short\ndimension: 2\nsizes: 2 2\nkinds: list domain\n"
                             "encoding: text\nSegment0_Name:=a\n\n0 1 1 0\n");
    save_text("outer.txt", recipe);
    save_text("inner.txt", "threshold --method otsu and mask.nii\n");
    memset(is_tried, 0, sizeof is_tried);
    cases_tried = 0;
    failures = 0;
    ASSERT_OK(vh_read(context, "in.nii", NULL, &scan));
    ASSERT_OK(vh_image_set_orientation(context, scan, "RAS"));
    uint64_t random = 1;
    mask = make_image(VH_UINT8, scan->size, BLOBS, &random);
    ASSERT_OK(vh_write(context, mask, "mask.nii"));
}

static void free_inputs(void) {
    vh_image_free(scan);
    vh_image_free(mask);
    remove_folder();
}

/* Outputs named a or 1 replace a file, and the others are new. */
static void put_earlier_files(const void *user) {
    save_text("out/a.nii", "an earlier image");
    save_text("out/a.img", "an earlier half");
    save_text("out/1.png", "an earlier slice");
}

static vh_status make_context_and_images(const void *user) {
    vh_context *own = vh_context_create();
    if (!own)
        return vh_fail_memory(context);
    vh_context_free(own);
    vh_image *wrapped = NULL, *copy = NULL;
    double least = 0;
    vh_status status =
        vh_image_wrap(context, scan->type, 3, scan->size, VH_MEMORY_HOST, scan->data, &wrapped);
    if (status == VH_OK)
        status = vh_image_range(context, wrapped, &least, NULL, NULL);
    if (status == VH_OK)
        status = vh_image_copy(context, wrapped, VH_MEMORY_HOST, &copy);
    vh_image_free(wrapped);
    digest_bytes(&least, sizeof least);
    return digested(status, copy);
}

START_TEST(contexts_and_images) {
    ck_assert_int_gt(
        try_each_fault(&(trial){.name = "images", make_context_and_images}, FAULT_MEMORY), 0);
}
END_TEST

static const char *const inputs[] = {"in.nii", "in.nii.gz", "in.img.gz", "in.png",
                                     "slices", "in.nrrd",   "in.mhd",    "layers.nrrd"};

static vh_status read_file(const void *path) {
    vh_image *image = NULL;
    const vh_status status = vh_read(context, path, NULL, &image);
    return digested(status, image);
}

START_TEST(reading) {
    try_all_kinds(&(trial){.name = inputs[_i], read_file, inputs[_i]});
}
END_TEST

static vh_status inflate_in_chunks(const void *user) {
    static uint8_t content[1 << 16];
    vh_input input;
    VH_TRY(vh_input_open(context, "blocks.gz", -1, &input));
    int64_t size = 0;
    vh_status status = vh_input_inflate_in_parallel(
        &input, &(vh_chunking){.chunks = 4, .symbols = 3000, .capacity = 9000});
    if (status == VH_OK)
        status = vh_input_read_some(&input, content, sizeof content, &size);
    digest_bytes(content, size);
    vh_input_close(&input);
    return status;
}

/* Without memory for the chunks, one thread reads on. */
START_TEST(inflating_in_parallel) {
    static byte_string file;
    uint64_t random = 1;
    append_member(&file, GZIP_STREAM, NOISY_BLOCKS, 20, 3000, &random);
    save_bytes("blocks.gz", file.data, file.size);
    try_all_kinds(&(trial){.name = "chunks", inflate_in_chunks});
}
END_TEST

static const char *const outputs[] = {"out/a.nii",    "out/b.nii.gz", "out/a.hdr",
                                      "out/b.img.gz", "out/{k}.png",  "out/new/{k}.png",
                                      "out/b.nrrd",   "out/b.nhdr",   "out/b.mha"};

static vh_status write_file(const void *path) {
    return vh_write(context, scan, path);
}

/* It then takes four slices at a time. */
static void use_one_thread(void) {
    ASSERT_OK(vh_context_set_threads(context, 1));
}

START_TEST(writing) {
    const bool is_new_folder = strstr(outputs[_i], "new");
    uint64_t random = 2;
    vh_image_free(scan);
    scan = make_image(VH_INT16, (int64_t[]){9, 8, is_new_folder ? 5 : 3, 1}, BLOBS, &random);
    try_all_kinds(&(trial){outputs[_i], write_file, outputs[_i],
                           is_new_folder ? use_one_thread : NULL, put_earlier_files});
}
END_TEST

static vh_status write_mask(const void *path) {
    return vh_write(context, mask, path);
}

START_TEST(writing_segments) {
    try_all_kinds(&(trial){"segments", write_mask, "out/b.seg.nrrd", NULL, put_earlier_files});
}
END_TEST

static const char *const names_files[] = {"1 spleen\n5 liver", "label,name\n5,liver",
                                          "NRRD0004\nSegment0_Name:=liver",
                                          "{\"labels\": {\"both\": [1, 5], \"liver\": 5}}"};

static vh_status name_labels(const void *user) {
    vh_image *result = NULL;
    vh_chain *chain = vh_chain_create();
    vh_status status =
        chain ? vh_chain_read_label_names(context, chain, "names") : vh_fail_memory(context);
    if (status == VH_OK)
        status = vh_chain_append_text(context, chain,
                                      "load mask.nii crop compare mask.nii save out/a.nii");
    if (status == VH_OK)
        status = vh_chain_run(context, chain, scan, &result);
    vh_chain_free(chain);
    return digested(status, result);
}

START_TEST(naming) {
    ASSERT_OK(
        vh_image_set_label_names(context, mask, &(vh_label_name){.label = 1, .name = "a"}, 1));
    ASSERT_OK(vh_write(context, mask, "mask.nii"));
    save_text("names", names_files[_i]);
    const trial what = {names_files[_i], name_labels, NULL, NULL, put_earlier_files};
    ck_assert_int_gt(try_each_fault(&what, FAULT_MEMORY), 0);
}
END_TEST

/* A long, thin patient takes the same code to draw, in a third of the pixels. */
static void stretch_inputs(void) {
    static const double affine[12] = {1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 20, 0};
    ASSERT_OK(vh_image_set_affine(context, scan, affine));
    ASSERT_OK(vh_image_set_affine(context, mask, affine));
}

static vh_status view(const void *user) {
    vh_view_options options = VH_VIEW_OPTIONS;
    options.mask = mask;
    VH_TRY(vh_view(context, scan, &options, "out/1.png"));
    digest_results();
    return VH_OK;
}

START_TEST(viewing) {
    stretch_inputs();
    try_all_kinds(&(trial){"view", view, NULL, NULL, put_earlier_files});
}
END_TEST

typedef struct chain_job {
    const char *input; /* or NULL for the image in memory */
    const char *steps;
    bool previews;
} chain_job;

static const chain_job chains[] = {
    {NULL, "recipe outer.txt save out/a.nii as m use input mask @m --outside 0 binarize or @given",
     false},
    {NULL,
     "require --hounsfield --warn --message text threshold --lower 0 as m pad --margin 1 "
     "choose --overlap @m require --max-volume 1e9",
     false},
    {NULL, "grow --seed 3,3,3 --seed 4,4,4 --tolerance 500 or mask.nii subtract mask.nii", false},
    {"in.nii.gz", "gaussian --sigma 0.3 save out/b.nii.gz threshold --lower 5 save out/a.hdr label",
     false},
    {NULL, "crop --first 1,1,1 save out/a.nii", true},
    {"in.nii",
     "median as m save out/b.nii threshold --lower 5 as t use m window --lower 0 "
     "--upper 9",
     false},
    {"in.hdr.gz", "threshold --method li save out/b.nii keep --largest 1", false},
    {"in.png", "median save out/1.png", false},
    {NULL,
     "reorient --to LPS pad --margin 1 crop --first 2,2,2 --last 9,9,9 mask @given save out/a.nii",
     false},
    {"in.nii",
     "crop --around mask.nii --margin 1 mask mask.nii pad --like in.nii.gz save out/b.nii", false},
    {"in.nii.gz", "as scan load mask.nii crop stats --image @scan compare mask.nii save out/a.nii",
     false}};

static vh_status run_chain(const chain_job *job, vh_chain *chain, vh_image **result) {
    VH_TRY(vh_chain_add_image(context, chain, "given", mask));
    VH_TRY(vh_chain_append_text(context, chain, job->steps));
    if (job->previews)
        VH_TRY(vh_chain_append_preview(context, chain, NULL, "out/1.png"));
    if (!job->input)
        return vh_chain_run(context, chain, scan, result);
    vh_forecast forecast = VH_FORECAST;
    VH_TRY(vh_chain_forecast(context, chain, job->input, NULL, &forecast));
    digest_bytes(&forecast, sizeof forecast);
    vh_run *run;
    VH_TRY(vh_run_open(context, chain, job->input, NULL, 0, &run));
    digest_results();
    vh_status status = VH_OK;
    for (size_t step = 1; status == VH_OK && step < vh_chain_length(chain); step++) {
        status = vh_run_step(run);
        digest_results();
    }
    if (status == VH_OK)
        status = vh_run_finish(run, result);
    vh_run_free(run);
    return status;
}

static vh_status make_and_run_chain(const void *job) {
    vh_chain *chain = vh_chain_create();
    vh_image *result = NULL;
    const vh_status status = chain ? run_chain(job, chain, &result) : vh_fail_memory(context);
    vh_chain_free(chain);
    return digested(status, result);
}

static void ignore_note(void *user, const char *note) {}

static void read_in_small_slabs(void) {
    context->tuning.read_slab_bytes = 2000;
    vh_context_set_notes(context, ignore_note, NULL); /* Streamed steps then keep theirs. */
}

START_TEST(chains_and_recipes) {
    const trial what = {chains[_i].steps, make_and_run_chain, &chains[_i], read_in_small_slabs,
                        put_earlier_files};
    if (chains[_i].previews)
        stretch_inputs();
    ck_assert_int_gt(try_each_fault(&what, FAULT_MEMORY), 0);
    if (!chains[_i].previews) /* Pictures are slow, and `viewing` fails their writes. */
        try_each_fault(&what, FAULT_FILES);
}
END_TEST

static vh_status call_step(const void *user) {
    const step_case *each = user;
    vh_image *result = NULL;
    const vh_status status =
        vh_step_call(context, each->step, each->input, &each->options, &result);
    digest_results();
    return digested(status, result);
}

/* Cases that allocate equally often mostly take the same path, so only the first is tried. Those
 * with very many allocations mostly repeat them, so one of these stands for all. */
static void try_if_new(const trial *what) {
    const long calls = count_calls(what, FAULT_MEMORY);
    const long kind = vh_min(calls, MOST_CALLS);
    if (is_tried[kind])
        return;
    is_tried[kind] = true;
    cases_tried++;
    failures += try_each_fault(what, FAULT_MEMORY);
}

static bool is_wanted(case_key key) {
    const bool has_enough = cases_tried >= SAMPLED_CASES && (!is_exhaustive() || case_stride() > 1);
    return key.voxels <= MOST_CASE_VOXELS && key.rank % 3 == 0 && !has_enough;
}

static void try_step(step_case *each) {
    if (each->expected)
        try_if_new(&(trial){.name = each->name, call_step, each});
}

START_TEST(steps) {
    for_cases(mode_at(_i), is_wanted, try_step);
    ck_assert_int_gt(failures, 0);
}
END_TEST

static vh_status call_measure(const void *user) {
    const measure_case *each = user;
    vh_stats_table *table = NULL;
    vh_comparison *found = NULL;
    VH_TRY(measure(context, each, each->first, each->second, &table, &found));
    for (size_t row = 0; table && vh_stats_row(table, row); row++)
        digest_bytes(vh_stats_row(table, row), sizeof(vh_label_stats));
    for (int64_t volume = 0; found && vh_comparison_difference(found, volume); volume++) {
        digest_bytes(vh_comparison_difference(found, volume), sizeof(vh_difference));
        for (size_t row = 0; vh_comparison_overlap(found, volume, row); row++)
            digest_bytes(vh_comparison_overlap(found, volume, row), sizeof(vh_overlap));
    }
    vh_stats_free(table);
    vh_comparison_free(found);
    return VH_OK;
}

static void try_measure(measure_case *each) {
    if (!each->refusal[0])
        try_if_new(&(trial){.name = each->name, call_measure, each});
}

START_TEST(measures) {
    for_measure_cases(_i, is_wanted, try_measure);
    ck_assert_int_gt(failures, 0);
}
END_TEST

int main(void) {
    TCase *tests = new_case("host faults");
    tcase_add_checked_fixture(tests, make_inputs, free_inputs);
    tcase_set_timeout(tests, 1200); /* Hundreds of pictures, perhaps under a sanitizer. */
    tcase_add_test(tests, contexts_and_images);
    tcase_add_loop_test(tests, reading, 0, VH_COUNT(inputs));
    tcase_add_test(tests, inflating_in_parallel);
    tcase_add_loop_test(tests, writing, 0, VH_COUNT(outputs));
    tcase_add_test(tests, writing_segments);
    tcase_add_loop_test(tests, naming, 0, VH_COUNT(names_files));
    tcase_add_test(tests, viewing);
    tcase_add_loop_test(tests, chains_and_recipes, 0, VH_COUNT(chains));
    tcase_add_loop_test(tests, steps, 0, mode_count());
    tcase_add_loop_test(tests, measures, 0, MEASURE_MODES);
    return run_case(tests);
}
