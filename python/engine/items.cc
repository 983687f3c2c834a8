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
    if (error.matches(PyExc_StopIteration)) {
      // The loop that called this would take it for the end of the items.
      error.restore();
      nb::chain_error(PyExc_RuntimeError, "a function raised StopIteration");
    } else {
      error.restore();
    }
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
  } catch (const nb::python_error& error) {
    if (crossing_failure) Fail(*crossing_failure);
    const nb::object account = FromPackage("task.failure", "explain")(error.value());
    const auto blame = BlameNamed(nb::cast<std::string_view>(account[0]));
    const std::string where = blame == TaskFailure::Blame::kMachine ? "" : place();
    Fail({blame, std::string(BytesOf(account[1])) + (where.empty() ? "" : "\n" + where)});
  }
  if (crossing_failure) Fail(*crossing_failure);
}

}  // namespace millrace::python
