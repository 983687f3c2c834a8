// The sources that read a job's input files.
#pragma once

#include <mr/settings.h>

#include <functional>
#include <memory>

#include "engine/input/split_lines.h"
#include "python/engine/items.h"

namespace millrace::python {

using OpenInput = std::function<std::unique_ptr<Source>(mr::Task&, SplitLines&)>;

// Declares the input that `plan` describes, and returns how a map is to read its part.
OpenInput DeclareInput(mr::JobSettings& job, nb::handle plan);
// The same for read_rows, from table_sources.cc.
OpenInput DeclareTable(mr::JobSettings& job, const std::string& input, nb::handle plan);

// A source whose items are records of the user's files.
class RecordSource : public Source {
 public:
  explicit RecordSource(SplitLines& lines) : lines_(lines) {}

  std::string Place() override;

 protected:
  static constexpr std::string_view kNotUtf8 = "want UTF-8, or the name of the file's --encoding";

  bool Reject(const std::string& why) override;

  SplitLines& lines_;
};

}  // namespace millrace::python
