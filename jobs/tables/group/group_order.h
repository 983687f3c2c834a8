// The group job's `order` and `limit`, which take a second round.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "jobs/tables/group/totals.h"
#include "jobs/tables/rows/row_order.h"

namespace millrace::tables {

// A column of the job's output.
struct OutputColumn {
  std::string typed;  // As in the parameters, with any prefix such as sum_.
  std::string name;
  std::optional<int> key = {};         // For a `by` column: the input's.
  std::optional<size_t> extreme = {};  // For a least or greatest number: its place among those.
};

class GroupOrder {
 public:
  // Refuses the job unless each item names one of `columns`.
  GroupOrder(mr::JobSettings& job, const mr::Rows& rows, const std::vector<std::string>& items,
             const std::vector<OutputColumn>& columns);

  // Only a mapper knows how its file spells numbers and dates. So for each `by` column that is in
  // the order, it adds a hidden cell after the end of the group's own: the bytes by which that
  // column sorts.
  size_t hidden_cells() const { return key_orders_.size(); }
  void AppendHiddenCells(Buffer& key, mr::RowCursor& row, Buffer& scratch) const;

  // Appends bytes that sort as the group should. `totals` has just finished `cells`.
  void Append(Buffer& key, std::span<const mr::Cell> cells, std::span<const mr::Cell> hidden,
              const Totals& totals, Buffer& scratch) const;

 private:
  struct Term {
    OrderItem item;
    size_t place;
    OutputColumn column;
  };

  std::vector<Term> terms_;
  std::vector<RowOrder> key_orders_;
};

}  // namespace millrace::tables
