#include "mr/output.h"

#include "engine/input/byte_scan.h"

namespace mr {

void Writer::Write(std::string_view bytes) {
  port_->CountRecords(millrace::CountByte(bytes, '\n'));
  Append(bytes);
}

void Writer::Append(std::string_view bytes) {
  while (!bytes.empty()) {
    const size_t size = std::min(bytes.size(), kSliceBytes);
    port_->Commit(std::copy_n(bytes.data(), size, port_->Reserve(size)));
    bytes.remove_prefix(size);
  }
}

void Writer::Cells(std::span<const Cell> cells) {
  static const RowFormat csv(TableFormat::kCsv, {});
  const RowFormat& format = format_ != nullptr ? *format_ : csv;
  if (format_ != nullptr && cells.size() != format.columns()) {
    task_.Fail("the job writes a row of " + std::to_string(cells.size()) +
               " cells, and has declared " + std::to_string(format.columns()) + " columns");
  }
  char* const row = port_->Reserve(format.MaxBytes(0, cells) + 1);
  char* end = format.Write(row, 0, cells);
  if (end == nullptr) task_.Fail(RowFormat::kNotUtf8);
  end = format.End(row, end, cells.size());
  *end = '\n';
  port_->Commit(end + 1);
  port_->CountRecords();
}

Writer& Output::Named(std::string_view name) {
  const auto found = named_.find(name);
  if (found != named_.end()) return found->second;
  return named_.emplace(name, Writer(files_->NamedPart(name), *task_port_, format_)).first->second;
}

}  // namespace mr
