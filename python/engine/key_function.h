// Gets an item's key: by a function, by a column's name, or by several of those.
#pragma once

#include <mr/settings.h>

#include <variant>
#include <vector>

#include "python/engine/objects.h"

namespace millrace::python {

// A column that an item lacks is None, as in the table jobs. The job fails if every item lacks it.
class Column {
 public:
  // Call it while the job is declared.
  Column(mr::JobSettings& job, nb::handle name);

  const nb::object& name() const { return name_; }
  // Null if the item lacks it.
  nb::object Find(nb::handle item) const;
  // For a task that leaves items unread, any of which may have had it.
  void Excuse() const { is_found_.Pass(); }

 private:
  nb::object name_;
  mr::Check is_found_;
};

class KeyFunction {
 public:
  // `plan` is None for the item itself.
  KeyFunction(mr::JobSettings& job, nb::handle plan);

  // Call it in the task that is to use this, first.
  void Load();
  nb::object operator()(nb::handle item) const;

 private:
  using Part = std::variant<Column, nb::object>;
  static nb::object Apply(const Part& part, nb::handle item);

  std::vector<Part> parts_;
  bool is_tuple_ = false;
};

}  // namespace millrace::python
