#include "mr/row_format.h"

#include <algorithm>
#include <cstdio>
#include <utility>

#include "common/text/utf8.h"
#include "mr/internal/quick_split.h"

namespace mr {
namespace {

using internal::Bytes16;
using internal::Load;
using internal::Store;

// Copies `text`, and calls `visit` with vectors that together hold all its bytes and no others. A
// cell has no slack, so its first and last bytes are loaded apart, and may overlap.
template <class Visit>
MR_INLINE inline void CopyAndVisit(char* to, std::string_view text, Visit visit) {
  const char* const from = text.data();
  const size_t size = text.size();
  const auto move = [&]<class T>(T, size_t at) MR_INLINE {
    const T bytes = Load<T>(from + at);
    Store(to + at, bytes);
    return bytes;
  };
  if (size >= 16) {
    for (size_t at = 0; at + 16 < size; at += 16) visit(move(Bytes16(), at));
    visit(move(Bytes16(), size - 16));
  } else if (size >= 8) {
    using Halves = uint64_t __attribute__((vector_size(16)));
    visit(std::bit_cast<Bytes16>(Halves{move(uint64_t(), 0), move(uint64_t(), size - 8)}));
  } else if (size != 0) {
    using Quarters = uint32_t __attribute__((vector_size(16)));
    uint32_t first, last;
    if (size >= 4) {
      first = move(uint32_t(), 0);
      last = move(uint32_t(), size - 4);
    } else {
      first = last = move(uint8_t(), 0) * 0x0101U | move(uint8_t(), size / 2) << 16 |
                     uint32_t{move(uint8_t(), size - 1)} << 24;
    }
    visit(std::bit_cast<Bytes16>(Quarters{first, last, first, last}));
  }
}

[[gnu::noinline]] char* WriteQuoted(char* to, std::string_view text) {
  *to++ = '"';
  for (const char c : text) {
    *to++ = c;
    if (c == '"') *to++ = '"';
  }
  *to++ = '"';
  return to;
}

// Whether the text could be a number whose point sets off thousands, as 1.234 could.
bool MayHaveThousands(std::string_view text) {
  if (text.starts_with('-')) text.remove_prefix(1);
  return text.size() >= 5 && text.size() <= 7 && text[0] != '0' && text[text.size() - 4] == '.' &&
         std::ranges::count_if(text, [](char c) { return c >= '0' && c <= '9'; }) + 1 ==
             std::ssize(text);
}

// Null if it is not UTF-8.
char* WriteJsonString(char* to, std::string_view text) {
  *to++ = '"';
  internal::Signed16 special = {};
  CopyAndVisit(to, text, [&](Bytes16 bytes) {
    special |= (bytes < 0x20) | (bytes > 0x7F) | (bytes == '"') | (bytes == '\\');
  });
  if (internal::MaskOf(special) == 0) {
    to += text.size();
  } else {
    if (!millrace::IsUtf8(text)) return nullptr;
    for (const char c : text) {
      if (const size_t at = std::string_view("\"\\\b\f\n\r\t").find(c); at != text.npos) {
        *to++ = '\\';
        *to++ = "\"\\bfnrt"[at];
      } else if (static_cast<unsigned char>(c) < ' ') {
        to += std::sprintf(to, "\\u%04x", c);
      } else {
        *to++ = c;
      }
    }
  }
  *to++ = '"';
  return to;
}

constexpr size_t kMostJsonBytesOfAByte = 6;
constexpr size_t kMostBytesAroundACell = 5;  // A separator and quotes, or null.

}  // namespace

RowFormat::RowFormat(TableFormat format, std::span<const std::string> names, bool quotes_thousands)
    : format_(format),
      separator_(format == TableFormat::kTsv ? '\t' : ','),
      quotes_thousands_(quotes_thousands),
      keys_(names.size()) {
  if (format != TableFormat::kJsonLines) return;
  for (size_t i = 0; i < names.size(); ++i) {
    std::string& key = keys_[i];
    key.assign(names[i].size() * kMostJsonBytesOfAByte + kMostBytesAroundACell, i == 0 ? '{' : ',');
    const char* const end = WriteJsonString(key.data() + 1, names[i]);
    key.resize(end == nullptr ? 1 : static_cast<size_t>(end - key.data()));
    key += ':';
  }
}

size_t RowFormat::MaxBytes(size_t first_column, std::span<const Cell> cells) const {
  size_t text = 0;
  for (const Cell& cell : cells) text += cell.text.size();
  const size_t around = cells.size() * kMostBytesAroundACell + kMaxEndBytes;
  if (format_ != TableFormat::kJsonLines) return 2 * text + around;
  size_t keys = 0;
  for (size_t i = 0; i < cells.size(); ++i) keys += keys_[first_column + i].size();
  return kMostJsonBytesOfAByte * text + keys + around;
}

char* RowFormat::Write(char* to, size_t first_column, std::span<const Cell> cells) const {
  if (format_ == TableFormat::kJsonLines) return WriteJson(to, first_column, cells);
  const char separator = separator_;
  const Bytes16 separators = Bytes16{} + static_cast<unsigned char>(separator);
  bool is_first = first_column == 0;
  for (const Cell& cell : cells) {
    const std::string_view text = cell.text;
    *to = separator;
    to += !is_first;
    // A BOM that starts a file is dropped by its reader.
    const bool has_bom = std::exchange(is_first, false) && text.starts_with("\uFEFF");
    internal::Signed16 special = {};
    CopyAndVisit(to, text, [&](Bytes16 bytes) MR_INLINE {
      special |= (bytes == separators) | (bytes == '"') | (bytes == '\n') | (bytes == '\r');
    });
    const bool is_in_doubt =
        quotes_thousands_ && cell.type == Cell::kText && MayHaveThousands(text);
    to = internal::MaskOf(special) == 0 && !has_bom && !is_in_doubt ? to + text.size()
                                                                    : WriteQuoted(to, text);
  }
  return to;
}

// Most cells are short and need no quotes. They are copied with no branch on their size, which the
// processor could not predict.
char* RowFormat::WritePadded(char* to, size_t first_column, std::span<const Cell> cells) const {
  if (format_ == TableFormat::kJsonLines || quotes_thousands_ || cells.empty() ||
      (first_column == 0 && cells[0].text.starts_with('\xEF'))) {
    return Write(to, first_column, cells);
  }
  const char separator = separator_;
  const Bytes16 separators = Bytes16{} + static_cast<unsigned char>(separator);
  size_t column = first_column;
  for (const Cell& cell : cells) {
    const size_t size = cell.text.size();
    const auto bytes = Load<Bytes16>(size != 0 ? cell.text.data() : internal::PaddingMask(0));
    const uint64_t special = internal::MaskOf((bytes == separators) | (bytes == '"') |
                                              (bytes == '\n') | (bytes == '\r'));
    if (size <= static_cast<size_t>(std::countr_zero(special | 1 << sizeof bytes))) [[likely]] {
      *to = separator;
      to += column != 0;
      Store(to, bytes);
      to += size;
    } else {
      to = Write(to, column, {&cell, 1});
    }
    ++column;
  }
  return to;
}

char* RowFormat::WriteJson(char* to, size_t first_column, std::span<const Cell> cells) const {
  for (const Cell& cell : cells) {
    to = std::ranges::copy(keys_[first_column++], to).out;
    if (cell.type == Cell::kText) {
      if (to = WriteJsonString(to, cell.text); to == nullptr) break;
    } else {
      to = std::ranges::copy(cell.type == Cell::kNull ? "null" : cell.text, to).out;
    }
  }
  return to;
}

char* RowFormat::EndAny(char* row, char* end, size_t columns) const {
  if (format_ == TableFormat::kJsonLines) {
    if (columns == 0) *end++ = '{';
    *end++ = '}';
  } else if (static_cast<size_t>(end - row) + 1 == columns) {
    // A row of nothing but separators would be taken for an empty line of a spreadsheet.
    end = std::fill_n(std::fill_n(row, 2, '"'), columns - 1, separator_);
  }
  return end;
}

}  // namespace mr
