// What is behind an mr::RowCursor.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "mr/internal/quick_split.h"
#include "sdk/rows/decimal_mark.h"
#include "sdk/rows/json_fields.h"
#include "sdk/rows/spec.h"

namespace mr::internal {

class RowsReader {
 public:
  // `spec` must outlive this.
  RowsReader(const RowsSpec& spec, Task& task, Lines& lines);

  bool Read();
  std::optional<std::string_view> NumeralAt(int column);
  void RejectNumber(int column, std::string_view name);

  const Cell* cells() const { return cells_.data(); }
  const Lines& lines() const { return lines_; }

 private:
  enum class Mode { kOtherInput, kJson, kPlain, kPadded, kCareful };

  void EnterFile();
  bool ReadAny(std::string_view line);
  bool ReadShort(std::string_view line);
#ifdef __x86_64__
  template <bool kHasQuotes>
  __attribute__((target("avx2,bmi,bmi2,popcnt"), noinline)) bool ReadWithAvx2(
      std::string_view line);
#endif
  bool MayBeRow(std::string_view line) const;
  bool SplitQuickly(std::string_view line);
  bool TrimCells(std::string_view line);  // False if the row may be blank.
  bool SplitCarefully(std::string_view line);
  bool SkipRepeat(std::string_view line);
  bool HasRightWidth(std::string_view line, std::span<const std::string_view> row);
  bool ReadJson(std::string_view line);
  void NoteJsonFields();
  DecimalMark MarkOf(int column);

  // Each returns false, for a line that is no row.
  bool Count(std::string_view counter);
  bool Reject(const std::string& why);
  // For a fault of the whole file, which skipping rows would hide.
  bool Stop(const std::string& why);

  const RowsSpec& spec_;
  const FileLayout& layout_;
  Task task_;
  Lines lines_;
  std::vector<Cell> cells_;

  int file_number_ = -1;
  Mode mode_ = Mode::kOtherInput;
  bool has_avx2_ = false;
  QuickSplitter quick_;
  Splitter careful_;
  // For each first byte, a bit for each size modulo 64 that a repeated header or title has.
  std::array<uint64_t, 256> repeat_sizes_ = {};
  std::vector<std::optional<DecimalMark>> marks_;
  std::string numeral_;

  std::optional<JsonFields> json_;
  std::vector<int> unseen_fields_;  // The columns that no JSON row of this task has had.
  bool has_noted_absence_ = false;
};

}  // namespace mr::internal
