// Owners for the C objects, and the conversion of a status to an exception.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <voxhalo/voxhalo.h>

#include <array>
#include <chrono>
#include <memory>
#include <string>
#include <vector>

namespace nb = nanobind;

template <typename T> using Owned = std::unique_ptr<T, void (*)(T *)>;

// An array on any device, with its slowest axis first.
using Voxels = nb::ndarray<nb::ro, nb::c_contig>;

struct Image {
    Voxels wrapped; // or empty, if the library owns the voxels
    Voxels stored;  // what they were rounded from, if that is the caller's
    Owned<vh_image> handle;

    vh_image *get() const {
        return handle.get();
    }
};

struct Chain {
    Owned<vh_chain> handle;

    vh_chain *get() const {
        return handle.get();
    }
};

class Context {
  public:
    Context();
    Context(const Context &) = delete;
    Context &operator=(const Context &) = delete;
    ~Context();

    vh_context *get() const {
        return handle;
    }
    void configure(vh_device device, int gpu, uintptr_t stream, int threads, size_t gpu_memory);
    nb::list take_notes();
    bool has_notes() const {
        return !notes.empty();
    }

    // Raises the exception for a status other than VH_OK.
    void check(vh_status status) const;

    // Runs `call` without the GIL, lets Ctrl-C cancel it, and checks its status.
    template <typename Call> void work(Call call) {
        interrupted = false;
        last_poll = std::chrono::steady_clock::now();
        thread = PyEval_SaveThread();
        const vh_status status = call();
        take_gil();
        check(status);
    }

    // Does the same, but drops the notes that the call makes.
    template <typename Call> void work_quietly(Call call) {
        const size_t count = notes.size();
        work(call);
        notes.resize(count);
    }

  private:
    void take_gil();
    static bool poll_signals(void *user, const char *task, double done);
    static void keep_note(void *user, const char *note) noexcept;

    vh_context *handle;
    pid_t process;
    PyThreadState *thread = nullptr; // the caller's, while it is without the GIL
    bool uses_gpu = false;
    bool interrupted = false;
    std::chrono::steady_clock::time_point last_poll;
    std::vector<std::string> notes;
};

// Raises the package's exception for that status.
[[noreturn]] void raise_error(vh_status status, const char *message);

// Encodes a str or a path as the file system does.
nb::bytes encoded(nb::handle text);

// The array's last `dimensions` axes are k, j and i; those before them count volumes.
std::array<int64_t, 4> sizes_of(const Voxels &voxels, size_t dimensions);

// Returns a dictionary for each row of a table that describes `image`.
nb::list rows_of(const vh_table *table, const vh_image *image);

void bind_conversion(nb::module_ &module);
void bind_images(nb::module_ &module);
void bind_keys(nb::module_ &module);
void bind_label_names(nb::module_ &module);
void bind_chains(nb::module_ &module);
void bind_series(nb::module_ &module);
void bind_step_words(nb::module_ &module);
