// A stream of Python objects. A task is a chain of these, from a source through the user's
// functions, and whatever writes the task's result pulls each item through it.
#pragma once

#include <functional>
#include <string>

#include "python/engine/objects.h"

namespace millrace::python {

class Items {
 public:
  virtual ~Items() = default;
  // Null at the end, however often it is asked.
  virtual nb::object Next() = 0;
};

// Where a chain starts. It knows what the chain is working on.
class Source : public Items {
 public:
  // A line for an error, such as "the record is FILE, line N: TEXT". It may be empty.
  virtual std::string Place() = 0;
  // What the writers of a shuffle have sent to all of its readers.
  virtual nb::object notes() { return nb::list(); }

  // Call it while `error` is being handled. If that is a BadRecord and there is a record to reject,
  // this rejects it and returns. Otherwise it throws the error on.
  void RejectOrRethrow(const nb::python_error& error);

 protected:
  virtual bool Reject(const std::string& /*why*/) { return false; }
};

// Calls `take` with each of `items` until it returns an object, and returns that; or null at the
// end. If it raises BadRecord, the source's record is rejected and the next item is taken.
template <class Take>
nb::object TakeUntilResult(Items& items, Source& source, Take take) {
  for (nb::object item; (item = items.Next()).is_valid();) {
    try {
      if (nb::object result = take(item); result.is_valid()) return result;
    } catch (const nb::python_error& error) {
      source.RejectOrRethrow(error);
    }
  }
  return {};
}

// Lends some Items to Python code as an iterator, which raises if it is used after the loan.
class Loan {
 public:
  explicit Loan(Items& items);
  Loan(const Loan&) = delete;
  ~Loan();

  const nb::object& iterator() const { return iterator_; }

 private:
  nb::object iterator_;
};

void BindLentIterator(nb::module_& module);

// Runs `work`, and makes any exception of Python's the attempt's failure, with what `place` says.
// A failure of the engine's stands even if Python code has caught it on its way.
void RunGuarded(const std::function<void()>& work, const std::function<std::string()>& place);

}  // namespace millrace::python
