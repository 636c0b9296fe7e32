#include "hashes.h"

#include "crcs.h"
#include "hash_list.h"
#include "io/nifti/header.h"

/* NOLINTNEXTLINE(bugprone-suspicious-include): not in the library */
#include "../../tools/commands/chest.c"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static unsigned back_ends;
static uint32_t sum; /* of the line at hand */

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
    {"sample_data/chest.nii.gz", "recipe lung-sides"},
    {"sample_data/chest.nii.gz", "grow --seed-ras 70,0,0 --seed-lps 70,0,0 --confidence 3"},
    {"sample_data/chest_slice.png", "gaussian --sigma 2 threshold --method li distance --signed"},
};

static void hash_sample(int index) {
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
    vh_nifti_complete_version_2(&header, false);
    fwrite(&header, sizeof header, 1, file);
    fwrite((char[VH_NIFTI_EXTENDER_BYTES]){0}, VH_NIFTI_EXTENDER_BYTES, 1, file);
    for (int left = EDGE * EDGE * EDGE; left > 0; left--) {
        const uint64_t wide = voxel_bytes > 2 ? draw_number(type, random) : 0;
        for (int at = 0; at < voxel_bytes; at++)
            fputc(voxel_bytes > 2 ? (uint8_t)(wide >> 8 * at) : (int)random_below(random, 256),
                  file);
    }
}

static void hash_reading(int index) {
    static const double scalings[][2] = {{1, 0}, {2, -1024}, {0.37, 3100.7}};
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
static void hash_affines(void) {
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

static void hash_phantom(void) {
    enum { X = 61, Y = 53, Z = 47 };
    for (int k = 0; k < Z; k++) {
        int16_t slice[X * Y];
        paint_chest_slice((int64_t[]){X, Y, Z}, k, 0, INT16_MIN, slice);
        sum = crc_of_bytes(sum, slice, sizeof slice);
    }
}

/* The lines that belong to no mode, beginning with the samples. */
enum {
    FIRST_READING = VH_COUNT(samples),
    AFFINES = FIRST_READING + VH_COUNT(stored_types),
    PHANTOM,
    OTHER_LINES
};

static hash_name name_of_mode(const step_mode *mode) {
    return hash_name_of("%s [%s]", mode->step->info.name, mode->options);
}

static hash_name name_of_measure(int mode) {
    return hash_name_of("measure %d", mode);
}

static hash_name name_of_other(int line) {
    if (line < FIRST_READING)
        return hash_name_of("%s %s", samples[line].path, samples[line].steps);
    if (line < AFFINES)
        return hash_name_of("read %s", nifti_datatype_string(stored_types[line - FIRST_READING]));
    return hash_name_of("%s", line == AFFINES ? "affines" : "phantom");
}

void assert_mode_hash(const step_mode *mode, uint32_t found) {
    assert_hash(name_of_mode(mode).text, found, "plain C");
}

void assert_measure_hash(int mode, uint32_t found) {
    assert_hash(name_of_measure(mode).text, found, "plain C");
}

START_TEST(samples_files_affines_and_the_phantom_give_their_hashes) {
    ASSERT_OK(vh_context_set_threads(context, 3));
    for (back_end where = ON_SCALAR; where <= ON_CUDA; where++) {
        if (!(back_ends >> where & 1))
            continue;
        use_back_end(where);
        sum = 0;
        if (_i < FIRST_READING)
            hash_sample(_i);
        else if (_i < AFFINES)
            hash_reading(_i - FIRST_READING);
        else
            (_i == AFFINES ? hash_affines : hash_phantom)();
        assert_hash(name_of_other(_i).text, sum, back_end_names[where]);
    }
}
END_TEST

static bool is_checked(const char *name) {
    bool found = false;
    for (int index = 0; index < mode_count(); index++)
        found |= strcmp(name_of_mode(mode_at(index)).text, name) == 0;
    for (int mode = 0; mode < MEASURE_MODES; mode++)
        found |= strcmp(name_of_measure(mode).text, name) == 0;
    for (int line = 0; line < OTHER_LINES; line++)
        found |= strcmp(name_of_other(line).text, name) == 0;
    return found;
}

START_TEST(every_listed_hash_is_checked) {
    assert_no_stale_hash(is_checked);
}
END_TEST

void add_other_hash_tests(TCase *tests, unsigned on_back_ends) {
    back_ends = on_back_ends;
    tcase_add_loop_test(tests, samples_files_affines_and_the_phantom_give_their_hashes, 0,
                        OTHER_LINES);
    tcase_add_test(tests, every_listed_hash_is_checked);
}
