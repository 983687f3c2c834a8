#include "python/engine/output.h"

#include <utility>

namespace millrace::python {
namespace {

using mr::internal::BytePort;

// Calls `write(bytes, records)` for pieces of the chunk that need no large buffer.
void ForEachSlice(nb::handle chunk, const auto& write) {
  constexpr size_t kSliceBytes = 64 << 10;
  auto records = nb::cast<int64_t>(chunk[1]);
  for (std::string_view bytes = BytesOf(chunk[0]); !bytes.empty();) {
    const std::string_view slice = bytes.substr(0, kSliceBytes);
    write(slice, std::exchange(records, 0));
    bytes.remove_prefix(slice.size());
  }
}

void WriteSlice(BytePort& part, std::string_view bytes, int64_t records) {
  part.Commit(std::copy_n(bytes.data(), bytes.size(), part.Reserve(bytes.size())));
  part.CountRecords(records);
}

std::string_view EncodedText(nb::handle text) {
  const std::string_view bytes = Utf8Of(text);
  if (bytes.data() == nullptr) {
    Refuse("cannot write " + Shown(text) +
           " as UTF-8, since it has a lone surrogate; encode it first");
  }
  return bytes;
}

// The commonest types, as text. False for any other, which is left to text.py.
bool AppendUsualCell(nb::handle cell, Buffer& to) {
  int overflow = 0;
  if (PyUnicode_CheckExact(cell.ptr())) {
    to.Append(EncodedText(cell));
  } else if (PyFloat_CheckExact(cell.ptr())) {
    to.Append(Utf8Of(nb::repr(cell)));
  } else if (PyLong_CheckExact(cell.ptr())) {
    const int64_t number = PyLong_AsLongLongAndOverflow(cell.ptr(), &overflow);
    if (overflow == 0) to.AppendNumber(number);
  } else {
    return cell.is_none();
  }
  return overflow == 0;
}

void AppendCell(nb::handle cell, Buffer& to) {
  if (AppendUsualCell(cell, to)) return;
  static const nb::handle spell = FromPackage("task.text", "cell");
  to.Append(BytesOf(Call(spell, cell)));
}

// Puts quotes around all that `to` has from `start` up to `end`.
void Quote(Buffer& to, size_t start, size_t end) {
  const std::string rest(to.view().substr(start));
  to.Truncate(start);
  to.Append('"');
  for (const char c : rest.substr(0, end - start)) to.Append(c == '"' ? "\"\"" : std::string(1, c));
  to.Append('"');
  to.Append(std::string_view(rest).substr(end - start));
}

// A tuple within a tuple gives fields too. One that would break its line apart is quoted.
void AppendFields(nb::handle tuple, Buffer& to) {
  if (Py_EnterRecursiveCall(" while writing a tuple") != 0) nb::raise_python_error();
  bool is_first = true;
  for (const nb::handle field : nb::borrow<nb::tuple>(tuple)) {
    if (!std::exchange(is_first, false)) to.Append('\t');
    if (PyTuple_Check(field.ptr())) {
      AppendFields(field, to);
      continue;
    }
    const size_t start = to.size();
    AppendCell(field, to);
    const auto is_break = [](char c) { return c == '\t' || c == '\n' || c == '\r'; };
    if (std::ranges::any_of(to.view().substr(start), is_break)) Quote(to, start, to.size());
  }
  Py_LeaveRecursiveCall();
}

}  // namespace

void WriteChunks(Items& chunks, mr::internal::FilesPort& files) {
  for (nb::object chunk; (chunk = chunks.Next()).is_valid();) {
    BytePort& part = chunk[2].is_none() ? files.OwnPart() : files.NamedPart(EncodedText(chunk[2]));
    ForEachSlice(chunk, std::bind_front(WriteSlice, std::ref(part)));
  }
}

void EmitChunks(Items& chunks, mr::internal::EmitPort& port) {
  for (nb::object chunk; (chunk = chunks.Next()).is_valid();) {
    ForEachSlice(chunk, [&](std::string_view bytes, int64_t records) {
      char* to = port.Reserve(mr::internal::RecordBytes(sizeof records, bytes.size()));
      to = mr::internal::WriteRecordHeader(to, sizeof records, bytes.size());
      mr::internal::Store(to, records);
      port.Commit(std::copy_n(bytes.data(), bytes.size(), to + sizeof records));
    });
  }
}

void WriteEmittedChunks(mr::internal::TaskPort&, mr::internal::RecordPort& records,
                        mr::internal::FilesPort& files) {
  for (records.IgnoreGroups(); records.HasRecord(); records.Pop()) {
    const auto [count, bytes] = records.record();
    WriteSlice(files.OwnPart(), bytes, mr::internal::Load<int64_t>(count.data()));
  }
}

void AppendTextLine(nb::handle item, Buffer& to) {
  PyTuple_Check(item.ptr()) ? AppendFields(item, to) : AppendCell(item, to);
  to.Append('\n');
}

TableLines::TableLines(bool has_tabs, std::string header)
    : format_(has_tabs ? mr::TableFormat::kTsv : mr::TableFormat::kCsv, {}),
      header_(std::move(header)) {}

void TableLines::operator()(nb::handle row, Buffer& to) {
  texts_.Clear();
  ends_.assign(1, 0);
  for (const nb::handle cell : nb::borrow<nb::list>(row)) {
    AppendCell(cell, texts_);
    ends_.push_back(texts_.size());
  }
  cells_.resize(ends_.size() - 1);
  for (size_t i = 0; i < cells_.size(); ++i) {
    cells_[i].text = texts_.view().substr(ends_[i], ends_[i + 1] - ends_[i]);
  }
  const size_t start = to.size();
  char* const line = to.Reserve(format_.MaxBytes(0, cells_));
  to.Commit(format_.End(line, format_.Write(line, 0, cells_), cells_.size()));
  to.Append('\n');
  // A reader would skip the one as a repeated header, and might split the other.
  const std::string_view written = to.view().substr(start);
  const bool would_mislead =
      written == header_ || (cells_.size() == 1 && written.find_first_of(",;|\t ") != written.npos);
  if (would_mislead && written[0] != '"' && !cells_.empty()) Quote(to, start, start + ends_[1]);
}

}  // namespace millrace::python
