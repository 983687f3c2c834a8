// What a table's reader tells the engine, so that a line can go on past the line breaks within its
// quoted cells at any split size.
#pragma once

#include <string_view>

namespace mr::internal {

// The start of an input file, once it is unpacked and decoded.
struct FileHead {
  std::string_view file;
  // With any BOM. It has 64 KiB, or up to 4 MiB if those hold fewer than four lines.
  std::string_view text;
  bool is_whole = false;  // Otherwise the last line may be cut short.
};

// How to tell the line breaks within a table's quoted cells from those that end its rows. A double
// quote opens a cell only at the start of a row or after a separator.
struct Quoting {
  char separator = ',';        // A space stands for any run of spaces and tabs.
  bool hash_comments = false;  // No quote opens a cell in a row that starts with #.
};

}  // namespace mr::internal
