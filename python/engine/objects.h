// Small aids for handling Python's objects. The whole module keeps to the stable ABI of
// Python 3.11, and every thread that runs its code holds the interpreter's lock.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>

#include <string>
#include <string_view>

#include "jobs/tables/bytes/buffer.h"

namespace millrace::python {

namespace nb = nanobind;
using tables::Buffer;

// Takes a new reference from a call of Python's, or throws the exception that the call has set.
inline nb::object Owned(PyObject* made) {
  if (made == nullptr) nb::raise_python_error();
  return nb::steal(made);
}

inline nb::object Call(nb::handle function, nb::handle argument) {
  return Owned(PyObject_CallFunctionObjArgs(function.ptr(), argument.ptr(), nullptr));
}

inline nb::object PairOf(nb::handle first, nb::handle second) {
  return Owned(PyTuple_Pack(2, first.ptr(), second.ptr()));
}

// Null at the iterator's end.
inline nb::object NextOf(nb::handle iterator) {
  PyObject* const item = PyIter_Next(iterator.ptr());
  if (item == nullptr && PyErr_Occurred() != nullptr) nb::raise_python_error();
  return nb::steal(item);
}

// The view lasts as long as `text`. Its data is null if that has a lone surrogate.
inline std::string_view Utf8Of(nb::handle text) {
  Py_ssize_t size = 0;
  const char* const bytes = PyUnicode_AsUTF8AndSize(text.ptr(), &size);
  if (bytes != nullptr) return {bytes, static_cast<size_t>(size)};
  PyErr_Clear();
  return {};
}

// Null unless `bytes` are UTF-8.
inline nb::object TextOf(std::string_view bytes) {
  PyObject* const text = PyUnicode_DecodeUTF8(bytes.data(), std::ssize(bytes), nullptr);
  if (text == nullptr) {
    if (PyErr_ExceptionMatches(PyExc_UnicodeDecodeError) == 0) nb::raise_python_error();
    PyErr_Clear();
  }
  return nb::steal(text);
}

inline std::string_view BytesOf(nb::handle bytes) {
  const auto typed = nb::borrow<nb::bytes>(bytes);
  return {typed.c_str(), typed.size()};
}

// A name in one of the package's modules, which is imported only now. It is never freed, so it may
// be kept in a static variable.
nb::handle FromPackage(const char* module, const char* name);

// A repr that is short enough for a message.
std::string Shown(nb::handle object);

// Raises JobError, which ends the job with no retry.
[[noreturn]] void Refuse(const std::string& why);

// The function that a plan refers to. `notes` are those of the shuffle that the task reads.
nb::object LoadFunction(nb::handle reference, nb::handle notes = nb::none());

// One entry of a dict in the job's plan. python/millrace/plan.py says what they are.
template <class T>
T Entry(nb::handle plan, const char* name) {
  return nb::cast<T>(plan[name]);
}

// Gives the same str for the same short name, so that the dicts of a table share their keys.
class NameCache {
 public:
  // REQUIRES: `name` is UTF-8.
  nb::handle Get(std::string_view name);

 private:
  struct Slot {
    std::string bytes;
    nb::object text;
  };
  std::vector<Slot> slots_ = std::vector<Slot>(256);
};

}  // namespace millrace::python
