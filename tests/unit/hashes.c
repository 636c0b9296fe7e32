#include "hashes.h"

#include "crcs.h"
#include "io/nifti/header.h"

/* NOLINTNEXTLINE(bugprone-suspicious-include): not in the library */
#include "../../tools/commands/chest.c"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static const char list_path[] = "tests/unit/hashes.txt";

enum { CASE_STRIDE = 3, LINE_SIZE = 256 };

static vh_device device;
static bool is_recording;
static uint32_t sum; /* of the line at hand */

static void add_step(step_case *each) {
    sum = crc_of_step(sum, context, each);
}

static void hash_mode(int index, char *name) {
    const step_mode *mode = mode_at(index);
    snprintf(name, LINE_SIZE, "%s [%s]", mode->step->info.name, mode->options);
    for_cases(index, add_step);
}

static void add_measure(measure_case *each) {
    sum = crc_of_measure(sum, context, each);
}

static void hash_measure(int mode, char *name) {
    snprintf(name, LINE_SIZE, "measure %d", mode);
    for_measure_cases(mode, add_measure);
}

static void add_chain(const char *path, const char *steps) {
    vh_chain *chain = vh_chain_create();
    ASSERT_OK(vh_chain_append_text(context, chain, steps));
    vh_run *run;
    vh_image *result = NULL;
    ASSERT_OK(vh_run_open(context, chain, path, NULL, 0, &run));
    for (size_t step = 0; step < vh_chain_length(chain); step++) {
        ASSERT_OK(vh_run_step(run));
        sum = crc_of_results(sum, context);
    }
    ASSERT_OK(vh_run_finish(run, &result));
    sum = crc_of_image(sum, result);
    vh_image_free(result);
    vh_run_free(run);
    vh_chain_free(chain);
}

static const struct {
    const char *path, *steps;
} samples[] = {
    {"sample_data/chest.nii.gz", "recipe body"},
    {"sample_data/chest.nii.gz", "recipe bone"},
    {"sample_data/chest.nii.gz", "recipe lungs"},
    {"sample_data/chest.nii.gz", "grow --seed-ras 70,0,0 --seed-lps 70,0,0 --confidence 3"},
    {"sample_data/chest_slice.png", "gaussian --sigma 2 threshold --method li distance --signed"},
};

static void hash_sample(int index, char *name) {
    snprintf(name, LINE_SIZE, "%s %s", samples[index].path, samples[index].steps);
    add_chain(samples[index].path, samples[index].steps);
}

static const int stored_types[] = {DT_INT8,   DT_UINT8, DT_INT16,  DT_UINT16,  DT_INT32,
                                   DT_UINT32, DT_INT64, DT_UINT64, DT_FLOAT32, DT_FLOAT64};

/* Random bits, kept from what no working type holds. As floats, some are NaNs of any payload. */
static uint64_t draw_number(int type, uint64_t *random) {
    uint64_t bits = random_below(random, UINT32_MAX);
    bits = bits << 32 | random_below(random, UINT32_MAX);
    const bool is_nan = random_below(random, 64) == 0;
    const uint64_t exponent = random_below(random, 100);
    if (type == DT_FLOAT32)
        return (bits & 0x807fffff) | (is_nan ? 0xff : 77 + exponent) << 23;
    if (type == DT_FLOAT64)
        return (bits & 0x800fffffffffffff) | (is_nan ? 0x7ff : 973 + exponent) << 52;
    return (bits >> 35) - (type == DT_INT32 || type == DT_INT64 ? 1 << 28 : 0);
}

/* Random numbers, placed by a random quaternion. */
static void write_scaled_file(FILE *file, int type, const double scaling[2], uint64_t *random) {
    enum { EDGE = 16 };
    int voxel_bytes, swapped_bytes;
    nifti_datatype_sizes(type, &voxel_bytes, &swapped_bytes);
    nifti_2_header header = {.datatype = (int16_t)type,
                             .bitpix = (int16_t)(8 * voxel_bytes),
                             .dim = {3, EDGE, EDGE, EDGE, 1, 1, 1, 1},
                             .pixdim = {-1, 0.7, 0.9, 2.5},
                             .scl_slope = scaling[0],
                             .scl_inter = scaling[1],
                             .qform_code = NIFTI_XFORM_SCANNER_ANAT,
                             .qoffset_x = 0.1};
    header.quatern_b = random_below(random, 500) / 1000.0;
    header.quatern_c = random_below(random, 500) / -1000.0;
    header.quatern_d = random_below(random, 500) / 1000.0;
    vh_nifti_seal_version_2(&header, false);
    fwrite(&header, sizeof header, 1, file);
    fwrite((char[VH_NIFTI_EXTENDER_BYTES]){0}, VH_NIFTI_EXTENDER_BYTES, 1, file);
    for (int left = EDGE * EDGE * EDGE; left > 0; left--) {
        const uint64_t wide = voxel_bytes > 2 ? draw_number(type, random) : 0;
        for (int at = 0; at < voxel_bytes; at++)
            fputc(voxel_bytes > 2 ? (uint8_t)(wide >> 8 * at) : (int)random_below(random, 256),
                  file);
    }
}

