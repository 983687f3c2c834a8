// Whether a row of an unusual length still has its wanted cells in their places.
#pragma once

#include <cstddef>

#include "sdk/table/spec.h"

namespace mr::internal {

struct Layout;

class Widths {
 public:
  Widths() = default;  // Allows any row.
  // REQUIRES: the layout's columns are found.
  Widths(const TableSpec& spec, const Layout& layout);

  // A row with this many cells or any number between is whole.
  size_t least() const { return least_; }
  size_t most() const { return most_; }

  // False if a wanted cell could have moved.
  bool Allow(RowCells row) const;

 private:
  size_t least_ = 1;
  size_t most_ = kMaxCells;
  size_t last_wanted_ = 0;
  size_t first_words_ = 0;         // The first column after that one which holds no values.
  bool has_later_values_ = false;  // In a column after that.
  bool has_header_ = false;
};

}  // namespace mr::internal
