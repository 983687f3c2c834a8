// Marks where a line's strings and numbers may end, 64 bytes at a time, with the best instructions
// that this processor has. Finding an end then waits for one load, and not for a vector's work.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "mr/internal/record.h"

namespace mr::internal {

class JsonMarks {
 public:
  // False if the line is not UTF-8. REQUIRES: it ends in a brace, and has kSlack.
  bool Mark(std::string_view line);
  bool MarkPortably(std::string_view line);

  // The first quote, backslash or control character from `at` on; or else the line's last byte.
  MR_INLINE const char* FindStringStop(const char* at) const { return Find(stops_, at); }
  // The first byte from `at` on that is no digit.
  MR_INLINE const char* SkipDigits(const char* at) const { return Find(others_, at); }

 private:
  template <class F>
  bool MarkWith(std::string_view line, F mark_blocks);

  // A word holds at least 57 bits from any place. REQUIRES: `at` is within the line.
  MR_INLINE const char* Find(const uint64_t* bits, const char* at) const {
    for (;; at += 56) {
      const auto place = static_cast<size_t>(at - line_);
      const auto found =
          Load<uint64_t>(reinterpret_cast<const char*>(bits) + place / 8) >> place % 8;
      if (found != 0) [[likely]] {
        return at + static_cast<unsigned>(__builtin_ctzll(found));
      }
    }
  }

  const char* line_ = nullptr;
  // Each has a bit for each byte.
  uint64_t* stops_ = nullptr;
  uint64_t* others_ = nullptr;  // Than digits.
  std::vector<uint64_t> memory_;
};

}  // namespace mr::internal
