// What the head of one file shows: whether it is JSON, and if not, its dialect, header and columns.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "mr/internal/quoting.h"
#include "sdk/table/sheet.h"

namespace mr::internal {

struct RowsSpec;

struct FileLayout {
  std::string error;  // Why the file cannot be read, if it cannot. Then nothing below is set.
  bool is_json = false;
  bool is_utf8 = true;  // As far as its head shows.

  Dialect dialect;
  int64_t rows_offset = 0;  // Titles and the header come before this.
  std::vector<std::string> titles;
  std::string header_line;         // Empty if there is no header.
  bool header_is_unknown = false;  // The first line may be one, and is read as a row.
  Cells names;                     // With no header, the columns' numbers.
  size_t width = 0;                // Of a row. Any cells past the names must be empty.
  std::vector<int> places;         // Of each column that the job has asked for.
  std::vector<Cells> sample;       // Of its rows.
};

// Never throws: see FileLayout::error.
FileLayout FindFileLayout(const FileHead& head, const RowsSpec& spec);

// The first few, with commas between them, for a message.
std::string ListNames(const Cells& names);

}  // namespace mr::internal
