// Parses, plans and runs chains.
#include "context.h"

#include <nanobind/stl/array.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/vector.h>
#include <voxhalo/forecast.h>

#include <cstring>

// `steps` is text, or a list of words. `images` holds what they take as @name.
static Chain parse(Context &context, nb::handle steps, const nb::dict &images) {
    Chain chain = {{vh_chain_create(), vh_chain_free}};
    if (!chain.get())
        throw std::bad_alloc();
    for (const auto [name, image] : images)
        context.check(vh_chain_add_image(context.get(), chain.get(), encoded(name).c_str(),
                                         nb::cast<const Image &>(image).get()));
    if (nb::isinstance<nb::str>(steps)) {
        context.check(vh_chain_append_text(context.get(), chain.get(), encoded(steps).c_str()));
        return chain;
    }
    std::vector<nb::bytes> held;
    std::vector<const char *> words;
    for (const nb::handle word : steps)
        words.push_back(held.emplace_back(encoded(word)).c_str());
    context.check(vh_chain_append(context.get(), chain.get(), words.data(), words.size()));
    return chain;
}

static const vh_step_info *first_step(const Chain &chain, vh_step_kind kind) {
    const vh_step_info *step = nullptr;
    for (size_t index = 0; (step = vh_chain_step(chain.get(), index)); index++)
        if (step->kind == kind)
            break;
    return step;
}

static std::optional<const char *> table_step(const Chain &chain) {
    const vh_step_info *step = first_step(chain, VH_STEP_TABLE);
    return step ? std::optional(step->name) : std::nullopt;
}

static bool needs_stored_values(const Chain &chain) {
    for (size_t index = 0; vh_chain_step(chain.get(), index) != nullptr; index++)
        if (vh_chain_step(chain.get(), index)->rounds_stored_values)
            return true;
    return first_step(chain, VH_STEP_WRITE) != nullptr || table_step(chain).has_value();
}

static bool needs_files(const Chain &chain) {
    return vh_chain_needed_file(chain.get(), 0) != nullptr;
}

static bool has_step(const Chain &chain, const char *name) {
    for (size_t index = 0; vh_chain_step(chain.get(), index) != nullptr; index++)
        if (std::strcmp(vh_chain_step(chain.get(), index)->name, name) == 0)
            return true;
    return false;
}

// The size is empty if only the voxels can tell it.
static nb::tuple result_size(Context &context, const Chain &chain, const Image &input) {
    vh_type type = VH_UINT8;
    int64_t size[4];
    context.check(vh_chain_result_size(context.get(), chain.get(), input.get(), &type, size));
    return nb::make_tuple(vh_type_name(type),
                          size[0] ? nb::make_tuple(size[0], size[1], size[2], size[3])
                                  : nb::make_tuple());
}

static std::array<int64_t, 3> halo(Context &context, const Chain &chain, const Image &input) {
    std::array<int64_t, 3> reach = {};
    context.check(vh_chain_halo(context.get(), chain.get(), input.get(), reach.data()));
    return reach;
}

// `current` is the image that the step has left.
static nb::tuple report_of(const Context &context, const vh_image *current) {
    const vh_report &report = *vh_context_report(context.get());
    nb::dict figures;
    for (size_t index = 0; index < report.result_count; index++) {
        const vh_result &result = report.results[index];
        const std::vector<double> values(result.values, result.values + result.count);
        figures[result.name] = nb::make_tuple(values, result.per_volume);
    }
    return nb::make_tuple(
        report.device, nb::make_tuple(report.compute_ms, report.upload_ms, report.download_ms),
        figures, report.table ? nb::object(rows_of(report.table, current)) : nb::none());
}

// This takes the GIL back after each step but the last, to add its report to the list.
static void run_in_steps(Context &context, const Chain &chain, const Image &input, vh_image **out,
                         nb::list &reports) {
    vh_run *started = nullptr;
    context.work([&] {
        return vh_run_start(context.get(), chain.get(), input.get(), VH_RUN_OMIT_IMAGES, &started);
    });
    const Owned<vh_run> owner(started, vh_run_free);
    const size_t length = vh_chain_length(chain.get());
    for (size_t step = 1; step < length; step++) {
        context.work([&] { return vh_run_step(started); });
        reports.append(report_of(context, vh_run_image(started)));
    }
    context.work([&] { return vh_run_finish(started, out); });
}

// Without an `output`, this returns a new image.
static std::optional<Image> run(Context &context, const Chain &chain, const Image &input,
                                Image *output, std::optional<nb::list> reports) {
    vh_image *out = output ? output->get() : nullptr;
    if (reports)
        run_in_steps(context, chain, input, &out, *reports);
    else
        context.work([&] { return vh_chain_run(context.get(), chain.get(), input.get(), &out); });
    std::optional<Image> made;
    if (!output)
        made = Image{{}, {}, {out, vh_image_free}};
    if (reports && vh_chain_length(chain.get()) > 0)
        reports->append(report_of(context, out));
    return made;
}

// The chain is one step that gives a table.
static nb::list measure(Context &context, const Chain &chain, const Image &input) {
    context.work([&] { return vh_chain_run(context.get(), chain.get(), input.get(), nullptr); });
    return rows_of(vh_context_report(context.get())->table, input.get());
}

// The chain is one step, and the input one volume.
static nb::dict results(Context &context, const Chain &chain, const Image &input) {
    context.work([&] { return vh_chain_run(context.get(), chain.get(), input.get(), nullptr); });
    const vh_report &report = *vh_context_report(context.get());
    nb::dict figures;
    for (size_t index = 0; index < report.result_count; index++)
        figures[report.results[index].name] = report.results[index].values[0];
    return figures;
}

void bind_chains(nb::module_ &module) {
    nb::class_<Chain>(module, "Chain")
        .def("has_step", has_step)
        .def_prop_ro("needs_files", needs_files)
        .def_prop_ro("table_step", table_step)
        .def_prop_ro("needs_stored_values", needs_stored_values);
    module.def("parse", parse);
    module.def("result_size", result_size);
    module.def("halo", halo);
    module.def("measure", measure);
    module.def("results", results);
    module.def("run", run, nb::arg(), nb::arg(), nb::arg(), nb::arg().none(), nb::arg().none());
}