static void hash_reading(int index, char *name) {
    static const double scalings[][2] = {{1, 0}, {2, -1024}, {0.37, 3100.7}};
    snprintf(name, LINE_SIZE, "read %s", nifti_datatype_string(stored_types[index]));
    uint64_t random = stored_types[index];
    for (size_t at = 0; at < VH_COUNT(scalings); at++) {
        char path[] = "/tmp/voxhalo-hash-XXXXXX";
        FILE *file = fdopen(mkstemp(path), "wb");
        write_scaled_file(file, stored_types[index], scalings[at], &random);
        ck_assert_int_eq(fclose(file), 0);
        add_chain(path, "as read");
        unlink(path);
    }
}

/* Spacings from affines of every slant. */
static void hash_affines(int unused, char *name) {
    snprintf(name, LINE_SIZE, "affines");
    uint64_t random = 1;
    vh_image *image = make_image(VH_UINT8, shapes[0], DENSE, &random);
    for (int round = 0; round < 2000; round++) {
        double affine[12];
        for (size_t at = 0; at < VH_COUNT(affine); at++)
            affine[at] = random_below(&random, 1000000) / 1e5 - 5;
        ASSERT_OK(vh_image_set_affine(context, image, affine));
        sum = crc_of_image(sum, image);
    }
    vh_image_free(image);
}

static void hash_phantom(int unused, char *name) {
    enum { X = 61, Y = 53, Z = 47 };
    snprintf(name, LINE_SIZE, "phantom");
    for (int k = 0; k < Z; k++) {
        int16_t slice[X * Y];
        paint_chest_slice((int64_t[]){X, Y, Z}, k, 0, INT16_MIN, slice);
        sum = crc_of_bytes(sum, slice, sizeof slice);
    }
}

static bool is_listed(const char *line) {
    FILE *list = fopen(list_path, "r");
    ck_assert_msg(list, "no %s: run this from the repository's root", list_path);
    char listed[2 * LINE_SIZE];
    bool found = false;
    while (!found && fgets(listed, sizeof listed, list))
        found = strcmp(listed, line) == 0;
    fclose(list);
    return found;
}

static void record(const char *line) {
    FILE *list = fopen(list_path, "a");
    ck_assert(list && fputs(line, list) >= 0 && fclose(list) == 0);
}

static void check_line(void (*hash)(int index, char *name), int index) {
    ASSERT_OK(vh_context_set_device(context, device, 0));
    ASSERT_OK(vh_context_set_threads(context, 3));
    const int last = device == VH_DEVICE_CUDA || is_recording ? 0 : (int)vh_context_simd(context);
    for (int simd = 0; simd <= last; simd++) {
        ASSERT_OK(vh_context_set_simd(context, (vh_simd)simd));
        char name[LINE_SIZE], line[2 * LINE_SIZE];
        sum = 0;
        hash(index, name);
        snprintf(line, sizeof line, "%08x %s\n", sum, name);
        if (is_recording)
            record(line);
        ck_assert_msg(is_listed(line), "%s gives %08x for %s, which is not in %s",
                      device == VH_DEVICE_CUDA ? "cuda" : vh_simd_name((vh_simd)simd), sum, name,
                      list_path);
    }
}

START_TEST(steps) {
    check_line(hash_mode, _i);
}
END_TEST

START_TEST(measures) {
    check_line(hash_measure, _i);
}
END_TEST

START_TEST(chains_on_the_samples) {
    check_line(hash_sample, _i);
}
END_TEST

START_TEST(reading) {
    check_line(hash_reading, _i);
}
END_TEST

START_TEST(affines) {
    check_line(hash_affines, 0);
}
END_TEST

START_TEST(phantom) {
    check_line(hash_phantom, 0);
}
END_TEST

int check_hashes(vh_device where) {
    device = where;
    set_case_stride(CASE_STRIDE);
    TCase *tests = new_case("hashes");
    tcase_add_loop_test(tests, steps, 0, mode_count());
    tcase_add_loop_test(tests, measures, 0, MEASURE_MODES);
    tcase_add_loop_test(tests, chains_on_the_samples, 0, VH_COUNT(samples));
    tcase_add_loop_test(tests, reading, 0, VH_COUNT(stored_types));
    tcase_add_test(tests, affines);
    tcase_add_test(tests, phantom);
    return run_case(tests);
}

int record_hashes(void) {
    remove(list_path);
    is_recording = true;
    return check_hashes(VH_DEVICE_CPU);
}
