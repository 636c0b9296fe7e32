#include "context.h"

#include <unistd.h>
#include <utility>

// Taking the GIL can mean waiting for another thread's time slice.
static constexpr std::chrono::milliseconds poll_interval{100};

// Messages hold file names, which need not be UTF-8.
static nb::object text_of(const char *message) {
    PyObject *text = PyUnicode_DecodeFSDefault(message);
    if (!text)
        throw nb::python_error();
    return nb::steal(text);
}

nb::bytes encoded(nb::handle text) {
    PyObject *bytes = nullptr;
    if (!PyUnicode_FSConverter(text.ptr(), &bytes))
        throw nb::python_error();
    return nb::steal<nb::bytes>(bytes);
}

void raise_error(vh_status status, const char *message) {
    const nb::object types = nb::module_::import_("voxhalo._errors").attr("BY_STATUS");
    const nb::object type = types[nb::int_(static_cast<int>(status))];
    PyErr_SetObject(type.ptr(), text_of(message).ptr());
    throw nb::python_error();
}

Context::Context() : handle(vh_context_create()), process(getpid()) {
    if (!handle)
        throw std::bad_alloc();
    vh_context_set_progress(handle, poll_signals, this);
    vh_context_set_notes(handle, keep_note, this);
}

// A forked child must not free its parent's GPU memory, or wait for a lock that it copied.
Context::~Context() {
    if (process == getpid())
        vh_context_free(handle);
}

void Context::configure(vh_device device, int gpu, uintptr_t stream, int threads,
                        size_t gpu_memory) {
    check(vh_context_set_threads(handle, threads));
    vh_context_set_gpu_memory(handle, gpu_memory);
    // NOLINTNEXTLINE(performance-no-int-to-ptr): Python libraries give streams as integers
    vh_context_set_cuda_stream(handle, reinterpret_cast<void *>(stream));
    if (device == VH_DEVICE_CUDA && !uses_gpu)
        work([&] { return vh_context_set_device(handle, device, gpu); });
    else
        check(vh_context_set_device(handle, device, gpu));
    uses_gpu |= device == VH_DEVICE_CUDA;
}

nb::list Context::take_notes() {
    nb::list taken;
    for (const std::string &note : notes)
        taken.append(text_of(note.c_str()));
    notes.clear();
    return taken;
}

void Context::check(vh_status status) const {
    if (status == VH_OK)
        return;
    // A signal's handler has raised already.
    if (status == VH_ERROR_CANCELLED || PyErr_Occurred())
        throw nb::python_error();
    raise_error(status, vh_context_error(handle));
}

// When Python exits, it ends a daemon thread here by unwinding, through code that needs the GIL.
void Context::take_gil() {
    try {
        PyEval_RestoreThread(std::exchange(thread, nullptr));
    } catch (...) {
        for (;;)
            pause();
    }
}

bool Context::poll_signals(void *user, const char *task, double done) {
    Context &context = *static_cast<Context *>(user);
    if (!context.thread) // The call has kept the GIL.
        return true;
    const auto now = std::chrono::steady_clock::now();
    if (!context.interrupted && now - context.last_poll >= poll_interval) {
        context.take_gil();
        context.interrupted = PyErr_CheckSignals() != 0;
        context.thread = PyEval_SaveThread();
        context.last_poll = std::chrono::steady_clock::now();
    }
    return !context.interrupted;
}

void Context::keep_note(void *user, const char *note) noexcept {
    static_cast<Context *>(user)->notes.emplace_back(note);
}
