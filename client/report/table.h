#pragma once

#include <string>
#include <vector>

namespace millrace {

using TableRow = std::vector<std::string>;

// One line for each row, in aligned columns. Widths count bytes, so users' text belongs in the
// last.
std::string FormatTable(const std::vector<TableRow>& rows, const std::string& indent = "");

}  // namespace millrace
