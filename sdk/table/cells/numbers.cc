#include <algorithm>
#include <array>
#include <charconv>

#include "sdk/table/cells/cells.h"
#include "sdk/table/cells/numeral.h"

namespace mr::internal {
namespace {

Verdict NoNumber(std::string_view cell, const char* wanted) {
  return {IsMissingWord(cell) ? Verdict::kMissing : Verdict::kBad, wanted};
}

}  // namespace

bool DecimalSpelling::ReadLong(std::string_view cell, double& number) const {
  std::array<char, 32> text;
  const size_t size = cell.size() - suffix_size;
  if (size - 1 >= text.size() || (Load<uint64_t>(cell.data() + size) & suffix_mask) != suffix) {
    return false;
  }
  cell.copy(text.data(), size);
  char* const end = text.data() + size;
  char* const digits = text.data() + (text[0] == '-' ? 1 : 0);
  char* const point = std::find_if_not(digits, end, IsDigit);
  if (point == digits || end - point <= 4 || *point != mark) return false;
  *point = '.';
  return std::from_chars(text.data(), end, number, std::chars_format::fixed).ptr == end;
}

bool IsMissingWord(std::string_view cell) {
  return cell.find_first_not_of("-*?./") == std::string_view::npos ||
         IsAnyWord(cell, {"na", "n/a", "n.a.", "#n/a", "<na>", "nan", "-nan", "null", "\\n", "none",
                          "nil", "missing", "\u2013", "\u2014"});
}

bool LooksLikeValue(std::string_view cell) {
  const auto digits = std::ranges::count_if(cell, IsDigit);
  if (digits == 0) return IsAnyWord(cell, {"na", "n/a", "nan", "null"});
  const bool starts_as_number =
      IsDigit(cell[0]) || cell[0] == '-' || cell[0] == '+' || cell[0] == '.';
  return digits >= 6 || (starts_as_number && std::ranges::count_if(cell, IsLetter) <= digits + 2);
}

Verdict ReadInteger(std::string_view cell, const Notation& notation, int64_t& number) {
  constexpr const char* kWanted = "a whole number";
  const Numeral numeral(cell, notation.decimal_mark);
  if (!numeral.valid() || !numeral.rest().empty()) return NoNumber(cell, kWanted);
  if (numeral.has_exponent()) {
    return {Verdict::kBad,
            "a whole number with all its digits, since one with an exponent may be rounded (in R, "
            "set scipen)"};
  }
  if (numeral.in_doubt()) {
    if (numeral.mark() == '.' || notation.semicolons) return kMarkInDoubt;
    return ReadInteger(cell, {.decimal_mark = '.'}, number);
  }
  if (numeral.fraction().find_first_not_of('0') != std::string_view::npos) {
    return {Verdict::kBad, kWanted};
  }
  if (!numeral.GetWhole(number)) return {Verdict::kBad, "a whole number that fits in 63 bits"};
  return {};
}

Verdict ReadNumber(std::string_view cell, const Notation& notation, double& number,
                   DecimalSpelling* spelling) {
  const Numeral numeral(cell, notation.decimal_mark);
  if (!numeral.valid() || !numeral.rest().empty()) return NoNumber(cell, "a number");
  if (numeral.in_doubt() && numeral.mark() == ',') return kMarkInDoubt;
  if (!numeral.Get(number)) return {Verdict::kBad, "a number within the range of a double"};
  if (spelling != nullptr) numeral.TeachMark(notation, *spelling);
  return {};
}

}  // namespace mr::internal
