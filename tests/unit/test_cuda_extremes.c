/* Scans with padding and outliers, which the seeded cases seldom draw: plain C against the
 * definitions, and the GPU, whole and in slabs, against plain C. */
#include "definitions.h"
#include "parity.h"

#include <stdio.h>

enum { NX = 40, NY = 24, NZ = 12, VOXELS = NX * NY * NZ };

typedef enum flaw { PADDED, BLURRED, HOT, BOTH_ENDS, METAL, SEEDED_METAL, FLAW_COUNT } flaw;

static const vh_type types[] = {VH_INT16, VH_INT32, VH_FLOAT32};

static double flawed_value(flaw kind, double far, int index, double value) {
    const int x = index % NX;
    switch (kind) {
    case PADDED:
        return x < 8 ? -3024 : value;
    case BLURRED:
        return x < 8 ? -3024 : x < 10 ? -3024 + index % 2011 : value;
    case HOT:
        return index == 777 ? far : value;
    case BOTH_ENDS:
        return index % 1500 == 13 ? (index % 7 - 3) * far / 3 : value;
    case METAL:
        return index >= 5000 && index < 5040 ? (index - 4999) * far / 40 : value;
    default:
        return index >= 5000 && index < 5020 ? far / (index < 5010 ? 2 : 1) : value;
    }
}

/* The first volume has no flaw. Outliers stand beside little contrast, so int16 can hold them. */
static vh_image *make_scan(vh_type type, flaw kind) {
    uint64_t random = kind;
    vh_image *scan = NULL;
    ASSERT_OK(vh_image_create(context, type, 4, (int64_t[]){NX, NY, NZ, 2}, VH_MEMORY_HOST, &scan));
    const double far = type == VH_INT16 ? 30000 : 3e6, dark = kind <= BLURRED ? -1000 : -60;
    for (int index = 0; index < 2 * VOXELS; index++) {
        double value = (index % NX < 22 ? dark : 40) + random_below(&random, 3000) / 100.0;
        value = index < VOXELS ? value : flawed_value(kind, far, index - VOXELS, value);
        VH_FOR_TYPE(type, T, ((T *)scan->data)[index] = (T)value);
    }
    return scan;
}

static vh_image *make_seeds(flaw kind) {
    vh_image *seeds = NULL;
    ASSERT_OK(
        vh_image_create(context, VH_UINT8, 3, (int64_t[]){NX, NY, NZ}, VH_MEMORY_HOST, &seeds));
    uint8_t *labels = memset(seeds->data, 0, VOXELS);
    labels[NX + 12] = 1;
    labels[VOXELS - 2] = 2;
    labels[5003] = kind == SEEDED_METAL ? 3 : 0;
    labels[5015] = kind >= METAL ? 4 : 0;
    return seeds;
}

/* From the least memory that will do, which means slabs, to enough for all at once. */
static void check_gpu(const step_case *each) {
    ASSERT_OK(vh_context_set_device(context, VH_DEVICE_CUDA, 0));
    context->tuning.least_slab_voxels = VOXELS / 8;
    vh_status status = VH_ERROR_MEMORY;
    for (size_t limit = VOXELS; limit < 16 << 20; limit *= status == VH_OK ? 16 : 2) {
        vh_context_set_gpu_memory(context, limit);
        vh_image *found = NULL;
        status = vh_step_call(context, each->step, each->input, &each->options, &found);
        if (status == VH_ERROR_MEMORY)
            continue;
        ASSERT_OK(status);
        assert_same_results(each, vh_context_report(context));
        ck_assert_msg(memcmp(found->data, each->expected->data, vh_image_bytes(found)) == 0, "%s",
                      each->name);
        vh_image_free(found);
    }
    ASSERT_OK(status);
}

static void check_case(step_case *each, int number) {
    const vh_type type = types[number / FLAW_COUNT];
    snprintf(each->name, sizeof each->name, "%s: %s with flaw %d", each->step->info.name,
             vh_type_name(type), number % FLAW_COUNT);
    each->input = make_scan(type, (flaw)(number % FLAW_COUNT));
    each->test = test_of(each->step);
    each->plain = create_plain_context();
    ck_assert(run_plain_c(each) == VH_OK);
    vh_context_free(each->plain);
    assert_meets_definition(each);
    check_gpu(each);
    vh_image_free(each->input);
    vh_image_free(each->expected);
}

START_TEST(thresholds) {
    for (int method = VH_THRESHOLD_INTERVAL; method <= VH_THRESHOLD_TRIANGLE; method++) {
        vh_threshold_options options = VH_THRESHOLD_OPTIONS;
        options.method = (vh_threshold_method)method;
        options.classes = method == VH_THRESHOLD_INTERVAL ? 3 : 0;
        step_case each = {.step = &vh_step_threshold};
        memcpy(&each.options, &options, sizeof options);
        check_case(&each, _i);
        if (method <= VH_THRESHOLD_OTSU)
            ck_assert_uint_eq(each.result_count, _i % FLAW_COUNT <= BLURRED ? 3 : 2);
    }
}
END_TEST

START_TEST(grown_labels) {
    vh_grow_labels_options options = VH_GROW_LABELS_OPTIONS;
    vh_image *seeds = make_seeds((flaw)(_i % FLAW_COUNT));
    options.seeds = seeds;
    step_case each = {.step = &vh_step_grow_labels};
    memcpy(&each.options, &options, sizeof options);
    check_case(&each, _i);
    vh_image_free(seeds);
}
END_TEST

static vh_status run_recipe(const char *steps, const vh_image *scan) {
    vh_chain *chain = vh_chain_create();
    ASSERT_OK(vh_chain_append_text(context, chain, steps));
    const vh_status status = vh_chain_run(context, chain, scan, NULL);
    vh_chain_free(chain);
    return status;
}

/* The context has no notes, and the image is judged on the host, on the GPU and after a step. */
START_TEST(a_recipe_judges_units_in_any_memory) {
    vh_image *scan = make_scan(types[_i], PADDED), *placed = NULL;
    const double affine[12] = {2, 0, 0, 0, 0, 2, 0, 0, 0, 0, 2, 0};
    ASSERT_OK(vh_image_set_affine(context, scan, affine));
    for (int way = 0; way < 3; way++) {
        ASSERT_OK(vh_context_set_device(context, way ? VH_DEVICE_CUDA : VH_DEVICE_CPU, 0));
        if (way == 2)
            ASSERT_OK(vh_image_copy(context, scan, VH_MEMORY_CUDA, &placed));
        const vh_image *input = placed ? placed : scan;
        ASSERT_OK(run_recipe("recipe bone", input));
        ASSERT_FAILS(run_recipe("rescale --offset 1024 recipe bone", input), VH_ERROR_DATA,
                     "not Hounsfield units: its soft tissue seems to lie near 1000");
    }
    vh_image_free(placed);
    vh_image_free(scan);
}
END_TEST

int main(void) {
    const int skipped = require_gpu();
    if (skipped)
        return skipped;
    TCase *tests = new_case("extremes");
    tcase_add_loop_test(tests, thresholds, 0, VH_COUNT(types) * FLAW_COUNT);
    tcase_add_loop_test(tests, grown_labels, 0, VH_COUNT(types) * FLAW_COUNT);
    tcase_add_loop_test(tests, a_recipe_judges_units_in_any_memory, 0, VH_COUNT(types));
    return run_case(tests);
}
