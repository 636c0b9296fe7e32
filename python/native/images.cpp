// Wraps arrays as images, gives and takes their geometry, and reads and writes files.
#include "context.h"

#include <nanobind/stl/array.h>
#include <nanobind/stl/optional.h>

#include <cmath>
#include <tuple>

using Affine = std::array<double, 12>;
using Order = std::array<int, 3>;
using Spacing = std::array<double, 3>;

// In the order of vh_type.
static constexpr nb::dlpack::dtype dtypes[] = {nb::dtype<uint8_t>(), nb::dtype<int16_t>(),
                                               nb::dtype<uint16_t>(), nb::dtype<int32_t>(),
                                               nb::dtype<float>()};

static vh_type type_of(const Voxels &voxels) {
    for (size_t type = 0; type < std::size(dtypes); type++)
        if (voxels.dtype() == dtypes[type])
            return static_cast<vh_type>(type);
    throw nb::type_error("the voxels are of no working type");
}

static vh_memory memory_of(const Voxels &voxels) {
    const int device = voxels.device_type();
    if (device == nb::device::cuda::value || device == nb::device::cuda_managed::value)
        return VH_MEMORY_CUDA;
    if (device == nb::device::cpu::value || device == nb::device::cuda_host::value)
        return VH_MEMORY_HOST;
    throw nb::type_error("the voxels are neither on the host nor on a CUDA GPU");
}

std::array<int64_t, 4> sizes_of(const Voxels &voxels, size_t dimensions) {
    std::array<int64_t, 4> size = {1, 1, 1, 1};
    for (size_t axis = 0; axis < voxels.ndim(); axis++)
        size[axis < dimensions && axis < 3 ? axis : 3] *=
            static_cast<int64_t>(voxels.shape(voxels.ndim() - 1 - axis));
    return size;
}

static Image wrap_as(Context &context, Voxels voxels, size_t dimensions, vh_type type) {
    vh_image *image = nullptr;
    context.check(vh_image_wrap(context.get(), type, 4, sizes_of(voxels, dimensions).data(),
                                memory_of(voxels), const_cast<void *>(voxels.data()), &image));
    return {std::move(voxels), {}, {image, vh_image_free}};
}

static Image wrap(Context &context, Voxels voxels, size_t dimensions, vh_content content) {
    const vh_type type = type_of(voxels);
    Image image = wrap_as(context, std::move(voxels), dimensions, type);
    vh_image_set_content(image.get(), content);
    return image;
}

// `bits` is a view as int16, since not every library exports 16-bit floats, or has uint16.
static Image wrap_encoded(Context &context, Voxels bits, size_t dimensions, vh_encoding encoding) {
    if (type_of(bits) != VH_INT16)
        throw nb::type_error("the bits are not int16");
    Image image = wrap_as(context, std::move(bits), dimensions, VH_UINT16);
    context.check(vh_image_set_encoding(context.get(), image.get(), encoding));
    return image;
}

// This image serves only questions of geometry, which read no voxel.
static Image grid(Context &context, std::array<int64_t, 3> size) {
    static uint8_t unused;
    vh_image *image = nullptr;
    context.check(
        vh_image_wrap(context.get(), VH_UINT8, 3, size.data(), VH_MEMORY_HOST, &unused, &image));
    return {{}, {}, {image, vh_image_free}};
}

// An axis whose spacing is 0 keeps its own.
static void set_spacing(Context &context, Image &image, Spacing spacing) {
    Spacing own;
    vh_image_spacing(image.get(), own.data());
    for (size_t axis = 0; axis < 3; axis++) {
        if (spacing[axis] > 0)
            continue;
        if (std::isnan(vh_image_voxel_mm3(image.get())))
            raise_error(VH_ERROR_DATA, "the header's own spacing is in doubt, so give all three, "
                                       "as --spacing X,Y,Z");
        spacing[axis] = own[axis];
    }
    context.check(vh_image_set_spacing(context.get(), image.get(), spacing.data()));
}

static void set_affine(Context &context, Image &image, const Affine &indexed, const Order &order) {
    Affine in_memory = indexed;
    for (size_t row = 0; row < 12; row += 4)
        for (size_t axis = 0; axis < 3; axis++)
            in_memory[row + axis] = indexed.at(row + order[axis]);
    context.check(vh_image_set_affine(context.get(), image.get(), in_memory.data()));
}

// A header replaces an affine and an index order. The rest is applied on top.
static void set_geometry(Context &context, Image &image, Order order,
                         std::optional<Spacing> spacing, std::optional<Affine> affine,
                         const std::optional<nb::bytes> &header, nb::handle orientation) {
    vh_context *const in = context.get();
    if (affine && !header)
        set_affine(context, image, *affine, order);
    context.check(header
                      ? vh_image_set_nifti_header(in, image.get(), header->data(), header->size())
                      : vh_image_set_index_order(in, image.get(), order.data()));
    if (spacing)
        set_spacing(context, image, *spacing);
    if (!orientation.is_none())
        context.check(vh_image_set_orientation(in, image.get(), encoded(orientation).c_str()));
}

// All that the library tells about an image's geometry.
struct Grid {
    Spacing spacing = {};
    Affine affine = {};
    Order order = {};
    std::array<unsigned char, VH_NIFTI_HEADER_BYTES> header = {};
    bool placed, has_header;

