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

// Anything but the commonest is left to text.py.
void AppendField(nb::handle field, Buffer& to) {
  if (PyUnicode_CheckExact(field.ptr())) {
    const std::string_view text = EncodedText(field);
    const auto is_break = [](char c) { return c == '\t' || c == '\n' || c == '\r'; };
    if (std::ranges::none_of(text, is_break)) return to.Append(text);
  } else if (PyLong_CheckExact(field.ptr())) {
    int overflow = 0;
    const int64_t number = PyLong_AsLongLongAndOverflow(field.ptr(), &overflow);
    if (overflow == 0) return to.AppendNumber(number);
  } else if (PyFloat_CheckExact(field.ptr())) {
    return to.Append(Utf8Of(nb::repr(field)));
  }
  static const nb::handle spell = FromPackage("task.text", "field");
  to.Append(BytesOf(Call(spell, field)));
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
  if (PyUnicode_Check(item.ptr())) {
    to.Append(EncodedText(item));
  } else if (PyTuple_Check(item.ptr())) {
    bool is_first = true;
    for (const nb::handle field : nb::borrow<nb::tuple>(item)) {
      if (!std::exchange(is_first, false)) to.Append('\t');
      AppendField(field, to);
    }
  } else if (PyLong_CheckExact(item.ptr()) || PyFloat_CheckExact(item.ptr())) {
    AppendField(item, to);
  } else {
    static const nb::handle spell = FromPackage("task.text", "line");
    to.Append(BytesOf(Call(spell, item)));
  }
  to.Append('\n');
}

}  // namespace millrace::python
