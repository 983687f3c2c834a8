// Converts between a line of text and a row, which is a key with its value.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace millrace::stream {

struct Row {
  std::string_view key;
  std::string_view value;
};

// How a line becomes a row. With too few separators, it is all key.
struct Cut {
  Row Of(std::string_view line) const {
    if (key_only) return {line, {}};
    size_t found = Find(line, 0);
    for (int64_t field = 1; field < key_fields && found != std::string_view::npos; ++field) {
      found = Find(line, found + separator.size());
    }
    if (found == std::string_view::npos) return {line, {}};
    return {line.substr(0, found), line.substr(found + separator.size())};
  }

  size_t Find(std::string_view line, size_t from) const {
    return separator.size() == 1 ? line.find(separator[0], from) : line.find(separator, from);
  }

  std::string separator = "\t";
  int64_t key_fields = 1;
  bool key_only = false;
};

// How a row becomes a line.
struct Join {
  void Append(std::string& lines, Row row) const {
    if (with_key) lines += row.key;
    if (with_key && with_value) lines += separator;
    if (with_value) lines += row.value;
    lines += '\n';
  }

  std::string separator = "\t";
  bool with_key = true;
  bool with_value = true;
};

}  // namespace millrace::stream