    explicit Grid(const Image &image)
        : placed(vh_image_affine(image.get(), affine.data())),
          has_header(vh_image_nifti_header(image.get(), header.data())) {
        vh_image_spacing(image.get(), spacing.data());
        vh_image_index_order(image.get(), order.data());
    }
};

// The spacing and the affine's columns are in the caller's index order.
static nb::tuple geometry_of(const Image &image) {
    const Grid grid(image);
    const nb::bytes header(grid.header.data(), grid.header.size());
    Spacing spacing = {};
    Affine affine = grid.affine;
    for (size_t axis = 0; axis < 3; axis++) {
        spacing[grid.order[axis]] = grid.spacing[axis];
        for (size_t row = 0; row < 12; row += 4)
            affine[row + grid.order[axis]] = grid.affine[row + axis];
    }
    return nb::make_tuple(spacing, grid.placed ? nb::cast(affine) : nb::none(),
                          grid.has_header ? nb::object(header) : nb::none());
}

static nb::tuple type_and_size(const Image &image) {
    const auto size = [&](int axis) { return vh_image_size(image.get(), axis); };
    return nb::make_tuple(vh_type_name(vh_image_type(image.get())),
                          nb::make_tuple(size(0), size(1), size(2), size(3)));
}

static nb::tuple index_order(const Image &image) {
    int order[3];
    vh_image_index_order(image.get(), order);
    return nb::make_tuple(order[0], order[1], order[2]);
}

static bool has_grid_of(const Image &image, const Image &other) {
    const Grid ours(image), theirs(other);
    return std::tie(ours.spacing, ours.affine, ours.placed, ours.order, ours.header) ==
           std::tie(theirs.spacing, theirs.affine, theirs.placed, theirs.order, theirs.header);
}

static void copy(Context &context, const Image &image, Image &output) {
    vh_image *out = output.get();
    context.work(
        [&] { return vh_image_copy(context.get(), image.get(), vh_image_memory(out), &out); });
}

static nb::object metadata_of(const Image &image) {
    size_t size = 0;
    const void *metadata = vh_image_metadata(image.get(), &size);
    return metadata ? nb::object(nb::bytes(metadata, size)) : nb::none();
}

static void set_metadata(Context &context, Image &image, const nb::bytes &metadata) {
    context.check(
        vh_image_set_metadata(context.get(), image.get(), metadata.data(), metadata.size()));
}

// The image must be on the host. The array has its slowest axis first.
static nb::ndarray<nb::numpy> voxels_of(const Image &image) {
    size_t shape[4];
    for (int axis = 0; axis < 4; axis++)
        shape[3 - axis] = vh_image_size(image.get(), axis);
    return {vh_image_data(image.get()),        4, shape, nb::find(image), nullptr,
            dtypes[vh_image_type(image.get())]};
}

static Image read_file(Context &context, nb::handle path, bool labels, int64_t volume,
                       int32_t series, bool even_slices) {
    vh_read_options options = VH_READ_OPTIONS;
    options.labels = labels;
    options.volume = volume;
    options.series = series;
    options.even_slices = even_slices;
    const nb::bytes file = encoded(path);
    const char *name = file.c_str();
    vh_image *image = nullptr;
    context.work([&] { return vh_read(context.get(), name, &options, &image); });
    return {{}, {}, {image, vh_image_free}};
}

static void write_file(Context &context, const Image &image, nb::handle path) {
    const nb::bytes file = encoded(path);
    const char *name = file.c_str();
    context.work([&] { return vh_write(context.get(), image.get(), name); });
}

void bind_images(nb::module_ &module) {
    nb::enum_<vh_content>(module, "Content")
        .value("values", VH_CONTENT_VALUES)
        .value("mask", VH_CONTENT_MASK)
        .value("labels", VH_CONTENT_LABELS);

    nb::enum_<vh_encoding>(module, "Encoding")
        .value("float16", VH_ENCODING_FLOAT16)
        .value("bfloat16", VH_ENCODING_BFLOAT16);

    nb::class_<Image>(module, "Image")
        .def("content", [](const Image &image) { return vh_image_content(image.get()); })
        .def("set_content",
             [](Image &image, vh_content content) { vh_image_set_content(image.get(), content); })
        .def("type_and_size", type_and_size)
        .def("geometry", geometry_of)
        .def("index_order", index_order)
        .def("has_grid_of", has_grid_of)
        .def("holds_components",
             [](const Image &image) { return vh_image_holds_components(image.get()); })
        .def("mark_components", [](Image &image) { vh_image_mark_components(image.get()); })
        .def("format", [](const Image &image) { return vh_image_format(image.get()); })
        .def("metadata", metadata_of)
        .def("voxels", voxels_of);

    module.def("wrap", wrap, nb::arg(), nb::arg().noconvert(), nb::arg(), nb::arg());
    module.def("wrap_encoded", wrap_encoded, nb::arg(), nb::arg().noconvert(), nb::arg(),
               nb::arg());
    module.def("set_geometry", set_geometry, nb::arg(), nb::arg(), nb::arg(), nb::arg().none(),
               nb::arg().none(), nb::arg().none(), nb::arg().none());
    module.def("set_metadata", set_metadata);
    module.def("grid", grid);
    module.def("copy", copy);
    module.def("read", read_file);
    module.def("write", write_file);
}
