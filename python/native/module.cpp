// voxhalo._native: a thin wrapper of the C API. _native.pyi describes it.
#include "context.h"

NB_MODULE(_native, module) {
    nb::set_leak_warnings(false); // Daemon threads may hold images when Python exits.
    module.attr("version") = vh_version();

    nb::enum_<vh_device>(module, "Device")
        .value("auto", VH_DEVICE_AUTO)
        .value("cpu", VH_DEVICE_CPU)
        .value("cuda", VH_DEVICE_CUDA);

    nb::class_<Context>(module, "Context")
        .def(nb::init<>())
        .def("configure", &Context::configure)
        .def("has_notes", &Context::has_notes)
        .def("take_notes", &Context::take_notes);

    module.def("current_gpu", vh_gpu_current);

    bind_images(module);
    bind_conversion(module);
    bind_chains(module);
    bind_keys(module);
    bind_label_names(module);
    bind_series(module);
    bind_step_words(module);
}
