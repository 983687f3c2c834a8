// The parameter `where`.
#pragma once

#include <mr/rows.h>

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "jobs/tables/bytes/buffer.h"

namespace millrace {
class LinePattern;
}

namespace millrace::tables {

struct Condition {
  // Declares the parameter, and refuses the job if one of its values is malformed.
  static std::vector<Condition> FromParams(mr::JobSettings& job);

  enum Test { kEqual, kUnequal, kLess, kAtMost, kMore, kAtLeast, kMatches };

  bool is_ordered() const { return test >= kLess && test <= kAtLeast; }
  bool HoldsForText(std::string_view cell) const;

  std::string column;
  Test test = kEqual;
  std::string operand = {};
  std::string number_order = {};  // If the operand is a number, and the test is one of order.
  bool is_time = false;           // Whether it is a date or a time, and the test is one of order.
  std::shared_ptr<LinePattern> pattern = {};
  // If the operand may be a slip, as 'a' in quotes is, some cell must show that it is not.
  std::optional<mr::Check> is_meant = {};
};

class Filter {
 public:
  Filter() = default;
  Filter(mr::Rows& rows, const std::vector<Condition>& conditions) {
    for (const Condition& condition : conditions) Add(rows.Column(condition.column), condition);
  }

  void Add(int column, Condition condition) { tests_.emplace_back(column, std::move(condition)); }

  // Whether all the conditions hold. If only a cell that cannot be compared stands in the way, it
  // also rejects the row.
  bool Keeps(mr::RowCursor& row) { return tests_.empty() || Test(row); }
  bool keeps_all() const { return tests_.empty(); }

 private:
  bool Test(mr::RowCursor& row);

  std::vector<std::pair<int, Condition>> tests_;
  Buffer order_;
};

}  // namespace millrace::tables
