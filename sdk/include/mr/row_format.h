// Writes cells as CSV, TSV or JSON Lines, so that they read back as the same cells.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace mr {

struct Cell {
  // Only JSON output tells them apart.
  enum Type : char {
    kText,
    kJson,  // A number, true, false, an object or an array, as JSON spells it.
    kNull,  // JSON's null, or a field that is absent. The text is empty.
  };

  std::string_view text = {};
  Type type = kText;
};

enum class TableFormat {
  kCsv,
  kTsv,
  kJsonLines,
  kAligned,  // For a terminal. The parts are CSV, and mrctl aligns them as it prints them.
};

// What JobSettings::Columns gives. Writer::Row is the usual way to use it. A job that would rather
// write a row's cells in its mappers, and only join them in its reducers, calls it directly.
class RowFormat {
 public:
  // With the last, text such as 1.234 is quoted, so that a job which reads it asks for its decimal
  // mark.
  RowFormat(TableFormat format, std::span<const std::string> names, bool quotes_thousands = false);

  TableFormat format() const { return format_; }

  // Enough room for Write to write these cells, and for End.
  size_t MaxBytes(size_t first_column, std::span<const Cell> cells) const;
  // Writes the cells of the columns from `first_column` on, each after what sets it off from the
  // one before, and returns their end. Returns null if JSON is wanted and a cell is not UTF-8.
  // REQUIRES: in JSON, every column has a name.
  char* Write(char* to, size_t first_column, std::span<const Cell> cells) const;
  // The same, but faster. REQUIRES: 16 bytes can be written past MaxBytes, and read past each cell
  // that is not empty, as they can be past those of a RowCursor.
  char* WritePadded(char* to, size_t first_column, std::span<const Cell> cells) const;
  // Ends the row that the Writes have put in [row, end), short of its line feed.
  char* End(char* row, char* end, size_t columns) const {
    const bool is_done =
        format_ != TableFormat::kJsonLines && static_cast<size_t>(end - row) >= columns;
    return is_done ? end : EndAny(row, end, columns);
  }

  static constexpr size_t kMaxEndBytes = 2;
  static constexpr std::string_view kNotUtf8 =
      "JSON must be UTF-8, and a cell is not; give the input's encoding, as in --encoding "
      "windows-1252";

  size_t columns() const { return keys_.size(); }

 private:
  char* WriteJson(char* to, size_t first_column, std::span<const Cell> cells) const;
  char* EndAny(char* row, char* end, size_t columns) const;

  TableFormat format_;
  char separator_;
  bool quotes_thousands_;
  std::vector<std::string> keys_;  // What comes before each value in JSON.
};

}  // namespace mr
