// The library's reader of step words.
#include "context.h"

#include <nanobind/stl/optional.h>

using Word = vh_step_word;

static std::optional<vh_step_kind> step_kind(const Word &word) {
    return word.step ? std::optional(word.step->kind) : std::nullopt;
}

static const char *option_name(const Word &word) {
    return word.option ? word.option->name : "";
}

static std::optional<vh_image_role> image_role(const Word &word) {
    const bool is_image = word.option != nullptr && word.option->kind == VH_OPTION_IMAGE;
    return is_image ? std::optional(word.option->role) : std::nullopt;
}

void bind_step_words(nb::module_ &module) {
    nb::enum_<vh_step_kind>(module, "StepKind")
        .value("image", VH_STEP_IMAGE)
        .value("table", VH_STEP_TABLE)
        .value("write", VH_STEP_WRITE)
        .value("naming", VH_STEP_NAME) // A Python enum has a `name` of its own.
        .value("recall", VH_STEP_RECALL)
        .value("recipe", VH_STEP_RECIPE)
        .value("check", VH_STEP_CHECK);

    nb::enum_<vh_image_role>(module, "Role")
        .value("labels", VH_ROLE_LABELS)
        .value("values", VH_ROLE_VALUES)
        .value("own_grid", VH_ROLE_OWN_GRID)
        .value("grid_only", VH_ROLE_GRID_ONLY);

    nb::class_<Word>(module, "StepWord")
        .def("__init__", [](Word *word) { *word = VH_STEP_WORD; })
        .def("read",
             [](Word &word, nb::handle text) { vh_read_step_word(&word, encoded(text).c_str()); })
        .def_ro("value_at", &Word::value_at)
        .def_prop_ro("step_kind", step_kind)
        .def_prop_ro("option_name", option_name)
        .def_prop_ro("image_role", image_role)
        .def_prop_ro("rounds_stored_values",
                     [](const Word &word) {
                         return word.step != nullptr && word.step->rounds_stored_values;
                     })
        .def_prop_ro("is_step", [](const Word &word) { return word.role == VH_WORD_STEP; })
        .def_prop_ro("is_operand", [](const Word &word) { return word.role == VH_WORD_OPERAND; })
        .def_prop_ro("is_value", [](const Word &word) { return word.role == VH_WORD_VALUE; });
}
