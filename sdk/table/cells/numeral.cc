#include "sdk/table/cells/numeral.h"

namespace mr::internal {

Numeral::Numeral(std::string_view cell, char decimal_mark) : at_(cell) {
  if (at_.TakeAny({"-", "\u2212", "\u2013"})) {
    Append("-");
  } else {
    at_.Take("+");
  }
  const std::string_view first = at_.TakeDigits();
  Append(first);
  const bool may_group = !first.empty() && first.size() <= 3 && first[0] != '0';
  const char grouping = may_group ? TakeGroups(decimal_mark) : '\0';
  whole_size_ = size_;
  for (const char mark : {'.', ','}) {
    if (mark == grouping || (decimal_mark != 0 && mark != decimal_mark)) continue;
    if (at_.Take({&mark, 1})) {
      mark_ = mark;
      fraction_ = at_.TakeDigits();
      Append(".");
      Append(fraction_);
      break;
    }
  }
  valid_ = valid_ && !(first.empty() && fraction_.empty());
  in_doubt_ = decimal_mark == 0 && may_group && grouping == 0 && fraction_.size() == 3;
  TakeExponent();
}

void Numeral::Append(std::string_view part) {
  if (part.size() > text_.size() - size_) {
    valid_ = false;
  } else {
    size_ += part.copy(text_.data() + size_, part.size());
  }
}

// Takes groups of three digits, and returns the mark before each, or 0 if there are none.
char Numeral::TakeGroups(char decimal_mark) {
  const Cursor start = at_;
  const size_t size = size_;
  char grouping = 0;
  int groups = 0;
  for (Cursor next = at_;; at_ = next, ++groups) {
    char mark = next.TakeOneOf(".,'");
    if (mark == 0 && (next.TakeSpace() || next.Take("\u2019"))) mark = ' ';
    if (mark == 0 || mark == decimal_mark || (grouping != 0 && mark != grouping)) break;
    const std::string_view digits = next.TakeDigits();
    if (digits.size() != 3) break;
    grouping = mark;
    Append(digits);
  }
  const bool is_lone_mark = groups == 1 && (grouping == '.' || grouping == ',') &&
                            !at_.rest().starts_with(grouping == '.' ? ',' : '.');
  if (!is_lone_mark || decimal_mark != 0) return grouping;
  at_ = start;
  size_ = size;
  return 0;
}

void Numeral::TakeExponent() {
  Cursor next = at_;
  if (!next.Take("e")) return;
  const bool negative = next.TakeOneOf("+-") == '-';
  const std::string_view digits = next.TakeDigits();
  if (digits.empty()) return;
  Append(negative ? "e-" : "e");
  Append(digits);
  has_exponent_ = true;
  in_doubt_ = false;
  at_ = next;
}

void Numeral::TeachMark(const Notation& notation, DecimalSpelling& spelling) const {
  if (mark_ != 0) spelling.mark = mark_;
  spelling.doubtful_decimals = spelling.mark == ',' && notation.decimal_mark == 0 ? 3 : 8;
}

}  // namespace mr::internal
