// Numbers of types that the library does not work in, and those that it has rounded.
#include "context.h"

// In the order of vh_stored_type.
static constexpr nb::dlpack::dtype stored_dtypes[] = {
    nb::dtype<int8_t>(),  nb::dtype<uint8_t>(),  nb::dtype<int16_t>(), nb::dtype<uint16_t>(),
    nb::dtype<int32_t>(), nb::dtype<uint32_t>(), nb::dtype<int64_t>(), nb::dtype<uint64_t>(),
    nb::dtype<float>(),   nb::dtype<double>()};

static vh_stored_values values_of(const Voxels &numbers, double slope, double intercept) {
    if (numbers.device_type() != nb::device::cpu::value)
        throw nb::type_error("the numbers are not on the host");
    for (size_t type = 0; type < std::size(stored_dtypes); type++)
        if (numbers.dtype() == stored_dtypes[type])
            return {numbers.data(), static_cast<vh_stored_type>(type), 0, slope, intercept};
    throw nb::type_error("the numbers are of no stored type");
}

static Image convert(Context &context, Voxels numbers, double slope, double intercept, bool labels,
                     size_t dimensions, vh_content content) {
    const vh_stored_values values = values_of(numbers, slope, intercept);
    const std::array<int64_t, 4> size = sizes_of(numbers, dimensions);
    vh_image *image = nullptr;
    // float64 is NumPy's default type, so that it is rounded is not worth a warning.
    context.work_quietly(
        [&] { return vh_image_convert(context.get(), &values, labels, 4, size.data(), &image); });
    vh_image_set_content(image, content);
    return {{}, std::move(numbers), {image, vh_image_free}};
}

static nb::object stored_values(const Image &image) {
    vh_stored_values values;
    if (!vh_image_stored_values(image.get(), &values))
        return nb::none();
    const size_t count = vh_image_voxel_count(image.get());
    const nb::ndarray<nb::numpy, nb::ro> numbers(values.data, 1, &count, nb::find(image), nullptr,
                                                 stored_dtypes[values.type]);
    return nb::make_tuple(numbers, values.slope, values.intercept);
}

static void set_stored_values(Context &context, Image &image, Voxels numbers, double slope,
                              double intercept) {
    if (numbers.size() != static_cast<size_t>(vh_image_voxel_count(image.get())))
        throw nb::value_error("there is not one stored number for each voxel");
    const vh_stored_values values = values_of(numbers, slope, intercept);
    context.work([&] { return vh_image_set_stored_values(context.get(), image.get(), &values); });
    image.stored = std::move(numbers);
}

void bind_conversion(nb::module_ &module) {
    module.def("convert", convert);
    module.def("stored_values", stored_values);
    module.def("set_stored_values", set_stored_values);
}
