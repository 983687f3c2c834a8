// Cells as bytes that sort cell by cell. 01 comes between cells, and within one the bytes 00, 01
// and 02 become 02 02, 02 03 and 02 04. So 00 is free to end them all, and a plain cell is its own
// bytes.
#pragma once

#include <mr/rows.h>

#include <span>
#include <string_view>

#include "jobs/tables/bytes/buffer.h"

namespace millrace::tables {

inline constexpr char kEndOfCells = '\0', kBetweenCells = '\1', kEscape = '\2';

// Whether it has no byte below 03. REQUIRES: it is padded, and not empty.
inline bool IsPlain(std::string_view cell) {
  constexpr uint64_t kOnes = 0x0101010101010101;
  uint64_t found = 0;
  for (size_t at = 0; at < cell.size(); at += 16) {
    const char* const mask = LeadingOnes(std::min<size_t>(cell.size() - at, 16));
    for (const size_t half : {0, 8}) {
      const uint64_t word = LoadWord(cell.data() + at + half) | ~LoadWord(mask + half);
      found |= (word - 3 * kOnes) & ~word;  // Sets a byte's top bit only if some byte is below 3.
    }
  }
  return (found & 0x80 * kOnes) == 0;
}

char* WriteEscaped(char* to, std::string_view cell);

// It takes at most twice the cell's size. REQUIRES: it is from a RowCursor.
inline char* WriteCell(char* to, std::string_view cell) {
  if (cell.empty()) return to;
  return IsPlain(cell) ? WritePadded(to, cell) : WriteEscaped(to, cell);
}

inline void AppendCell(Buffer& bytes, std::string_view cell) {
  bytes.Commit(WriteCell(bytes.Reserve(2 * cell.size()), cell));
}

inline void AppendCells(Buffer& bytes, const mr::RowCursor& row, std::span<const int> columns) {
  for (size_t i = 0; i < columns.size(); ++i) {
    if (i != 0) bytes.Append(kBetweenCells);
    AppendCell(bytes, row[columns[i]]);
  }
}

// How many of the key's bytes are its leading cells. For Job::GroupByPrefix.
inline size_t SizeOfCells(std::string_view key) {
  return std::min(key.find(kEndOfCells), key.size());
}

// Sets the text of each of `cells`, which points into `bytes` or `store`.
void ReadCells(std::string_view bytes, std::span<mr::Cell> cells, Buffer& store);

}  // namespace millrace::tables
