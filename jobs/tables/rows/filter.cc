#include "jobs/tables/rows/filter.h"

#include "jobs/tables/bytes/exact.h"
#include "jobs/tables/rows/lists.h"
#include "jobs/tables/rows/spelling.h"
#include "jobs/text/line_pattern.h"

namespace millrace::tables {
namespace {

// Longer ones first, since they start with the shorter.
constexpr std::pair<std::string_view, Condition::Test> kOperators[] = {
    {"!=", Condition::kUnequal}, {"<=", Condition::kAtMost},  {">=", Condition::kAtLeast},
    {"==", Condition::kEqual},   {"<>", Condition::kUnequal}, {"=", Condition::kEqual},
    {"<", Condition::kLess},     {">", Condition::kMore},     {"~", Condition::kMatches}};

bool IsInOrder(Condition::Test test, int order) {
  return test == Condition::kLess     ? order < 0
         : test == Condition::kAtMost ? order <= 0
         : test == Condition::kMore   ? order > 0
                                      : order >= 0;
}

constexpr const char* kRemedyForSlips =
    "write the text without quotes of its own, the operators as >= <= and ~, and one --where for "
    "each condition";

// Quotes, a reversed operator, or a second condition, as SQL would have them.
bool MayBeASlip(const Condition& condition) {
  return RE2::PartialMatch(condition.operand,
                           condition.test == Condition::kMatches
                               ? R"((?i)^'.*'$|( and | or |&&).*[=<>~])"
                               : R"((?i)^'.*'$|^".*"$|^[<>~]|(,| and | or |&&|\|\|).*[=<>~])");
}

// Text that is ordered against a column of numbers, as in size>10k, is a slip too.
void CheckIsMeant(const Condition& condition, std::string_view cell) {
  if (condition.is_ordered()) {
    if (cell.empty()) return;
    const bool is_number = cell.find_first_not_of("0123456789.,", 1) == std::string_view::npos &&
                           cell.back() >= '0' && cell.back() <= '9' &&
                           std::ranges::count(cell, '.') <= 1 &&
                           cell.find_first_of("+-.0123456789") == 0;
    if (!is_number) return condition.is_meant->Pass();
    return condition.is_meant->Fail([&] {
      return "the cells of " + condition.column + " are numbers, but " + condition.operand +
             " is not; compare them with a plain number";
    });
  }
  const bool is_pattern = condition.test == Condition::kMatches;
  if (is_pattern ? condition.HoldsForText(cell) : cell == condition.operand) {
    return condition.is_meant->Pass();
  }
  condition.is_meant->Fail([&] {
    return "no cell of " + condition.column + (is_pattern ? " matches " : " is exactly ") +
           condition.operand + "; " + kRemedyForSlips;
  });
}

// Whether the cell is anything but a date or a time whose bytes compare with those of `time`.
bool IsSpelledOtherwise(std::string_view cell, std::string_view time) {
  const size_t mark = time.find_first_of("-/.:");
  return !cell.empty() &&
         (cell.find_first_not_of("0123456789") != mark || cell[mark] != time[mark] ||
          SpellingOf(cell) == Spelling::kUnsortableTime);
}

// By their bytes, but for the T or the space after the date.
int CompareTimes(std::string_view a, std::string_view b) {
  if (std::min(a.size(), b.size()) <= kPlaceOfT || a[2] == ':') return a.compare(b);
  const int by_date = a.substr(0, kPlaceOfT).compare(b.substr(0, kPlaceOfT));
  return by_date != 0 ? by_date : a.substr(kPlaceOfT + 1).compare(b.substr(kPlaceOfT + 1));
}

// Gives the reason if it is malformed.
std::string ParseCondition(std::string_view typed, Condition& condition) {
  size_t at = FindUnquoted(typed, "=<>~");
  if (at != 0 && at != std::string_view::npos && typed[at - 1] == '!') --at;
  const auto* const found = std::ranges::find_if(kOperators, [&](const auto& known) {
    return at != 0 && at != std::string_view::npos && typed.substr(at).starts_with(known.first);
  });
  if (found == std::end(kOperators)) {
    return "want COLUMN=TEXT, or one of != < <= > >= ~ in place of =. Put it in quotes, or the "
           "shell "
           "takes < and > for files";
  }
  condition.column = typed.substr(0, at);
  condition.test = found->second;
  std::string_view operand = typed.substr(at + found->first.size());
  // Spaces on both sides of the operator are only for the eye.
  while ((condition.is_ordered() || condition.column.ends_with(' ')) && operand.starts_with(' '))
    operand.remove_prefix(1);
  condition.operand = operand;

  if (condition.test == Condition::kMatches) {
    condition.pattern = std::make_shared<LinePattern>(condition.operand);
    return condition.pattern->error();
  }
  if (!condition.is_ordered()) return "";
  if (MayBeASlip(condition)) return kRemedyForSlips;
  if (RE2::FullMatch(condition.operand, R"([-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?)")) {
    Buffer order;
    AppendNumberOrder(order, operand.substr(operand[0] == '+'));
    condition.number_order = order.view();
  } else if (operand.empty() || RE2::FullMatch(condition.operand, R"([-+]?[\d.]*,[\d,.]*)")) {
    return "want text, or a number with a point for its decimal mark and no commas";
  } else if (const std::string_view remedy = RemedyFor(SpellingOf(operand)); !remedy.empty()) {
    return "that is text, and would be compared by its bytes; " + std::string(remedy) +
           ", here and in the input";
  } else {
    condition.is_time = SpellingOf(operand) == Spelling::kSortableTime ||
                        RE2::FullMatch(condition.operand, R"(\d{4}[-/]\d\d)");
  }
  return "";
}

}  // namespace

std::vector<Condition> Condition::FromParams(mr::JobSettings& job) {
  std::vector<Condition> conditions;
  for (const std::string& typed : job.RepeatedParam(
           "where", "Keep rows with COLUMN=TEXT, != < <= > >= or ~PATTERN. Repeat it for more")) {
    Condition condition;
    if (const std::string why = ParseCondition(typed, condition); why.empty()) {
      if (condition.is_ordered() ? condition.number_order.empty() && !condition.is_time
                                 : MayBeASlip(condition)) {
        condition.is_meant = job.AddCheck("where " + typed, mr::CheckRule::kAnyInJob);
      }
      conditions.push_back(std::move(condition));
    } else {
      job.Refuse("--where " + typed + ": " + why);
    }
  }
  return conditions;
}

bool Condition::HoldsForText(std::string_view cell) const {
  if (test == kMatches) return pattern->IsFoundIn(cell);
  if (test == kEqual || test == kUnequal) return (cell == operand) == (test == kEqual);
  return !cell.empty() &&
         IsInOrder(test, is_time ? CompareTimes(cell, operand) : cell.compare(operand));
}

bool Filter::Test(mr::RowCursor& row) {
  int unreadable = -1;
  const Condition* other_time = nullptr;
  for (const auto& [column, condition] : tests_) {
    if (condition.is_meant) CheckIsMeant(condition, row[column]);
    if (condition.is_time && IsSpelledOtherwise(row[column], condition.operand)) {
      other_time = &condition;
    } else if (condition.number_order.empty()) {
      if (!condition.HoldsForText(row[column])) return false;
    } else if (const std::optional<std::string_view> numeral = row.Numeral(column); !numeral) {
      unreadable = column;
    } else {
      if (numeral->empty()) return false;
      order_.Clear();
      AppendNumberOrder(order_, *numeral);
      if (!IsInOrder(condition.test, order_.view().compare(condition.number_order))) return false;
    }
  }
  if (unreadable >= 0 && SpellingOf(row[unreadable]) == Spelling::kSortableTime) {
    row.Reject("a date or a time is compared with a number; spell that as the cell " +
               std::string(row[unreadable]) + " is");
  } else if (unreadable >= 0) {
    row.RejectNumber(unreadable);
  } else if (other_time != nullptr) {
    row.Reject("want " + other_time->column + " spelled as " + other_time->operand +
               " is, since they are compared by their bytes; rewrite it so, or drop such rows with "
               "!= or ~");
  }
  return unreadable < 0 && other_time == nullptr;
}

}  // namespace millrace::tables
