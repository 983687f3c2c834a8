#pragma once

#include <mr/rows.h>

#include <string_view>
#include <vector>

#include "jobs/tables/bytes/buffer.h"

namespace millrace::tables {

// The rows that a job writes as they were read, less any columns that were not chosen. JSON that is
// written whole as JSON stays the line that it was, and so needs no columns.
class WholeRows {
 public:
  // Declares the job's output. With no `chosen` columns it has them all.
  WholeRows(mr::JobSettings& job, mr::Rows& rows, std::vector<int> chosen = {});

  // Each of these returns false, having rejected the row, if it cannot be written. A view lasts
  // until the next call.

  // The row as it is written, without its line feed.
  bool Format(mr::RowCursor& row, std::string_view& line);
  // The row for a shuffle: bytes that sort cell by cell, and then, if that matters to the output,
  // kEndOfCells and the cells' types.
  bool Pack(mr::RowCursor& row, std::string_view& bytes);

  // Writes what Pack gave.
  void Write(std::string_view bytes, mr::Output& out);

 private:
  const mr::RowFormat* format_;
  bool keeps_lines_;
  std::vector<int> columns_;
  std::vector<mr::Cell> cells_;
  Buffer bytes_;
};

}  // namespace millrace::tables
