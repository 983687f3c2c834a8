#include "client/pipes/aligned_table.h"

#include <absl/strings/str_replace.h>

#include <algorithm>
#include <cwchar>
#include <utility>

#include "common/text/text.h"
#include "common/text/utf8.h"

namespace millrace {

AlignedTable::AlignedTable(bool has_header)
    : has_header_(has_header), utf8_(newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr)) {}

AlignedTable::~AlignedTable() {
  if (utf8_ != nullptr) freelocale(utf8_);
}

std::string_view AlignedTable::Add(std::string_view csv) {
  text_.clear();
  for (const char c : csv) {
    const bool after_quote = std::exchange(after_quote_, c == '"' && is_quoted_);
    if (c == '"') {
      if (after_quote) row_.back() += c;
      is_quoted_ = !is_quoted_;
    } else if (is_quoted_ || (c != ',' && c != '\n')) {
      row_.back() += c;
    } else if (c == ',') {
      row_.emplace_back();
    } else {
      EndRow();
    }
  }
  return text_;
}

std::string_view AlignedTable::Finish() {
  text_.clear();
  if (row_ != Row{""}) EndRow();
  if (columns_.empty()) Measure();
  return text_;
}

void AlignedTable::EndRow() {
  constexpr size_t kMostHeldBytes = 4 << 20;
  for (std::string& cell : row_) {
    cell = absl::StrReplaceAll(Printable(cell), {{"\t", "\\t"}});
    held_bytes_ += sizeof(std::string) + cell.size();
  }
  if (columns_.empty()) {
    held_.push_back(row_);
    if (held_bytes_ > kMostHeldBytes) Measure();
  } else {
    Print(row_);
  }
  row_.assign(1, "");
}

void AlignedTable::Measure() {
  constexpr size_t kMostWidth =
      60;  // So that one long cell does not push every row off the screen.
  for (const Row& row : held_) {
    const bool is_header = has_header_ && &row == held_.data();
    columns_.resize(std::max(columns_.size(), row.size()));
    for (size_t i = 0; i < row.size(); ++i) {
      columns_[i].width = std::max(columns_[i].width, std::min(WidthOf(row[i]), kMostWidth));
      columns_[i].is_numbers &= is_header || row[i].empty() || ParseDecimal<double>(row[i]);
    }
  }
  for (const Row& row : std::exchange(held_, {})) Print(row);
}

void AlignedTable::Print(const Row& row) {
  size_t owed = 0;  // Spaces, which are printed only if something follows them.
  for (size_t i = 0; i < row.size(); ++i) {
    const Column column = i < columns_.size() ? columns_[i] : Column();
    const size_t padding = column.width - std::min(column.width, WidthOf(row[i]));
    if (column.is_numbers) owed += padding;
    if (!row[i].empty()) text_.append(std::exchange(owed, 0), ' ').append(row[i]);
    owed += 2 + (column.is_numbers ? 0 : padding);
  }
  text_ += '\n';
}

size_t AlignedTable::WidthOf(std::string_view printable) const {
  if (IsAscii(printable)) return printable.size();
  const locale_t before = uselocale(utf8_);
  size_t width = 0;
  while (!printable.empty()) {
    const int columns = wcwidth(static_cast<wchar_t>(TakeCharacter(printable).code.value_or('?')));
    width += columns < 0 ? 1 : static_cast<size_t>(columns);
  }
  uselocale(before);
  return width;
}

}  // namespace millrace
