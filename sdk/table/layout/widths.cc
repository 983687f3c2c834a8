// A row that has lost a cell has its later cells one place too early. That shows only where a word
// arrives in a column of values. So a short row is trusted only if it has all the values up to the
// first column of words, and no value in that one.
#include "sdk/table/layout/widths.h"

#include <algorithm>

#include "sdk/table/cells/cursor.h"
#include "sdk/table/layout/layout.h"

namespace mr::internal {

Widths::Widths(const TableSpec& spec, const Layout& layout) {
  const Sheet& sheet = layout.sheet;
  Places required, optional;
  if (layout.filter_place != kAbsent) required.push_back(layout.filter_place);
  for (size_t i = 0; i < spec.columns.size(); ++i) {
    std::ranges::copy(layout.columns[i],
                      std::back_inserter(spec.columns[i].optional ? optional : required));
  }
  // A user who counts a column from the end expects rows to differ in length.
  const auto is_from_end = [](int place) { return place < 0; };
  if (spec.ragged || sheet.has_cut_row || std::ranges::any_of(required, is_from_end) ||
      std::ranges::any_of(optional, is_from_end)) {
    return;
  }
  has_header_ = !sheet.names.empty();
  for (const int place : required)
    last_wanted_ = std::max(last_wanted_, static_cast<size_t>(place));
  most_ = std::max(sheet.width, last_wanted_ + 1);
  for (const int place : optional) most_ = std::max(most_, static_cast<size_t>(place) + 1);

  // A heading may show that a column holds values, though no row of the head reaches it.
  const auto holds_values = [&](size_t place) {
    const auto is_other = [&](const WantedColumn& column) {
      return column.Recognize(sheet.NameAt(static_cast<int>(place))) == Naming::kOther;
    };
    return sheet.IsBlank(static_cast<int>(place))
               ? std::ranges::any_of(spec.columns, is_other)
               : sheet.Count(static_cast<int>(place), LooksLikeValue) != 0;
  };
  first_words_ = last_wanted_ + 1;
  while (first_words_ < most_ && holds_values(first_words_)) ++first_words_;
  for (size_t place = first_words_; place < most_; ++place)
    has_later_values_ |= holds_values(place);

  const auto reaches = [&](const Cells& row) { return row.size() >= least_; };
  least_ = most_;
  while (least_ > first_words_ && !has_later_values_ && std::ranges::none_of(sheet.rows, reaches))
    --least_;
}

bool Widths::Allow(RowCells row) const {
  size_t filled = row.size();
  while (filled > most_ && row[filled - 1].empty()) --filled;
  if (filled >= least_ && filled <= most_) return true;
  if (row.size() < first_words_) return false;
  const auto has_digit = [](std::string_view cell) { return std::ranges::any_of(cell, IsDigit); };
  if (!std::ranges::all_of(row.subspan(last_wanted_, first_words_ - last_wanted_), has_digit))
    return false;
  const RowCells rest = row.subspan(first_words_);
  // With no header, the last column may be a remark of any length. A value there may be another
  // row.
  if (filled > most_)
    return !has_header_ && first_words_ < most_ && std::ranges::none_of(rest, LooksLikeValue);
  return rest.empty() ? !has_later_values_ : !LooksLikeValue(rest[0]);
}

}  // namespace mr::internal
