// Reads CSV, TSV and JSON Lines by the names of their columns, which may be chosen at run time.
// docs/tables.md has the rules, and the parameters that this adds to its job.
//
//   mr::Rows clicks(job);
//   const int country = clicks.Column("geo.country");
//   job.MapTask(clicks.ForEachRow([=](mr::RowCursor& row, auto& out) {
//     out.Emit(row[country], 1);
//   }));
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "mr/columns.h"
#include "mr/job.h"
#include "mr/row_format.h"

namespace mr {

namespace internal {
struct RowsSpec;
class RowsReader;
}  // namespace internal

class Rows;

// Takes the current one of some Lines apart. What it gives lasts until the next line.
class RowCursor {
 public:
  // All three must outlive this.
  RowCursor(const Rows& rows, Task& task, Lines& lines);
  ~RowCursor();

  // False if the line is no row: it is a header, is empty, is of another input, or has been
  // rejected.
  bool Read();

  // `column` is from Rows::Column or Rows::AllColumns. The 64 bytes after a cell can be read,
  // unless it is empty.
  std::string_view operator[](int column) const { return cells_[column].text; }
  const Cell& cell(int column) const { return cells_[column]; }

  // The cell's number with all its digits, spelled as in C++ whatever the file's decimal mark. It
  // is empty if the cell is blank, and nothing if the cell is no number. It lasts until the next
  // call.
  std::optional<std::string_view> Numeral(int column);
  // Nothing if the cell is blank or is no number.
  std::optional<double> Number(int column);
  // Rejects the line, since that cell is no number.
  void RejectNumber(int column);
  void Reject(std::string_view why);

  bool is_json() const;
  std::string_view line() const;  // As it was typed.

 private:
  const Rows& rows_;
  const std::unique_ptr<internal::RowsReader> reader_;
  const Cell* const cells_;
};

// One input of a job, as a table. Each file's separator, header and order of columns are worked out
// from its head. A handle: copy it into a lambda.
class Rows {
 public:
  // Declares separator, decimal, quotes, ragged and header.
  static RowOptions Params(JobSettings& job);

  // `input` is a name that the job has given to AddInput, if it has any.
  explicit Rows(JobSettings& job, std::string_view input = {}) : Rows(job, input, Params(job)) {}
  Rows(JobSettings& job, std::string_view input, const RowOptions& options);

  // Asks for a column, and returns its index for RowCursor. `typed` is a heading in any letter
  // case, perhaps in double quotes; a number from 1, or from -1 at the end; or a path such as
  // geo.country. Ask while the job is being declared.
  int Column(std::string_view typed);
  // Asks for each column of the first file, or each field at the top of the first JSON rows. Their
  // indexes follow one another. A file or a row that has any other fails the job.
  std::vector<int> AllColumns();
  // For a job that copies every row in order, and so writes the same whether the first is a header
  // or not: where a lone file does not show which, it is a row.
  void AllowUnknownHeader();
  // For a job that will use the columns' names, but cannot say which: where the first file does not
  // show whether it has a header, it has one.
  void PresumeHeader();

  // These tell of the first file, which a survey has looked at by the time any task runs.
  bool is_surveyed() const;
  bool is_json() const;
  bool has_header() const;  // JSON's fields count as one.
  TableFormat format() const;
  bool Has(std::string_view typed) const;
  std::string name(int column) const;  // As the file spells it; with no header, its number.
  // Where it is among AllColumns, unless it lies within one of them.
  std::optional<int> PlaceOf(int column) const;
  // As it was typed: that of the file being read, or else of the first. Empty if there is none.
  std::string_view header_line() const;

  // For Job::MapTask. Calls `map(row, out)` with a RowCursor at each row; each task has its own
  // copy.
  template <class F>
  auto ForEachRow(F map) const {
    return [rows = *this, map = std::move(map)](Task& task, Lines& lines, auto& out) {
      RowCursor row(rows, task, lines);
      F own = map;  // NOLINT(performance-unnecessary-copy-initialization): it may be mutable.
      while (lines.Next()) {
        if (row.Read()) own(row, out);
      }
    };
  }

 private:
  friend class RowCursor;

  JobSettings job_;
  std::shared_ptr<internal::RowsSpec> spec_;
};

// Headings that give the same name one column.
std::string FoldCase(std::string_view heading);

}  // namespace mr
