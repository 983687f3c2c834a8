// The parameter `order`.
#pragma once

#include <mr/rows.h>

#include <string>
#include <vector>

#include "jobs/tables/bytes/buffer.h"
#include "jobs/tables/rows/spelling.h"

namespace millrace::tables {

class RowOrder {
 public:
  static std::vector<std::string> Param(mr::JobSettings& job);

  // Each item is COLUMN, COLUMN:asc or COLUMN:desc, and with :text all its cells go by their bytes.
  RowOrder(mr::JobSettings& job, mr::Rows& rows, const std::vector<std::string>& items);

  // Appends bytes that sort as the row should. Numbers come first, then text, then empty cells, in
  // either direction. No row's bytes are a prefix of another's.
  void Append(Buffer& key, mr::RowCursor& row) const;

 private:
  struct Term {
    int column;
    std::string name;
    bool is_descending;
    bool is_text;
    mr::Check is_sortable;  // Fails a file whose cells would be in a misleading order.
  };

  Spelling CheckText(const Term& term, mr::RowCursor& row) const;

  std::vector<Term> terms_;
};

}  // namespace millrace::tables
