// Keys for caches. Python's own equality would take 1, 1.0 and True, or 0.0 and -0.0, for the same.
#include "context.h"

#include <cstring>

namespace {

// Each value is a letter for its type, and then its bytes or its items.
class Key {
  public:
    // NOLINTNEXTLINE(misc-no-recursion): each level takes room, which is limited
    bool add(PyObject *value) {
        if (value == Py_None)
            return put('n');
        if (PyBool_Check(value))
            return put('b') && put(value == Py_True);
        if (PyFloat_CheckExact(value))
            return put('f') && put(PyFloat_AsDouble(value));
        if (PyLong_CheckExact(value))
            return add_integer(value);
        if (PyUnicode_CheckExact(value))
            return add_text(value);
        if (!PyTuple_CheckExact(value) || !put('('))
            return false;
        for (Py_ssize_t index = 0, size = PyTuple_Size(value); index < size; index++)
            if (!add(PyTuple_GetItem(value, index)))
                return false;
        return put(')');
    }

    nb::bytes bytes() const {
        return nb::bytes(room.data(), used);
    }

  private:
    bool add_integer(PyObject *value) {
        int overflow = 0;
        const long long number = PyLong_AsLongLongAndOverflow(value, &overflow);
        return overflow == 0 && put('i') && put(number);
    }

    bool add_text(PyObject *value) {
        Py_ssize_t size = 0;
        const char *text = PyUnicode_AsUTF8AndSize(value, &size);
        if (!text)
            PyErr_Clear(); // A file's name need not be UTF-8.
        return text != nullptr && put('s') && put(size) && put(text, static_cast<size_t>(size));
    }

    template <typename T> bool put(T value) {
        return put(&value, sizeof value);
    }

    bool put(const void *data, size_t size) {
        if (size > room.size() - used)
            return false;
        std::memcpy(room.data() + used, data, size);
        used += size;
        return true;
    }

    std::array<char, 512> room = {};
    size_t used = 0;
};

} // namespace

// It is None unless the values are few, and cannot change.
static nb::object key_of(const nb::list &values) {
    Key key;
    for (const nb::handle value : values)
        if (!key.add(value.ptr()))
            return nb::none();
    return key.bytes();
}

void bind_keys(nb::module_ &module) {
    module.def("key_of", key_of);
}
