#include "python/engine/items.h"

#include <optional>
#include <utility>

#include "engine/failure.h"

namespace millrace::python {
namespace {

struct LentIterator {
  Items* items = nullptr;
  bool is_running = false;
};

// One that has had to cross Python's frames, perhaps on a thread of the user's.
std::optional<TaskFailure> crossing_failure;

PyObject* Raise(PyObject* type, const char* message) {
  PyErr_SetString(type, message);
  return nullptr;
}

PyObject* NextOrRaise(Items& items) {
  try {
    if (!crossing_failure) return items.Next().release().ptr();
  } catch (nb::python_error& error) {
    // The loop that called this would take such an error for the end of the items.
    const bool is_stop = error.matches(PyExc_StopIteration);
    error.restore();
    if (is_stop) nb::chain_error(PyExc_RuntimeError, "a function raised StopIteration");
    return nullptr;
  } catch (const TaskFailure& failure) {
    crossing_failure = failure;
  } catch (const std::bad_alloc&) {
    return PyErr_NoMemory();
  } catch (const std::exception& error) {
    crossing_failure = {.message = error.what()};
  }
  return Raise(PyExc_SystemExit, "the task has failed");
}

PyObject* NextLent(PyObject* self) {
  LentIterator& lent = *nb::inst_ptr<LentIterator>(self);
  if (lent.items == nullptr) {
    return Raise(PyExc_RuntimeError,
                 "these items are streamed, and can only be read while their function runs; keep "
                 "list(items) instead");
  }
  if (std::exchange(lent.is_running, true)) {
    return Raise(PyExc_RuntimeError, "two threads read these items at once; give them a lock");
  }
  PyObject* const item = NextOrRaise(*lent.items);
  lent.is_running = false;
  return item;
}

// Python 3.11 may not have made the exception's object yet, or given it its traceback.
nb::object ExceptionOf(nb::python_error& error) {
  PyObject *type = nullptr, *value = nullptr, *traceback = nullptr;
  error.restore();
  PyErr_Fetch(&type, &value, &traceback);
  PyErr_NormalizeException(&type, &value, &traceback);
  if (traceback != nullptr) PyException_SetTraceback(value, traceback);
  Py_XDECREF(type);
  Py_XDECREF(traceback);
  return nb::steal(value);
}

TaskFailure::Blame BlameNamed(std::string_view name) {
  using enum TaskFailure::Blame;
  return name == "job" ? kJob : name == "machine" ? kMachine : kAttempt;
}

}  // namespace

void Source::RejectOrRethrow(const nb::python_error& error) {
  if (!error.matches(FromPackage("errors", "BadRecord")) ||
      !Reject(nb::str(error.value()).c_str())) {
    throw;
  }
}

Loan::Loan(Items& items) : iterator_(nb::cast(LentIterator{&items})) {}

Loan::~Loan() {
  LentIterator& lent = *nb::inst_ptr<LentIterator>(iterator_);
  lent.items = nullptr;
  // A thread of the user's may be in the middle of a read, and needs the lock to finish it.
  while (lent.is_running) const nb::gil_scoped_release pause;
}

void BindLentIterator(nb::module_& module) {
  static const PyType_Slot slots[] = {{Py_tp_iter, reinterpret_cast<void*>(PyObject_SelfIter)},
                                      {Py_tp_iternext, reinterpret_cast<void*>(NextLent)},
                                      {0, nullptr}};
  nb::class_<LentIterator>(module, "StreamedItems", nb::type_slots(slots),
                           "An iterator over items that are not held in memory.");
}

void RunGuarded(const std::function<void()>& work, const std::function<std::string()>& place) {
  try {
    work();
  } catch (nb::python_error& error) {
    if (crossing_failure) Fail(*crossing_failure);
    const nb::object exception = ExceptionOf(error);
    const nb::object account = FromPackage("task.failure", "explain")(exception);
    const auto blame = BlameNamed(nb::cast<std::string_view>(account[0]));
    const std::string where = blame == TaskFailure::Blame::kMachine ? "" : place();
    Fail({blame, std::string(BytesOf(account[1])) + (where.empty() ? "" : "\n" + where)});
  }
  if (crossing_failure) Fail(*crossing_failure);
}

}  // namespace millrace::python
