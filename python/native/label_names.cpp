// Gives images and chains the names of their labels, and takes them back.
#include "context.h"

#include <nanobind/stl/array.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

using Colour = std::array<uint8_t, 3>;
using Entry = std::tuple<int32_t, nb::bytes, std::optional<Colour>>; // The name is in UTF-8.

static nb::list label_names(const Image &image) {
    nb::list entries;
    while (const vh_label_name *named = vh_image_label_name_at(image.get(), entries.size())) {
        const auto [red, green, blue] = named->colour;
        const nb::object colour =
            named->has_colour ? nb::object(nb::make_tuple(red, green, blue)) : nb::none();
        entries.append(nb::make_tuple(named->label, named->name, colour));
    }
    return entries;
}

static void set_label_names(Context &context, Image &image, const std::vector<Entry> &entries) {
    std::vector<vh_label_name> names;
    names.reserve(entries.size());
    for (const auto &[label, name, colour] : entries) {
        const auto [red, green, blue] = colour.value_or(Colour{});
        names.push_back({label, name.c_str(), {red, green, blue}, colour.has_value()});
    }
    context.check(vh_image_set_label_names(context.get(), image.get(), names.data(), names.size()));
}

static void read_label_names(Context &context, Image &image, nb::handle path) {
    const nb::bytes file = encoded(path);
    const char *name = file.c_str();
    context.work([&] { return vh_image_read_label_names(context.get(), image.get(), name); });
}

static nb::bytes label_extension(const Image &image) {
    std::vector<char> content(vh_image_label_extension(image.get(), nullptr, 0));
    vh_image_label_extension(image.get(), content.data(), content.size());
    return nb::bytes(content.data(), content.size());
}

// The names of `source` go to the label maps among the chain's files, its input and its `images`.
// If the chain `compares`, a map that gives the same names other numbers keeps its own.
static void name_label_maps(Context &context, Chain &chain, const Image &source, Image &input,
                            const std::vector<Image *> &images, bool compares) {
    const auto give_names = [&](vh_image *image) {
        bool conflict = false;
        if (compares)
            context.check(
                vh_image_label_names_conflict(context.get(), image, source.get(), &conflict));
        if (!conflict)
            vh_image_copy_label_names(image, source.get());
    };
    vh_chain_copy_label_names(chain.get(), source.get());
    if (vh_chain_takes_label_map(chain.get(), nullptr))
        give_names(input.get());
    for (const Image *image : images)
        if (vh_chain_takes_label_map(chain.get(), image->get()))
            give_names(image->get());
}

void bind_label_names(nb::module_ &module) {
    module.def("label_names", label_names);
    module.def("set_label_names", set_label_names);
    module.def("read_label_names", read_label_names);
    module.def("label_extension", label_extension);
    module.def("name_label_maps", name_label_maps);
}
