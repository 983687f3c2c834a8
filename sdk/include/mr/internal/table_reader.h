// One map task's reading of a table. A line is read in the first of three ways that can: by its
// shape, by the quick splitter and its cells' spellings, or with care. The first two are inlined.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "mr/columns.h"
#include "mr/internal/row_shapes.h"
#include "mr/settings.h"
#include "mr/task.h"

namespace mr::internal {

inline constexpr size_t kMaxColumns = 32;

using CellValue = std::variant<std::string_view, int64_t, double, Count, Date, Temperature>;

// Gives all that the reader knows about columns of T, and adds the parameters that they take.
template <class T>
std::shared_ptr<const Kind> DeclareKind(JobSettings& job) = delete;
template <>
std::shared_ptr<const Kind> DeclareKind<std::string_view>(JobSettings& job);
template <>
std::shared_ptr<const Kind> DeclareKind<int64_t>(JobSettings& job);
template <>
std::shared_ptr<const Kind> DeclareKind<double>(JobSettings& job);
template <>
std::shared_ptr<const Kind> DeclareKind<Count>(JobSettings& job);
template <>
std::shared_ptr<const Kind> DeclareKind<Date>(JobSettings& job);
template <>
std::shared_ptr<const Kind> DeclareKind<Temperature>(JobSettings& job);

struct ColumnSpec {
  std::shared_ptr<const Kind> (*declare_kind)(JobSettings&);
  bool optional;
  std::string name;
  std::vector<std::string> synonyms;
  bool (*resembles)(std::string_view);
  bool counts_bytes;
};

// A table's columns, with all that the user said about them.
struct TableSpec;
std::shared_ptr<const TableSpec> DeclareTable(JobSettings& job, std::vector<ColumnSpec> columns);

// Where a column is in a row: from 0, or from -1 at the row's end.
inline constexpr int kAbsent = INT32_MAX;

MR_INLINE inline size_t CellAt(int place, size_t cells) {
  return static_cast<size_t>(place) + (place < 0 ? cells : 0);
}

// What the careful reader knows that the quick one needs. It holds for the rows of one file.
struct QuickPlan {
  struct Column {
    int place = kAbsent;
    size_t more_cells = 0;  // A date may run on into further cells.
    Spelling spelling;
  };

  explicit QuickPlan(size_t column_count) : shapes(column_count) {}

  int file_number = -1;  // Until the rows of a file can be read quickly.
  size_t min_cells = 1;
  size_t max_cells = 0;
  int filter_place = kAbsent;
  std::string_view filter_value;
  int64_t filtered_rows = 0;
  bool filter_has_matched = false;
  std::array<Column, kMaxColumns> columns;
  QuickSplitter splitter;
  RowShapes shapes;
};

class CarefulReader;

class TableReader {
 public:
  TableReader(const TableSpec& spec, Task& task, Lines& lines);
  ~TableReader();

  // REQUIRES: it is called once for each line.
  MR_INLINE size_t FindShape(const Lines& lines) {
    const size_t shape = plan_.shapes.FindNext(*lines.port_);
    return lines.file_number() == plan_.file_number ? shape : RowShapes::kUnseen;
  }

  template <size_t kColumns, class T>
  MR_INLINE bool ReadShapedCell(std::string_view line, size_t shape, size_t index, T& value) const {
    return ReadShaped(line.data(), plan_.shapes.cells<kColumns>(shape)[index],
                      plan_.columns[index].spelling, value);
  }

  // Returns the number of cells in a line that is kShapeless, or 0 if it needs ReadCarefully.
  MR_INLINE size_t SplitQuickly(std::string_view line) {
    if (line.starts_with('#')) [[unlikely]] {
      return 0;
    }
    const size_t cells = plan_.splitter.Split(line);
    return cells >= plan_.min_cells && cells <= plan_.max_cells ? cells : 0;
  }

  enum class Filter { kKeep, kDrop, kUnsure };
  MR_INLINE Filter FilterQuickly(std::string_view line, size_t cells) {
    if (plan_.filter_place == kAbsent) [[likely]] {
      return Filter::kKeep;
    }
    const size_t at = CellAt(plan_.filter_place, cells);
    std::string_view text;
    if (!ReadQuickly(plan_.splitter.Cells(line, at, at), plan_.columns[0].spelling, text)) {
      return Filter::kUnsure;
    }
    if (text == plan_.filter_value) {
      plan_.filter_has_matched = true;
      return Filter::kKeep;
    }
    ++plan_.filtered_rows;
    return Filter::kDrop;
  }

  template <class T>
  MR_INLINE bool ReadCell(std::string_view line, size_t cells, size_t index, T& value) const {
    const QuickPlan::Column& column = plan_.columns[index];
    const size_t at = CellAt(column.place, cells);
    MR_REQUIRE(HasSameCompanions(line, cells, column.spelling));
    const size_t last = at + (std::is_same_v<T, Date> ? column.more_cells : 0);
    return ReadQuickly(plan_.splitter.Cells(line, at, last), column.spelling, value);
  }

  template <class T>
  MR_INLINE bool ReadCell(std::string_view line, size_t cells, size_t index,
                          std::optional<T>& value) const {
    const QuickPlan::Column& column = plan_.columns[index];
    const size_t at = CellAt(column.place, cells);
    if (at + column.more_cells >= cells) return at >= cells && column.more_cells == 0;
    MR_REQUIRE(HasSameCompanions(line, cells, column.spelling));
    const std::string_view cell = plan_.splitter.Cells(line, at, at + column.more_cells);
    return cell.empty() || ReadQuickly(cell, column.spelling, value.emplace());
  }

  // Returns a value for each column, good until the next call; or null, having counted or rejected
  // the current line.
  const std::optional<CellValue>* ReadCarefully();

  // Adds what was read quickly to the job's counters.
  void Finish();

 private:
  MR_INLINE bool HasSameCompanions(std::string_view line, size_t cells,
                                   const Spelling& spelling) const {
    for (const auto& [place, text] : spelling.companions) [[unlikely]] {
      MR_REQUIRE(place < cells && plan_.splitter.Cells(line, place, place) == text);
    }
    return true;
  }

  QuickPlan plan_;
  std::unique_ptr<CarefulReader> careful_;
};

template <class T>
struct CellTraits {
  using Value = T;
  static constexpr bool kOptional = false;
  static T From(const std::optional<CellValue>& value) { return std::get<T>(*value); }
};

template <class T>
struct CellTraits<std::optional<T>> : CellTraits<T> {
  static constexpr bool kOptional = true;
  static std::optional<T> From(const std::optional<CellValue>& value) {
    return value ? std::optional(std::get<T>(*value)) : std::nullopt;
  }
};

}  // namespace mr::internal
