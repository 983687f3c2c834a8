// Checks a line of JSON and finds its wanted values in one pass, with no list of its tokens.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

#include "mr/row_format.h"
#include "sdk/rows/json_marks.h"
#include "sdk/rows/json_paths.h"

namespace mr::internal {

class JsonScanner {
 public:
  // `paths` must outlive this.
  JsonScanner(JsonPaths& paths, size_t columns) : paths_(paths), columns_(columns) {}

  // Fills in the cells, as JsonFields::Read does. It declines any line that is not one sound object
  // with nothing around it, gives a column two values, or has a new field.
  // REQUIRES: the line has kSlack.
  bool Scan(std::string_view line, Cell* cells);

 private:
  // What is known of a key. Lines mostly have the keys of the line before, in the same order, so
  // one comparison with `text` both checks the next key and tells where its value goes.
  struct alignas(64) Key {
    static constexpr size_t kMostBytes = 32;

    char text[kMostBytes] = {};  // From after the brace or comma before it, up to its value.
    const JsonPath* parent = nullptr;
    const JsonPath* path = nullptr;
    uint32_t bits = 0;  // One for each byte of `text`.
    uint32_t size = 0;  // 0 if there is nothing to compare.
    int column = -1;
    int top_column = -1;  // From AllColumns.
  };
  static constexpr size_t kKnownKeys = 256;

  // Each of these takes one thing, which starts at `at`. It returns its end, or null to decline.
  // A null path stands for a value in which nothing is wanted.
  const char* TakeObject(const char* at, const JsonPath* path, int depth);
  const char* TakeArray(const char* at, const JsonPath* path, int depth);
  const char* TakeNewKey(const char* at, const JsonPath* parent, Key& key);
  template <bool kIsWanted>
  const char* TakeValue(const char* at, const JsonPath* path, int depth, Cell& cell);
  template <bool kIsWanted>
  const char* TakeString(const char* at, std::string_view& text);
  const char* SkipEscapes(const char* at) const;  // Up to the closing quote.

  std::string_view Unescape(std::string_view text);
  bool Fill(int column, const Cell& cell);

  JsonPaths& paths_;
  const size_t columns_;
  std::array<Key, kKnownKeys> keys_;  // In the order of the latest line, round and round.
  JsonMarks marks_;
  std::string unescaped_;

  // These are of the line being scanned.
  const char* first_ = nullptr;
  const char* last_ = nullptr;  // Its closing brace, which stops any run of digits or blanks.
  Cell* cells_ = nullptr;
  size_t key_count_ = 0;
  size_t unescaped_bytes_ = 0;
};

}  // namespace mr::internal
