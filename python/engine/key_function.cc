#include "python/engine/key_function.h"

#include <mr/internal/graph.h>

namespace millrace::python {
namespace {

// Each use of a name has a check of its own, since the items of one may have it and another's not.
mr::Check NewCheck(mr::JobSettings& job) {
  const size_t number = mr::internal::JobAccess::JobOf(job).checks.size();
  return job.AddCheck("column " + std::to_string(number), mr::CheckRule::kAnyInJob);
}

}  // namespace

Column::Column(mr::JobSettings& job, nb::handle name)
    : name_(nb::borrow(name)), is_found_(NewCheck(job)) {}

nb::object Column::Find(nb::handle item) const {
  nb::object cell;
  if (PyDict_CheckExact(item.ptr())) cell = nb::borrow(PyDict_GetItem(item.ptr(), name_.ptr()));
  if (!cell.is_valid()) {
    static const nb::handle find = FromPackage("task.columns", "find");
    cell = find(item, name_);
  }
  if (cell.ptr() != Py_NotImplemented) {
    is_found_.Pass();
    return cell;
  }
  is_found_.Fail([&] {
    return nb::cast<std::string>(FromPackage("task.columns", "explain_absence")(item, name_));
  });
  return {};
}

KeyFunction::KeyFunction(mr::JobSettings& job, nb::handle plan) {
  if (plan.is_none()) return;
  is_tuple_ = Entry<bool>(plan, "is_tuple");
  for (const nb::handle part : plan["parts"]) {
    if (nb::isinstance<nb::str>(part)) {
      parts_.emplace_back(Column(job, part));
    } else {
      parts_.emplace_back(nb::borrow(part));
    }
  }
}

void KeyFunction::Load() {
  for (Part& part : parts_) {
    if (auto* const function = std::get_if<nb::object>(&part)) *function = LoadFunction(*function);
  }
}

nb::object KeyFunction::Apply(const Part& part, nb::handle item) {
  if (const auto* const function = std::get_if<nb::object>(&part)) return Call(*function, item);
  nb::object cell = std::get<Column>(part).Find(item);
  return cell.is_valid() ? cell : nb::none();
}

nb::object KeyFunction::operator()(nb::handle item) const {
  if (!is_tuple_) return parts_.empty() ? nb::borrow(item) : Apply(parts_[0], item);
  nb::object key = Owned(PyTuple_New(std::ssize(parts_)));
  for (Py_ssize_t i = 0; i < std::ssize(parts_); ++i) {
    PyTuple_SetItem(key.ptr(), i, Apply(parts_[i], item).release().ptr());
  }
  return key;
}

}  // namespace millrace::python
