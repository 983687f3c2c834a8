#include "jobs/tables/rows/whole_rows.h"

#include "jobs/tables/bytes/cell_bytes.h"
#include "jobs/tables/rows/lists.h"

namespace millrace::tables {

WholeRows::WholeRows(mr::JobSettings& job, mr::Rows& rows, std::vector<int> chosen)
    : columns_(std::move(chosen)) {
  const mr::TableFormat format = job.FormatParam(rows.format());
  keeps_lines_ = columns_.empty() && rows.is_json() && format == mr::TableFormat::kJsonLines;
  if (columns_.empty() && !keeps_lines_) columns_ = rows.AllColumns();
  format_ = &job.Columns(NamesOf(rows, columns_), format, rows.has_header());
  cells_.resize(columns_.size());
}

bool WholeRows::Format(mr::RowCursor& row, std::string_view& line) {
  if (keeps_lines_) {
    line = row.line();
    if (!row.is_json()) row.Reject("want a JSON object, as the first file has");
    return row.is_json();
  }
  for (size_t i = 0; i < cells_.size(); ++i) cells_[i] = row.cell(columns_[i]);
  bytes_.Clear();
  char* const start = bytes_.Reserve(format_->MaxBytes(0, cells_));
  char* const end = format_->WritePadded(start, 0, cells_);
  if (end == nullptr) {
    row.Reject(mr::RowFormat::kNotUtf8);
    return false;
  }
  line = {start, format_->End(start, end, cells_.size())};
  return true;
}

bool WholeRows::Pack(mr::RowCursor& row, std::string_view& bytes) {
  const bool writes_json = format_->format() == mr::TableFormat::kJsonLines;
  // Only a mapper can name the row, so it is here that text must prove to be UTF-8.
  if (keeps_lines_ || (writes_json && !row.is_json())) {
    if (!Format(row, bytes)) return false;
    if (keeps_lines_) return true;
  }
  bytes_.Clear();
  AppendCells(bytes_, row, columns_);
  if (writes_json) {
    bytes_.Append(kEndOfCells);
    for (const int column : columns_) bytes_.Append(row.cell(column).type);
  }
  bytes = bytes_.view();
  return true;
}

void WholeRows::Write(std::string_view bytes, mr::Output& out) {
  if (keeps_lines_) return out.Line(bytes);
  if (format_->format() == mr::TableFormat::kJsonLines) {
    const size_t types = bytes.size() - cells_.size();
    for (size_t i = 0; i < cells_.size(); ++i)
      cells_[i].type = static_cast<mr::Cell::Type>(bytes[types + i]);
    bytes = bytes.substr(0, types - 1);
  }
  ReadCells(bytes, cells_, bytes_);
  out.Cells(cells_);
}

}  // namespace millrace::tables
