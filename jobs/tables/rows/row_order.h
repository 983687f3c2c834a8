// The parameter `order`.
#pragma once

#include <mr/rows.h>

#include <string>
#include <vector>

#include "jobs/tables/bytes/buffer.h"
#include "jobs/tables/rows/spelling.h"

namespace millrace::tables {

// COLUMN, COLUMN:asc or COLUMN:desc. With :text, all its cells go by their bytes.
struct OrderItem {
  explicit OrderItem(std::string_view typed);

  // Each appends bytes that sort as one cell should. `number` is as AppendNumberOrder gives it.
  void AppendNumber(Buffer& key, std::string_view number) const;
  void AppendText(Buffer& key, std::string_view cell) const;
  static void AppendEmpty(Buffer& key) { key.Append(kEmpty); }

  std::string column;
  bool is_descending = false;
  bool is_text = false;

 private:
  friend class RowOrder;
  enum Rank : char { kNumber = 1, kText, kEmpty };

  void InvertIfDescending(Buffer& key, size_t start) const;
};

class RowOrder {
 public:
  static std::vector<std::string> Param(mr::JobSettings& job);

  // Each is an OrderItem, as it was typed.
  RowOrder(mr::JobSettings& job, mr::Rows& rows, const std::vector<std::string>& items);
  // For one column that has been asked for.
  RowOrder(mr::JobSettings& job, int column, const OrderItem& item) { AddTerm(job, column, item); }

  // Appends bytes that sort as the row should. Numbers come first, then text, then empty cells, in
  // either direction. No row's bytes are a prefix of another's.
  void Append(Buffer& key, mr::RowCursor& row) const;

 private:
  struct Term {
    int column;
    OrderItem item;
    mr::Check is_sortable;  // Fails a file whose cells would be in a misleading order.
  };

  void AddTerm(mr::JobSettings& job, int column, const OrderItem& item);
  Spelling CheckText(const Term& term, mr::RowCursor& row) const;

  std::vector<Term> terms_;
};

}  // namespace millrace::tables
