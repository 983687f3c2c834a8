// Reads one cell, in any spelling that people use. Cells come trimmed, and need no slack.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "mr/internal/quick_cells.h"

namespace mr::internal {

// How a file writes its numbers, as far as is known.
struct Notation {
  char decimal_mark = 0;
  bool semicolons = false;  // Between cells, as where the decimal mark is a comma.
};

struct Verdict {
  enum Outcome {
    kRead,
    kMissing,   // Empty, or a word such as NA.
    kBad,       // `why` says what was wanted.
    kDoubtful,  // It fails the job, since other rows may be misread. `why` names the remedy.
  };
  Outcome outcome = kRead;
  std::string_view why = {};
  // Whether the cell shows what its column is, as a number with a unit does. A bad cell may too.
  bool is_telling = false;

  bool has_value() const { return outcome == kRead || outcome == kDoubtful; }
};

inline constexpr Verdict kMarkInDoubt = {
    Verdict::kDoubtful,
    "may have thousands or a fraction: give -D decimal=point or -D decimal=comma"};

// If the cell is read, this teaches its spelling to the quick reader.
Verdict ReadNumber(std::string_view cell, const Notation& notation, double& number,
                   DecimalSpelling* spelling = nullptr);
Verdict ReadInteger(std::string_view cell, const Notation& notation, int64_t& number);

// Whether it is one of the ways in which programs write that a number or a date is absent.
bool IsMissingWord(std::string_view cell);

// A value, or a mistyped one; as opposed to a word, which may have a digit in it too.
bool LooksLikeValue(std::string_view cell);

}  // namespace mr::internal
