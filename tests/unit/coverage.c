#include "coverage.h"

#include "draws.h"

enum { ENOUGH = 2, SMALL_IMAGE = 50000 };

static bool have_same_size(const vh_image *a, const vh_image *b) {
    return memcmp(a->size, b->size, sizeof a->size) == 0;
}

static bool is_nontrivial(const step_case *each) {
    const bool converts = each->step == &vh_step_cast && each->input->type != each->expected->type;
    bool varies = false, changed = converts || !have_same_size(each->input, each->expected);
    const int64_t count = vh_image_voxel_count(each->expected);
    for (int64_t index = 0; index < count && !(varies && changed); index++) {
        const double after = voxel_at(each->expected, index);
        varies |= after != voxel_at(each->expected, 0);
        if (!changed) {
            const double before = voxel_at(each->input, index);
            changed = after != (input_is_mask(each) ? before != 0 : before);
        }
    }
    return varies && changed;
}

static bool matters(const step_case *each, const vh_option *option) {
    vh_any_options without = each->options;
    memcpy(vh_option_field(option, &without), vh_option_field(option, each->step->defaults),
           field_size(option->info.kind));
    if (memcmp(without.bytes, each->options.bytes, sizeof without.bytes) == 0)
        return false;
    vh_image *result = NULL;
    const bool differs =
        vh_step_call(each->plain, each->step, each->input, &without, &result) != VH_OK ||
        result->type != each->expected->type || !have_same_size(result, each->expected) ||
        memcmp(result->data, each->expected->data, vh_image_bytes(result)) != 0;
    vh_image_free(result);
    return differs;
}

static bool is_connectivity(const vh_option *option) {
    return strcmp(option->info.name, "connectivity") == 0;
}

void cover(coverage *covered, const step_case *each) {
    covered->accepted++;
    covered->types |= 1U << each->input->type;
    covered->nontrivial[each->variant] += is_nontrivial(each);
    for (size_t index = 0; index < each->step->option_count; index++) {
        const vh_option *option = &each->step->options[index];
        if (is_connectivity(option))
            covered->connectivities |= 1U << *(int32_t *)vh_option_field(option, &each->options);
        if (covered->mattered[index] < ENOUGH && vh_image_voxel_count(each->input) < SMALL_IMAGE)
            covered->mattered[index] += matters(each, option);
    }
}

static bool should_matter(const step_mode *mode, const vh_option *option) {
    const vh_option_kind kind = option->info.kind;
    if (kind == VH_OPTION_RAS_POINT || kind == VH_OPTION_LPS_POINT)
        return false;
    const int choice = mode_choice(mode, option);
    if (choice >= 0)
        return choice != *(int32_t *)vh_option_field(option, mode->step->defaults);
    if (mode->test->only_refuses && strcmp(option->info.name, mode->test->only_refuses) == 0)
        return false;
    return mode_names(mode, option) || is_free(mode->test, option);
}

#define REQUIRE(condition, mode, format, ...)                                              \
    ck_assert_msg(condition, "%s [%s]: " format, (mode)->step->info.name, (mode)->options, \
                  __VA_ARGS__)

void assert_covered(const coverage *covered, const step_mode *mode) {
    REQUIRE(covered->accepted * 3 >= covered->tried * 2, mode, "%d of %d cases were accepted",
            covered->accepted, covered->tried);
    REQUIRE(covered->types == (1U << TYPE_COUNT) - 1, mode, "only the types %#x", covered->types);
    const bool uses_variants = mode->test->uses_variants && !mode_says(mode, "per-label");
    int nontrivial = 0;
    for (int variant = 0; variant < VARIANTS; variant++) {
        REQUIRE(covered->nontrivial[variant] >= ENOUGH || !uses_variants, mode,
                "variant %d has too few nontrivial cases", variant);
        nontrivial += covered->nontrivial[variant];
    }
    REQUIRE(nontrivial * 5 >= covered->tried / (mode->test->changes_only_floats ? TYPE_COUNT : 1),
            mode, "%d of %d cases are nontrivial", nontrivial, covered->tried);
    for (size_t index = 0; index < mode->step->option_count; index++) {
        const vh_option *option = &mode->step->options[index];
        REQUIRE(covered->mattered[index] >= ENOUGH || !should_matter(mode, option), mode,
                "--%s hardly ever mattered", option->info.name);
        REQUIRE(!is_connectivity(option) ||
                    covered->connectivities == (1U << 4 | 1U << 6 | 1U << 8 | 1U << 18 | 1U << 26),
                mode, "only the connectivities %#x", covered->connectivities);
    }
}
