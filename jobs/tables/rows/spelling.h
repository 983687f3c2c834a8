// Tells the text whose bytes are not in the order that a reader would expect of it.
#pragma once

#include <string_view>

namespace millrace::tables {

enum class Spelling {
  kOther,
  kMissing,           // NA, or the like.
  kSortableTime,      // 2026-03-01 or 09:05, whose bytes are in the order of time.
  kUnsortableTime,    // 3/1/2026, 1 Mar 2026, 2026-3-1, 9:05 or 09:05 PM.
  kNumberWithSymbol,  // $5, 9% or 20 MB.
};

Spelling SpellingOf(std::string_view cell);

// ISO 8601 has a T between the date and the time, where many programs write a space.
inline constexpr size_t kPlaceOfT = 10;

// How to write such text so that it sorts by its value. Empty for the spellings that need no
// change.
std::string_view RemedyFor(Spelling spelling);

}  // namespace millrace::tables
