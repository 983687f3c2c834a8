// Reads delimited rows as people save them: docs/built-in-jobs.md lists the forms, and the
// parameters that a table adds to its job.
//
//   const mr::Table sales(job, mr::Column<mr::Date>{"date"}, mr::Column<double>{"price"});
//   job.MapTask(sales.ForEachRow([](const auto& row, auto& out) {
//     const auto& [date, price] = row.cells;
//     out.Emit(date.year, price);
//   }));
#pragma once

#include <memory>
#include <optional>
#include <string_view>
#include <tuple>
#include <utility>

#include "mr/columns.h"
#include "mr/internal/quick_temperature.h"
#include "mr/internal/table_reader.h"
#include "mr/job.h"

namespace mr {

// Its views last until the next row.
template <class... T>
struct Row {
  std::string_view line;  // As it was typed.
  std::tuple<T...> cells;
};

// Each file's separator, header and order of columns are worked out from its head, so all of its
// splits agree. A line that gives no row is counted, or rejected, or fails the job.
template <class... T>
class Table {
  static_assert(sizeof...(T) >= 1 && sizeof...(T) <= internal::kMaxColumns,
                "A table has from 1 to 32 columns");

 public:
  // A file with no header and no column to spare is taken to have the columns in this order. An
  // optional column is looked for only if the user chose none of its type.
  explicit Table(JobSettings& job, const Column<T>&... columns)
      : spec_(internal::DeclareTable(
            job, {{&internal::DeclareKind<typename internal::CellTraits<T>::Value>,
                   internal::CellTraits<T>::kOptional, columns.name, columns.synonyms,
                   columns.resembles, columns.counts_bytes}...})) {}

  // For Job::MapTask. Calls `map(row, out)` with each Row<T...>; each task has its own copy of it.
  template <class F>
  auto ForEachRow(F map) const {
    return [spec = spec_, map = std::move(map)](Task& task, Lines& lines, auto& out) {
      const auto reader = std::make_unique<internal::TableReader>(*spec, task, lines);
      ReadAll(*reader, lines, map, out, std::index_sequence_for<T...>());
      reader->Finish();
    };
  }

 private:
  template <class F, class Out, size_t... I>
  [[gnu::noinline, gnu::flatten]] static void ReadAll(internal::TableReader& reader, Lines lines,
                                                      F map, Out& out,
                                                      std::index_sequence<I...> indexes) {
    for (const std::string_view line : lines) {
      const size_t shape = reader.FindShape(lines);
      if (shape > internal::RowShapes::kShapeless) [[likely]] {
        Row<T...> row{line, {}};
        if ((reader.ReadShapedCell<sizeof...(T)>(line, shape, I, std::get<I>(row.cells)) && ...))
            [[likely]] {
          map(std::as_const(row), out);
          continue;
        }
      }
      if (shape != internal::RowShapes::kShapeless || !ReadSplit(reader, line, map, out, indexes)) {
        ReadOne(reader, line, map, out, indexes);
      }
    }
  }

  // Returns false if the line needs care.
  template <class F, class Out, size_t... I>
  [[gnu::noinline, gnu::flatten, gnu::hot]] static bool ReadSplit(internal::TableReader& reader,
                                                                  std::string_view line, F& map,
                                                                  Out& out,
                                                                  std::index_sequence<I...>) {
    using enum internal::TableReader::Filter;
    const size_t cells = reader.SplitQuickly(line);
    MR_REQUIRE(cells != 0);
    if (const auto filter = reader.FilterQuickly(line, cells); filter != kKeep)
      return filter == kDrop;
    Row<T...> row{line, {}};
    MR_REQUIRE((reader.ReadCell(line, cells, I, std::get<I>(row.cells)) && ...));
    map(std::as_const(row), out);
    return true;
  }

  template <class F, class Out, size_t... I>
  [[gnu::noinline]] static void ReadOne(internal::TableReader& reader, std::string_view line,
                                        F& map, Out& out, std::index_sequence<I...>) {
    if (const auto* values = reader.ReadCarefully()) {
      const Row<T...> row{line, {internal::CellTraits<T>::From(values[I])...}};
      map(row, out);
    }
  }

  std::shared_ptr<const internal::TableSpec> spec_;
};

}  // namespace mr
