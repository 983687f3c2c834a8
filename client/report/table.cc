#include "client/report/table.h"

#include <algorithm>

#include "common/text/text.h"

namespace millrace {

std::string FormatTable(const std::vector<TableRow>& rows, const std::string& indent) {
  std::vector<size_t> widths;
  for (const TableRow& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
  }
  std::string text;
  for (const TableRow& row : rows) {
    text += indent;
    for (size_t i = 0; i < row.size(); ++i) {
      text += Printable(row[i]);
      if (i + 1 < row.size()) text.append(widths[i] - row[i].size() + 2, ' ');
    }
    text += '\n';
  }
  return text;
}

}  // namespace millrace
