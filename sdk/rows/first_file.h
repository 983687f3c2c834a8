// What the survey learns from the first file of an input. It gives every task the same output.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "mr/row_format.h"
#include "mr/task.h"

namespace mr::internal {

struct RowsSpec;

struct FirstFile {
  // Fails the job if the first file with rows cannot be read.
  static FirstFile Survey(RowsSpec& spec, Task& task, Inputs& inputs);

  std::string Pack() const;
  static FirstFile Unpack(std::string_view bytes);

  std::string file;  // Empty if no file has a line.
  TableFormat format = TableFormat::kCsv;
  bool has_header = false;
  bool header_is_unknown = false;
  bool has_decimal_commas = false;  // Also true if it only may have them.
  std::string header_line;
  std::vector<std::string> names;  // Its columns, or the fields at the top of the first JSON rows.
  std::vector<std::string> paths;  // Of every field in those rows.
  // Those of them that one row has in two letter cases, folded.
  std::vector<std::string> twinned_paths;
};

}  // namespace mr::internal
