#include "jobs/tables/bytes/cell_bytes.h"

namespace millrace::tables {

char* WriteEscaped(char* to, std::string_view cell) {
  for (const char byte : cell) {
    if (static_cast<unsigned char>(byte) <= kEscape) {
      *to++ = kEscape;
      *to++ = static_cast<char>(byte + 2);
    } else {
      *to++ = byte;
    }
  }
  return to;
}

void ReadCells(std::string_view bytes, std::span<mr::Cell> cells, Buffer& store) {
  const bool has_escapes = bytes.find(kEscape) != std::string_view::npos;
  store.Clear();
  char* to = has_escapes ? store.Reserve(bytes.size()) : nullptr;
  for (mr::Cell& cell : cells) {
    cell.text = &cell == &cells.back() ? bytes : bytes.substr(0, bytes.find(kBetweenCells));
    bytes.remove_prefix(std::min(cell.text.size() + 1, bytes.size()));
    if (!has_escapes) continue;
    char* const start = to;
    for (size_t i = 0; i < cell.text.size(); ++i) {
      *to++ = cell.text[i] == kEscape ? static_cast<char>(cell.text[++i] - 2) : cell.text[i];
    }
    cell.text = {start, to};
  }
}

}  // namespace millrace::tables
