// Reads any line of one file as a row, with care, or says why it is none.
#pragma once

#include <array>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "sdk/table/layout/layout.h"

namespace mr::internal {

class RowReader {
 public:
  enum Outcome {
    kRow,
    kEmpty,
    kFiltered,
    kLeftOut,  // It lacks a value, and that column's reader leaves such rows out.
    kBad,
    kDoubtful,  // It shows that other rows may be misread.
  };

  // Sets the plan's spellings, which it goes on to teach. All the arguments outlive it.
  RowReader(const TableSpec& spec, const Layout& layout, const std::string& file, QuickPlan& plan);

  Outcome Read(std::string_view line) { return Read(line, layout_.widths); }
  // Whether the wanted cells can be read in it, however many others it has.
  bool HasReadableCells(std::string_view line);

  // These tell of the last line, until the next Read.
  bool passed_filter() const { return passed_filter_; }
  RowCells cells() const { return splitter_.cells(); }
  const std::optional<CellValue>* values() const { return values_.data(); }  // After kRow.
  const std::string& why() const { return why_; }                        // After kBad or kDoubtful.
  void CountRowLeftOut(Task& task) { lacking_->CountRowLeftOut(task); }  // After kLeftOut.
  // Whether it has a row's width, and a value where one is wanted.
  bool IsLikeRow() const;

  // Empty, or why a comment among the rows shows that they cannot be read as one table.
  std::string ObjectionTo(std::string_view comment);

  // Lets the quick splitter take those rows that this reader would give the same values for.
  void PlanQuickSplitting();
  // After kRow or kFiltered: likewise for the lines that differ from `line` only in their digits.
  void LearnShape(std::string_view line);

 private:
  struct Column {
    std::unique_ptr<ColumnReader> reader;  // Null if the file lacks it.
    int first = kAbsent;                   // The leftmost of its cells,
    size_t more_cells = 0;                 // and how many more reach to the rightmost.
    bool is_unbroken = true;               // No other cell is among them.
    std::string_view text;  // Those cells in the last line, if it has them just as they are read.
    std::array<char, 20> digits;  // Of a Count.
  };

  Outcome Read(std::string_view line, const Widths& widths);
  Outcome Fail(Outcome outcome, std::string why);
  Outcome ReadColumn(size_t i, std::string_view line);
  std::string_view TextOf(const Column& column, std::string_view line) const;

  const TableSpec& spec_;
  const Layout& layout_;
  QuickPlan& plan_;
  const Dialect retyped_;
  std::vector<Column> columns_;

  Splitter splitter_;
  bool is_glued_ = false;
  bool passed_filter_ = false;
  std::array<std::optional<CellValue>, kMaxColumns> values_;
  std::string why_;
  ColumnReader* lacking_ = nullptr;
};

}  // namespace mr::internal
